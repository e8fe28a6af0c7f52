"""Time the largest jobs: many classes, millions of rows, `nearest`, `audit` and `evaluate`.

    python benchmarks/large.py CORPORA [--part NAME]... [--against CALLCLASS]

--against names another installation's command, which the part `against` times in turn with this.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from inputs import (
    many_classes,
    plain_words,
    read_rows,
    varied_rows,
    write_lines,
    write_rows,
)
from measure import Finding, cost_of, costs_in_turn, metrics_of, output_of, print_findings, quoted

MILLION = 1_000_000
FASTTEXT = "-epoch 25 -lr 1.0 -wordNgrams 2 -bucket 200000 -dim 50 -thread 2 -verbose 0"
Rows = Iterator[Finding]


class Work:
    def __init__(self, corpora: Path, folder: Path, against: str | None) -> None:
        self.corpora, self.folder, self.other = corpora, folder, against

    def rows(self, corpus: str, name: str = "train.tsv") -> list[tuple[str, str]]:
        return read_rows(self.corpora / corpus / name)

    def timed(self, name: str, command: str) -> dict[str, object]:
        return cost_of(command, self.folder).row(name)

    def classes(self) -> Rows:
        for count in 1000, 5000:
            train, test = many_classes(self.rows("clinc150") + self.rows("banking77"), count, 5)
            for name, rows in ("train", train), ("test", test):
                write_rows(self.folder / f"{name}.tsv", rows)
                write_lines(self.folder / name, (f"__label__{a} {plain_words(b)}" for a, b in rows))
            row = self.timed(f"`train`, {count:,} classes", "callclass train train.tsv -o m")
            scores = metrics_of("callclass predict -m m test.tsv | callclass evaluate", self.folder)
            size = (self.folder / "m").stat().st_size / 1e6
            accuracy = 100 * float(scores["accuracy"])
            yield row | {"Accuracy, %": f"{accuracy:.1f}", "Model MB": f"{size:.1f}"}
            if count == 1000 and shutil.which("fasttext"):
                row = self.timed(
                    "fastText, 1,000 classes",
                    f"fasttext supervised -input train -output f {FASTTEXT}",
                )
                # It prints "N", the rows, "P@1" and the accuracy.
                accuracy = 100 * float(
                    output_of("fasttext test f.bin test", self.folder).split()[3]
                )
                yield row | {"Accuracy, %": f"{accuracy:.1f}", "Model MB": ""}

    def grown(self, corpus: str, most: int) -> Rows:
        for count in most // 10, most:
            write_rows(self.folder / "grown.tsv", varied_rows(self.rows(corpus), count))
            yield self.timed(
                f"`train`, {count:,} rows of {corpus}", "cat grown.tsv | callclass train -o m"
            )

    def thai(self) -> Rows:
        return self.grown("truevoice-th", MILLION)

    def english(self) -> Rows:
        return self.grown("banking77", 10 * MILLION)

    def evaluate(self) -> Rows:
        write_rows(self.folder / "grown.tsv", varied_rows(self.rows("banking77"), MILLION))
        output_of(
            f"callclass train {quoted(self.corpora / 'banking77/train.tsv')} -o m", self.folder
        )
        output_of("callclass predict -m m grown.tsv | cut -f 2,4- >predicted.tsv", self.folder)
        yield self.timed(
            "`evaluate`, 10,000,000 rows", "callclass evaluate" + " predicted.tsv" * 10
        )

    def against(self) -> Rows:
        """The median of several turns each. `$0` is the command, and `$1` its own model."""
        reasons = self.rows("multidogo-reasons")
        write_rows(self.folder / "grown.tsv", varied_rows(reasons, MILLION))
        write_rows(self.folder / "tenth.tsv", islice(varied_rows(reasons, MILLION), MILLION // 10))
        corpora = "hint3-sofmattress", "clinc150", "multidogo", "mrda", "banking77"
        jobs = [
            *(
                (name, f"train {quoted(self.corpora / name)}/train.tsv -o $1", 7)
                for name in corpora
            ),
            ("`train -a nearest`", "train -a nearest --no-calibrate tenth.tsv -o $1", 5),
            ("`predict` with that, 1,000,000 rows", "predict -m $1 grown.tsv >out", 1),
            ("`audit`, 1,000,000 rows", "audit grown.tsv >out", 1),
        ]
        for name, job, turns in jobs if self.other else []:
            commands = [
                f"sh -c '$0 {job}' {arguments}"
                for arguments in ("callclass m", f"{self.other} other")
            ]
            ours, theirs = costs_in_turn(commands, self.folder, turns)
            ratio = f"{theirs.wall / ours.wall:.2f} times as fast as {theirs.wall:.2f} s"
            yield name, f"{ours.wall:.2f} s, {ratio}"


def main() -> None:
    parts = ("classes", "thai", "english", "evaluate", "against")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--against", metavar="CALLCLASS")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = Work(given.corpora, Path(scratch), given.against)
        rows = (row for part in given.part or parts for row in getattr(work, part)())
        print_findings("The largest jobs", rows)


if __name__ == "__main__":
    main()
