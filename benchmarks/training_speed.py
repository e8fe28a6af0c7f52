"""Race `train` against another installation: the seven corpora, many classes, and Thai's memory.

    python benchmarks/training_speed.py CORPORA --against CALLCLASS [--part NAME]...

The two take turns, and each figure is the median of those.
"""

import argparse
import compileall
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from inputs import many_classes, read_rows, varied_rows, write_rows
from measure import Finding, costs_in_turn, metrics_of, print_findings, quoted

import callclass

SMALL_CORPORA = "banking77", "clinc150", "multidogo-reasons", "dstc2", "truevoice-th"
LARGE_CORPORA = "multidogo", "mrda"
CLASS_ROWS, THAI_ROWS = 20_000, 300_000
Rows = Iterator[Finding]


class Races:
    def __init__(self, corpora: Path, folder: Path, against: str) -> None:
        self.corpora, self.folder, self.commands = corpora, folder, ("callclass", against)

    def race(self, name: str, file: Path, turns: int) -> dict[str, object]:
        jobs = [f"{command} train {quoted(file)} -o {n}" for n, command in enumerate(self.commands)]
        ours, theirs = costs_in_turn(jobs, self.folder, turns)
        return {
            "Training on": name,
            "Seconds": f"{ours.wall:.2f}",
            "Times as fast": f"{theirs.wall / ours.wall:.2f}",
            "MB": f"{ours.megabytes:.0f}",
            "The other's MB": f"{theirs.megabytes:.0f}",
        }

    def seven(self) -> Rows:
        for name in SMALL_CORPORA + LARGE_CORPORA:
            turns = 5 if name in SMALL_CORPORA else 3
            yield self.race(name, self.training_file(name), turns)

    def classes(self) -> Rows:
        """Accuracy is on one more row of each class, which is not trained on."""
        rows = [
            row for name in ("clinc150", "banking77") for row in read_rows(self.training_file(name))
        ]
        sizes = Counter(label for label, _ in rows)
        for count in 450, 550:
            each = CLASS_ROWS // count
            train, held = many_classes([row for row in rows if sizes[row[0]] > each], count, each)
            write_rows(self.folder / "train.tsv", train)
            write_rows(self.folder / "held.tsv", held)
            cells = self.race(f"{count} classes of {each} rows", self.folder / "train.tsv", 3)
            ours, theirs = (
                metrics_of(f"{command} predict -m {n} held.tsv | {command} evaluate", self.folder)
                for n, command in enumerate(self.commands)
            )
            yield cells | {"Accuracy": ours["accuracy"], "The other's": theirs["accuracy"]}

    def thai(self) -> Rows:
        rows = varied_rows(read_rows(self.training_file("truevoice-th")), THAI_ROWS)
        write_rows(self.folder / "train.tsv", rows)
        yield self.race(f"{THAI_ROWS:,} rows of Thai", self.folder / "train.tsv", 1)

    def training_file(self, corpus: str) -> Path:
        return self.corpora / corpus / "train.tsv"


def main() -> None:
    parts = "seven", "classes", "thai"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--against", metavar="CALLCLASS", required=True)
    parser.add_argument("--part", action="append", choices=parts)
    given = parser.parse_args()
    # As pip would have done. A checkout may be compiled anew for every run.
    compileall.compile_dir(Path(callclass.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        races = Races(given.corpora, Path(scratch), given.against)
        rows = (row for part in given.part or parts for row in getattr(races, part)())
        print_findings("Training, against another installation", rows)


if __name__ == "__main__":
    main()
