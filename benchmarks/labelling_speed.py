"""Race `predict` against another installation's, and `--explain` against plain `predict`.

    python benchmarks/labelling_speed.py CORPORA --against CALLCLASS

Each installation trains its own model of banking77. A time is the median of several whole runs,
taken in turn.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from inputs import distinct_lines, read_rows, varied_rows, write_lines, write_rows
from measure import Finding, costs_in_turn, output_of, print_findings, quoted

MILLION = 1_000_000
# Each has a command, in which {} stands for `callclass predict -m MODEL`, and a number of turns.
RACES = {
    "One line": ("{} one.txt", 21),
    "1,000,000 plain lines": ("{} many.txt", 3),
    "The same through a pipe": ("cat many.txt | {}", 3),
    "The same as TSV": ("{} many.tsv", 3),
    "The same as JSONL": ("{} many.jsonl", 3),
}
EXPLAINED = {100: 5, MILLION // 10: 3, MILLION: 1}  # rows, and turns


def findings(corpus: Path, other: Path, folder: Path) -> Iterator[Finding]:
    train = read_rows(corpus / "train.tsv")
    lines = distinct_lines(train, read_rows(corpus / "test.tsv"), MILLION)
    write_lines(folder / "one.txt", lines[:1])
    for suffix in "txt", "tsv", "jsonl":
        write_rows(folder / f"many.{suffix}", (("unknown", line) for line in lines))
    predictors = []
    for model, command in ("ours", "callclass"), ("theirs", quoted(other)):
        output_of(f"{command} train {quoted(corpus / 'train.tsv')} -o {model}", folder)
        predictors.append(f"{command} predict -m {model}")

    def seconds(commands: list[str], turns: int) -> list[float]:
        return [cost.wall for cost in costs_in_turn([f"{c} >out" for c in commands], folder, turns)]

    for name, (command, turns) in RACES.items():
        ours, theirs = seconds(list(map(command.format, predictors)), turns)
        yield {
            "Input": name,
            "Seconds": f"{ours:.3f}",
            "The other's": f"{theirs:.3f}",
            "Times as fast": f"{theirs / ours:.2f}",
        }
    for rows, turns in EXPLAINED.items():
        write_rows(folder / "varied.tsv", varied_rows(train, rows))
        command = f"{predictors[0]} varied.tsv"
        plain, explained = seconds([command, f"{command} --explain"], turns)
        yield {
            "Rows": f"{rows:,}",
            "Seconds": f"{plain:.2f}",
            "With `--explain`": f"{explained:.2f}",
            "Times as long": f"{explained / plain:.1f}",
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--against", type=Path, required=True, metavar="CALLCLASS")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        found = findings(given.corpora / "banking77", given.against, Path(scratch))
        print_findings("Labelling", found)
