"""callclass and its peers, as shell commands. Converting a peer's input is not timed."""

import random
from dataclasses import dataclass
from pathlib import Path

from inputs import plain_words, read_rows, write_lines
from measure import Cost, cost_of, output_of, quoted

_SKLEARN = f"python {quoted(Path(__file__).with_name('sklearn_script.py'))}"
_VW = "python -m vowpalwabbit --quiet"


@dataclass(frozen=True)
class Result:
    accuracy: float
    cost: Cost


class Bench:
    """One corpus, laid out in a folder as each system wants it."""

    def __init__(self, corpus: Path, folder: Path, repeats: int) -> None:
        self.folder, self._repeats = folder, repeats
        self.train_file, self._test_file = quoted(corpus / "train.tsv"), quoted(corpus / "test.tsv")
        self.train, self.test = read_rows(corpus / "train.tsv"), read_rows(corpus / "test.tsv")
        self._names = sorted({label for label, _ in self.train})
        number = {name: place for place, name in enumerate(self._names, 1)}
        shuffled = random.Random(0).sample(self.train, len(self.train))
        plain = [(number[label], plain_words(text)) for label, text in shuffled]
        write_lines(folder / "train.ft", (f"__label__{n} {text}" for n, text in plain))
        write_lines(folder / "train.vw", (f"{n} | {text}" for n, text in plain))
        self.write_unlabelled("test", [plain_words(text) for _, text in self.test])

    def write_unlabelled(self, name: str, texts: list[str]) -> None:
        write_lines(self.folder / f"{name}.txt", texts)
        write_lines(self.folder / f"{name}.vw", (f"| {text}" for text in texts))

    def cost(self, command: str) -> Cost:
        """A long run is steady enough to be timed once."""
        first = cost_of(command, self.folder)
        if first.wall > 15:
            return first
        costs = [first, *(cost_of(command, self.folder) for _ in range(self._repeats - 1))]
        return sorted(costs)[len(costs) // 2]

    def callclass(self, options: str = "") -> Result:
        cost = self.cost(f"callclass train {options} {self.train_file} -o calls.model")
        table = output_of(f"callclass predict -m calls.model {self._test_file}", self.folder)
        header, *rows = (line.split("\t") for line in table.split("\n")[:-1])
        return self._result([row[header.index("predicted")] for row in rows], cost)

    def vowpal_wabbit(self) -> Result:
        cost = self.cost(
            f"{_VW} -d train.vw --oaa {len(self._names)} --ngram 2 -b 24 --passes 5 -c -k"
            " --holdout_off --loss_function logistic -l 1 -f vw.model"
        )
        return self._numbered(
            output_of(self.vw_predict("test") + " && cat test.out", self.folder), cost
        )

    def fasttext(self) -> Result:
        cost = self.cost(
            "fasttext supervised -input train.ft -output ft -epoch 25 -lr 1.0 -wordNgrams 2"
            " -bucket 200000 -dim 50 -thread 2 -verbose 0"
        )
        printed = output_of("fasttext predict ft.bin test.txt", self.folder)
        return self._numbered(printed.replace("__label__", ""), cost)

    def sklearn(self, name: str) -> Result:
        cost = self.cost(f"{_SKLEARN} train {name} {self.train_file} sk.pickle")
        printed = output_of(f"{_SKLEARN} predict sk.pickle {self._test_file}", self.folder)
        return self._result(printed.splitlines(), cost)

    @staticmethod
    def vw_predict(name: str) -> str:
        return f"{_VW} -t -i vw.model -d {name}.vw -p {name}.out"

    def _numbered(self, printed: str, cost: Cost) -> Result:
        return self._result([self._names[int(line) - 1] for line in printed.splitlines()], cost)

    def _result(self, predicted: list[str], cost: Cost) -> Result:
        right = sum(ours == gold for ours, (gold, _) in zip(predicted, self.test, strict=True))
        return Result(100 * right / len(self.test), cost)
