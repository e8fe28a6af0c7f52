"""Compare the default with scikit-learn's SVM on small training files. Prints Markdown.

    python benchmarks/small_files.py CORPORA [--part NAME]... [--validate]

--validate scores rows held out of training, and never opens a test file.
"""

from collections.abc import Iterator
from statistics import fmean

from live_calls import Bench, fit, per_class, scores, shuffled, texts
from measure import Finding, parser_of_parts, print_findings
from sklearn_script import pipeline

LARGE_CORPORA = "banking77", "clinc150", "multidogo", "dstc2", "mrda", "truevoice-th"
DRAWS, SEEDS, MOST_SCORED = 5, 10, 2000


def svm_accuracy(train, test) -> float:
    svm = pipeline("svm").fit(texts(train), [label for label, _ in train])
    return 100 * svm.score(texts(test), [label for label, _ in test])


def hint3(bench: Bench) -> Iterator[Finding]:
    train, test = bench.split("hint3-sofmattress")
    found = [scores(fit(train, seed=seed), test)["accuracy"] for seed in range(SEEDS)]
    yield {
        "Corpus": "hint3-sofmattress",
        "Mean of ten seeds": f"{fmean(found):.1f}",
        "Lowest": f"{min(found):.1f}",
        "Highest": f"{max(found):.1f}",
        "SVM": f"{svm_accuracy(train, test):.1f}",
    }


def samples(bench: Bench) -> Iterator[Finding]:
    """The labels' names are not learnt from, since the SVM cannot."""
    for name in LARGE_CORPORA:
        (train, test), row = bench.split(name), {"Corpus": name}
        test = shuffled(test, 0)[:MOST_SCORED]
        for count in 5, 10, 20:
            draws = [per_class(train, count, seed) for seed in range(DRAWS)]
            models = (fit(rows, names=False, calibrate=False) for rows in draws)
            row[f"{count} a class"] = f"{fmean(scores(m, test)['accuracy'] for m in models):.1f}"
            row[f"SVM, {count}"] = f"{fmean(svm_accuracy(rows, test) for rows in draws):.1f}"
        yield row


def main():
    parts = {"hint3": hint3, "samples": samples}
    options = parser_of_parts(__doc__, list(parts)).parse_args()
    bench = Bench(options.corpora, validate=options.validate)
    for part in options.part or parts:
        print_findings(part, parts[part](bench))


if __name__ == "__main__":
    main()
