"""Time every command and algorithm by every route, as the input grows.

The inputs are made from two corpora, of which one should be written without spaces. A cell of
two figures has seconds, then peak MB. A long text has 1,000 words, so 10,000 of them match
1,000,000 short ones.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from inputs import read_rows, varied_rows, write_rows
from measure import Cost, cost_of, output_of, print_table, quoted

from callclass.classifiers.registry import ALGORITHMS, ENCODER_ALGORITHM

# In a command, {} stands for the input and the rest of its pipe.
FILTERS = {
    "preprocess": "preprocess {}",
    "featurize": "featurize {}",
    "predict": "predict -m calls.model {}",
}
QUICK = {
    **FILTERS,
    "evaluate": "evaluate {}",
    "split": "split --train a --test b {}",
    "report": "report {}",
    "stats": "stats {}",
}
SLOW = {
    "predict --explain": "predict -m calls.model --explain {}",
    "train": "train {}",
    "three-stage train": "preprocess {} | callclass featurize | callclass train",
    "train --unlabelled": "train seeds.tsv --unlabelled {}",
    "cluster-terms": "cluster-terms {}",
    "suggest": "suggest -m calls.model {}",
    "discover": "discover {}",
    "compare": "compare --folds 2 {}",
    "audit": "audit {}",
    "inspect": "inspect --table terms trained.model",
    "plot": "stats --table classes {} | callclass plot",
}
TAKES_PREDICTIONS = ("evaluate", "report")
TAKES_LINES = (
    *FILTERS,
    "stats",
    "predict --explain",
    "train --unlabelled",
    "cluster-terms",
    "suggest",
    "discover",
)


@dataclass(frozen=True)
class Inputs:
    folder: Path
    sizes: Sequence[int]

    @staticmethod
    def make(
        corpus: Path, folder: Path, sizes: Sequence[int], words: int, endings: str
    ) -> "Inputs":
        rows = read_rows(corpus / "train.tsv")
        output_of(f"callclass train {quoted(corpus / 'train.tsv')} -o calls.model", folder)
        write_rows(folder / "seeds.tsv", dict(rows).items())
        for size in sizes:
            grown = list(varied_rows(rows, size, words))
            for ending in endings.split():
                write_rows(folder / f"{size}.{ending}", grown)
                if ending != "txt":
                    name = f"{size}.{ending}"
                    output_of(
                        f"callclass predict -m calls.model {name} -o predicted-{name}", folder
                    )
        return Inputs(folder, sizes)

    def cell(
        self, name: str, command: str, size: int, ending: str = "tsv", pipe: bool = False
    ) -> str:
        if ending == "txt" and name not in TAKES_LINES:
            return ""
        cost = self.cost(name, command, size, ending, pipe)
        return f"{cost.wall:.2f} ({cost.megabytes:.0f})"

    def cost(
        self, name: str, command: str, size: int, ending: str = "tsv", pipe: bool = False
    ) -> Cost:
        file = f"{'predicted-' * (name in TAKES_PREDICTIONS)}{size}.{ending}"
        command += f" -o {size}.model" * (name == "train")
        command = command.replace("trained.model", f"{size}.model").format("-" if pipe else file)
        return cost_of(f"cat {file} | " * pipe + f"callclass {command}", self.folder)

    def by_route(self, commands: dict[str, str], sizes: Sequence[int]) -> Iterator[list[str]]:
        for name, command in commands.items():
            for size in sizes:
                routes = [(ending, pipe) for ending in ENDINGS.split() for pipe in (False, True)]
                yield [
                    f"`{name}`",
                    f"{size:,}",
                    *(self.cell(name, command, size, *r) for r in routes),
                ]

    def by_size(self, commands: dict[str, str]) -> Iterator[list[str]]:
        for name, command in commands.items():
            costs = [self.cost(name, command, size) for size in self.sizes]
            yield [f"`{name}`", *(f"{c.wall:.2f}" for c in costs), f"{costs[-1].megabytes:.0f}"]

    def algorithms(self) -> Iterator[list[str]]:
        for name in ALGORITHMS:
            if name == ENCODER_ALGORITHM:  # encoder.py measures it
                continue
            train = f"train -a {name} --no-calibrate {{}}"
            cells = [self.cell("train", train, size) for size in self.sizes]
            # The model of the middle size labels the largest input.
            predict = f"predict -m {self.sizes[-2]}.model {{}}"
            yield [f"`{name}`", *cells, self.cell("predict", predict, self.sizes[-1])]


ENDINGS = "txt tsv csv jsonl"
KINDS = {
    "english": (0, 0),
    "thai": (1, 0),
    "english-long": (0, 1000),
    "thai-long": (1, 250),  # its "words" between spaces are phrases of about four
}


def main() -> None:
    parts = ("routes", "commands", "algorithms")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, help="a corpus folder with train.tsv")
    parser.add_argument("thai", type=Path, help="another, in a script without spaces")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--only", nargs="+", metavar="COMMAND", default=[*QUICK, *SLOW])
    parser.add_argument("--rows", type=int, default=1_000_000, help="in the largest short input")
    given = parser.parse_args()
    quick, slow = (
        {name: group[name] for name in group if name in given.only} for group in (QUICK, SLOW)
    )
    for kind in given.kinds:
        language, words = KINDS[kind]
        most = given.rows // 100 if words else given.rows
        sizes = [min(100, most // 20), most // 10, most]
        counts = [f"{size:,} rows" for size in sizes]
        with tempfile.TemporaryDirectory() as scratch:
            endings = ENDINGS if "routes" in given.parts else "tsv"
            inputs = Inputs.make(
                (given.english, given.thai)[language], Path(scratch), sizes, words, endings
            )
            if "routes" in given.parts:
                routes = [
                    f"{ending} {route}" for ending in ENDINGS.split() for route in ("file", "pipe")
                ]
                rows = (*inputs.by_route(quick, sizes), *inputs.by_route(slow, sizes[:1]))
                print_table(f"Routes, {kind}", ["Command", "Rows", *routes], rows)
            if "commands" in given.parts:
                headings = ["Command", *(f"{count}, s" for count in counts), "peak MB"]
                print_table(f"Commands, {kind}", headings, inputs.by_size(quick | slow))
            if "algorithms" in given.parts:
                headings = [
                    "Algorithm",
                    *(f"train, {count}" for count in counts),
                    f"predict, {counts[-1]}",
                ]
                print_table(f"Algorithms, {kind}", headings, inputs.algorithms())


if __name__ == "__main__":
    main()
