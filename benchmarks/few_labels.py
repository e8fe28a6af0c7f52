"""Measure learning from few labels, through the command line. Prints Markdown.

    python benchmarks/few_labels.py CORPORA [--part NAME]... [--validate] [-- TRAIN OPTIONS]

CORPORA has a folder for each corpus, with train.tsv, test.tsv and seeds-1.tsv to seeds-5.tsv
under the header label<TAB>text. train-5.tsv, train-10.tsv and valid.tsv are used if they exist.
The pool is always training text without its labels.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from measure import print_table

CORPORA = ("banking77", "clinc150", "multidogo-reasons")
DRAWS = 5
HELD_OUT = 1500
NEW_CLASSES = 8
ROUND, ROUNDS = 250, 8
TERM_CLASS_VARIANTS = (
    "",
    "--min-count 2",
    "--overlap keep",
    "--overlap keep --min-count 2",
    "--overlap keep --min-count 5",
    "--overlap keep --min-count 20",
    "--overlap keep --min-count 2 --stop half",
    "--overlap keep --min-count 2 --max-poles 34",
    "--distance euclidean",
    "--distance euclidean --overlap keep --min-count 2",
    "--distance euclidean --overlap keep --min-count 2 --stop half",
    "--method fuzzy-medoids",
    "--method fuzzy-medoids --min-count 2",
    "--method fuzzy-medoids --distance euclidean --min-count 2",
)


def callclass(*arguments):
    command = [sys.executable, "-m", "callclass", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def records(table):
    header, *rows = (line.split("\t") for line in table.removesuffix("\n").split("\n"))
    return [dict(zip(header, row, strict=True)) for row in rows]


def read(path):
    return [(row["label"], row["text"]) for row in records(path.read_text(encoding="utf-8"))]


def shuffled(items, seed):
    return random.Random(seed).sample(items, len(items))


def accuracy(rows):
    return 100 * fmean(row["label"] == row["predicted"] for row in rows)


@dataclass
class Bench:
    folder: Path
    scratch: Path
    options: argparse.Namespace

    def __post_init__(self):
        self.train = read(self.folder / "train.tsv")
        self.seeds = [read(self.folder / f"seeds-{draw + 1}.tsv") for draw in range(DRAWS)]
        if not self.options.validate:
            test = read(self.folder / "test.tsv")
        elif (self.folder / "valid.tsv").exists():
            test = read(self.folder / "valid.tsv")
        else:
            in_seeds = {row for seeds in self.seeds for row in seeds}
            test = [row for row in shuffled(self.train, 0) if row not in in_seeds][:HELD_OUT]
            held = set(test)
            self.train = [row for row in self.train if row not in held]
        self.test = self.write("test.tsv", test)
        self.pool = self.write_pool("pool.tsv", self.train)
        self.model = self.scratch / "model"

    def write(self, name, rows, header="label\ttext"):
        path = self.scratch / name
        path.write_text("\n".join([header, *map("\t".join, rows), ""]), encoding="utf-8")
        return path

    def write_pool(self, name, rows):
        numbered = [(str(number), text) for number, (_, text) in enumerate(rows)]
        return self.write(name, numbered, "row\ttext")

    def predictions(self, labelled, *options):
        path = self.write("labelled.tsv", labelled)
        callclass("train", path, *options, *self.options.train_options, "-o", self.model)
        return records(callclass("predict", "-m", self.model, self.test))

    def mean_accuracy(self, draws, *options):
        return fmean(accuracy(self.predictions(labelled, *options)) for labelled in draws)

    def per_class(self, count):
        """The published sample if there is one, else five random ones."""
        published = self.folder / f"train-{count}.tsv"
        if published.exists() and not self.options.validate:
            return [read(published)]
        draws = []
        for seed in range(DRAWS):
            taken, rows = Counter(), []
            for row in shuffled(self.train, seed):
                taken[row[0]] += 1
                rows += [row] * (taken[row[0]] <= count)
            draws.append(rows)
        return draws

    def suggested(self, labelled, seed):
        """One more round. After the first, the last model trained guides it."""
        guides = ["-m", self.model, "--exclude", self.write("done.tsv", labelled)]
        chosen = callclass(
            "suggest", self.pool, "-n", ROUND, "--seed", seed, *guides * bool(labelled)
        )
        return labelled + [self.train[int(row["row"])] for row in records(chosen)]


def baseline(bench):
    stop_list = bench.options.stop_list
    options = "-a", "nearest", "--lemmatize", "en", "--stopwords", stop_list, "--bag"
    yield (
        f"nearest bag of lemmas, {Path(stop_list).name}",
        bench.mean_accuracy(bench.seeds, *options),
    )


def one_label(bench):
    yield "1 a class", bench.mean_accuracy(bench.seeds)
    yield "1 a class + pool", bench.mean_accuracy(bench.seeds, "--unlabelled", bench.pool)


def more_labels(bench):
    half = shuffled(bench.train, 0)[: len(bench.train) // 2]
    settings = {f"{count} a class": bench.per_class(count) for count in (5, 10)}
    for name, draws in {**settings, "Half the labels": [half]}.items():
        yield name, bench.mean_accuracy(draws)
        yield f"{name} + pool", bench.mean_accuracy(draws, "--unlabelled", bench.pool)


def new_classes(bench):
    """Eight classes are cut to their seed, and their other rows are the pool."""
    scores = defaultdict(list)
    for draw, seeds in enumerate(bench.seeds):
        new = shuffled(sorted(label for label, _ in seeds), draw)[:NEW_CLASSES]
        labelled = [row for row in bench.train if row[0] not in new]
        labelled += [row for row in seeds if row[0] in new]
        pool = bench.write_pool("new.tsv", [row for row in bench.train if row[0] in new])
        for name, options in ("", ()), (" + pool", ("--unlabelled", pool)):
            rows = bench.predictions(labelled, *options)
            scores["New classes" + name].append(accuracy(r for r in rows if r["label"] in new))
            scores["Old classes" + name].append(accuracy(r for r in rows if r["label"] not in new))
    return ((name, fmean(values)) for name, values in scores.items())


def suggestions(bench):
    for size in ROUND * ROUNDS, 2 * ROUND * ROUNDS:
        draws = [shuffled(bench.train, seed)[:size] for seed in range(DRAWS)]
        yield f"{size} random labels", bench.mean_accuracy(draws)
    scores = []
    for seed in range(DRAWS):
        labelled = []
        for _ in range(ROUNDS):
            labelled = bench.suggested(labelled, seed)
            rows = bench.predictions(labelled)
        scores.append(accuracy(rows))
    yield f"{ROUND * ROUNDS} suggested labels", fmean(scores)


def guide(bench):
    """The steps of docs/few-labels.md."""
    labelled = bench.seeds[0]
    yield "No suggested labels", accuracy(bench.predictions(labelled, "--unlabelled", bench.pool))
    for done in range(1, ROUNDS + 1):
        labelled = bench.suggested(labelled, 0)
        rows = bench.predictions(labelled, "--unlabelled", bench.pool)
        if done.bit_count() == 1:
            yield f"{done * ROUND:,} suggested", accuracy(rows)


def term_classes(bench):
    bags = "-a", "nearest", "--lemmatize", "en", "--stopwords", "spoken", "--bag"
    yield "no term classes", bench.mean_accuracy(bench.seeds, *bags)
    classes = bench.scratch / "classes.tsv"
    for variant in TERM_CLASS_VARIANTS:
        callclass("cluster-terms", bench.pool, *variant.split(), "-o", classes)
        options = "-a", "nearest", "--term-classes", classes
        yield f"cluster-terms {variant}".strip(), bench.mean_accuracy(bench.seeds, *options)
        yield (
            f"Clusters {variant}",
            len({row["cluster"] for row in records(classes.read_text("utf-8"))}),
        )


USUAL_PARTS = (baseline, one_label, more_labels, new_classes, suggestions)
PARTS = {part.__name__.replace("_", "-"): part for part in (*USUAL_PARTS, guide, term_classes)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--corpus", action="append", help=f"default: {', '.join(CORPORA)}")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: the first five")
    parser.add_argument("--validate", action="store_true", help="never read test.tsv")
    parser.add_argument("--stop-list", default="spoken", help="for the baseline")
    cut = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:cut])
    options.train_options = sys.argv[cut + 1 :]
    corpora, cells = options.corpus or CORPORA, defaultdict(list)
    for name in corpora:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(options.corpora / name, Path(scratch), options)
            for part in map(PARTS.get, options.part) if options.part else USUAL_PARTS:
                for measure, value in part(bench):
                    cells[measure].append(f"{value:.1f}")
    rows = ([measure, *values] for measure, values in cells.items())
    print_table("Few labels", ["Accuracy, %", *corpora], rows)


if __name__ == "__main__":
    main()
