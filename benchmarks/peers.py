"""Run callclass beside fastText, Vowpal Wabbit and scikit-learn, as whole processes.

CORPORA holds a folder for each corpus, with train.tsv and test.tsv (label, then text). The peers
come from the extra `bench`, and the `fasttext` program from your system's packages.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import mean

from inputs import distinct_lines, varied_rows, write_lines, write_rows
from measure import Finding, costs_in_turn, metrics_of, print_findings, print_table
from systems import Bench, Result

CORPORA = (
    *("banking77", "clinc150", "multidogo", "dstc2"),
    *("mrda", "truevoice-th", "hint3-sofmattress"),
)
COSTS = ["wall s", "CPU s", "peak MB"]
LINES = 1_000_000
# Each of the first paper's algorithms, and the peer that it is timed against.
PAPER = {
    "naive-bayes": "scikit-learn naive-bayes",
    "bag-match": "callclass naive-bayes",
    "maxent": "scikit-learn logistic",
    "winnow": "Vowpal Wabbit",
    "c45": "scikit-learn tree",
    "adaboost -p rounds=550": "scikit-learn logistic",
    "adaboost -p rounds=550 -p keep=all": "scikit-learn logistic",
}


def training(corpora: list[Path], scratch: Path, repeats: int) -> Iterator[Finding]:
    accuracies: dict[str, list[float]] = {}
    for corpus in corpora:
        bench = Bench(corpus, scratch, repeats)
        results = {
            "callclass": bench.callclass(),
            "Vowpal Wabbit": bench.vowpal_wabbit(),
            "fastText": bench.fasttext(),
            "scikit-learn SVM": bench.sklearn("svm"),
        }
        for name, result in results.items():
            accuracies.setdefault(name, []).append(result.accuracy)
        ours, *peers = (result.cost.wall for result in results.values())
        yield {"Accuracy, %": corpus.name} | {n: f"{r.accuracy:.1f}" for n, r in results.items()}
        yield {
            "Seconds to train": corpus.name,
            **{name: f"{result.cost.wall:.2f}" for name, result in results.items()},
            "Fastest peer / callclass": f"{min(peers) / ours:.1f}",
        }
        yield {"Peak MB": corpus.name} | {n: f"{r.cost.megabytes:.0f}" for n, r in results.items()}
    yield {"Accuracy, %": "Mean"} | {name: f"{mean(each):.1f}" for name, each in accuracies.items()}


def labelling(bench: Bench) -> Iterator[list[object]]:
    for train in bench.callclass, bench.vowpal_wabbit, bench.fasttext:
        train()
    lines = distinct_lines(bench.train, bench.test, LINES)
    bench.write_unlabelled("many", lines)
    bench.write_unlabelled("one", lines[:1])
    predict = "callclass predict -m calls.model"
    many = {
        "callclass, plain lines": f"{predict} many.txt",
        "callclass, `--jobs 1`": f"{predict} --jobs 1 many.txt",
        "fastText `predict-prob`": "fasttext predict-prob ft.bin many.txt",
        "Vowpal Wabbit, labels only": bench.vw_predict("many"),
    }
    one = {
        "callclass, one line": f"{predict} one.txt",
        "fastText, one line": "fasttext predict-prob ft.bin one.txt",
    }
    for commands, turns in (many, 5), (one, 21):
        costs = costs_in_turn(
            [f"{command} >labelled" for command in commands.values()], bench.folder, turns
        )
        for name, cost in zip(commands, costs, strict=True):
            yield [name, *cost.cells(), f"{cost.wall / costs[0].wall:.2f}"]


def growth(bench: Bench) -> Iterator[list[object]]:
    for times in 1, 10:
        rows = list(varied_rows(bench.train, times * len(bench.train)))
        write_rows(bench.folder / "grown.tsv", rows)
        cost = bench.cost("callclass train grown.tsv -o grown.model")
        yield [
            f"{len(rows):,}",
            f"{len({text for _, text in rows}) / len(rows):.0%}",
            *cost.cells(),
        ]


def paper(bench: Bench) -> Iterator[list[object]]:
    @cache
    def run(name: str) -> Result:
        system, _, algorithm = name.partition(" ")
        if system == "callclass":
            return bench.callclass(f"--no-calibrate -a {algorithm}")
        return bench.sklearn(algorithm) if system == "scikit-learn" else bench.vowpal_wabbit()

    write_lines(bench.folder / "many.txt", distinct_lines(bench.train, bench.test, LINES))
    for algorithm, peer in {"subword": "Vowpal Wabbit", **PAPER, "nearest": ""}.items():
        ours = run(f"callclass {algorithm}")
        size = (bench.folder / "calls.model").stat().st_size / 1e6
        rounds = metrics_of("callclass inspect calls.model", bench.folder).get("rounds_kept")
        slow = algorithm.endswith("keep=all")
        labelling = (
            "" if slow else f"{bench.cost('callclass predict -m calls.model many.txt').wall:.2f}"
        )
        row = [f"`{algorithm}`" + (f" (kept {rounds})" if rounds else ""), f"{ours.cost.wall:.2f}"]
        row += [f"{ours.cost.megabytes:.0f}", f"{size:.1f}", labelling, peer]
        theirs = run(peer) if peer else None
        ratio = (
            [f"{ours.accuracy - theirs.accuracy:+.1f}", f"{theirs.cost.wall / ours.cost.wall:.2f}"]
            if theirs
            else ["", ""]
        )
        yield [*row, *ratio]


def main() -> None:
    parts = ("train", "predict", "growth", "paper")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument(
        "--only", nargs="+", metavar="NAME", default=CORPORA, help="the corpora to train on"
    )
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--small", default="banking77", help="the corpus for predict")
    parser.add_argument("--large", default="multidogo", help="the corpus for growth and paper")
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the median counts")
    given = parser.parse_args()
    corpora = [given.corpora / name for name in given.only if (given.corpora / name).is_dir()]
    if not corpora or not shutil.which("fasttext"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def bench(wanted: str) -> Bench:
            corpus = given.corpora / wanted if (given.corpora / wanted).is_dir() else corpora[0]
            return Bench(corpus, scratch, given.repeats)

        if "train" in given.parts:
            print_findings("Training", training(corpora, scratch, given.repeats))
        if "predict" in given.parts:
            headings = ["System", *COSTS, "Time / the first's"]
            print_table(
                f"Labelling {LINES:,} lines, and one", headings, labelling(bench(given.small))
            )
        if "growth" in given.parts:
            print_table(
                "Ten times the rows", ["Rows", "Distinct", *COSTS], growth(bench(given.large))
            )
        if "paper" in given.parts:
            headings = ["Algorithm", "Training, s", "peak MB", "Model MB", "1M lines, s", "Peer"]
            headings += ["Points above it", "Its time / ours"]
            print_table("Each algorithm, not calibrated", headings, paper(bench(given.large)))


if __name__ == "__main__":
    main()
