"""Measure explanations and the audit, through the command line.

CORPORA holds banking77. cleanlab is run too if it is installed.
"""

import argparse
import importlib.util
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from inputs import Row, plain_words, read_rows, write_lines, write_rows
from measure import Finding, output_of, print_findings, quoted

TOP_ROWS = 500


def records(command: str, folder: Path) -> list[dict[str, str]]:
    header, *rows = (line.split("\t") for line in output_of(command, folder).split("\n")[:-1])
    return [dict(zip(header, row, strict=True)) for row in rows]


def explanations(test: list[Row], folder: Path) -> Finding:
    """Delete a word from the text itself, and read the first prediction's new confidence."""
    rng = random.Random(0)
    texts = [text for _, text in test if len(set(plain_words(text.replace("'", "")).split())) > 1]
    write_lines(folder / "whole.txt", (plain_words(text.replace("'", "")) for text in texts))
    explained = records("callclass predict -m banking77 --explain whole.txt", folder)
    variants = []
    for row in explained:
        words = row["text"].split()
        named = [term.partition(":")[0] for term in row["evidence"].split() if "+" not in term]
        top = named[0] if named else ""
        other = rng.choice([word for word in words if word != top])
        variants += [" ".join(word for word in words if word != gone) for gone in (top, other)]
    write_lines(folder / "less.txt", variants)
    after = records("callclass predict -m banking77 --top 77 less.txt", folder)

    def left(row: dict[str, str], label: str) -> float:
        column = next(key for key, value in row.items() if value == label and key != "text")
        return float(row[column.replace("predicted", "confidence")])

    lower = [
        left(without_top, row["predicted"]) < left(without_other, row["predicted"])
        for row, without_top, without_other in zip(explained, after[::2], after[1::2], strict=True)
    ]
    return (
        "Deleting `--explain`'s top word costs more confidence than deleting another",
        f"{mean(lower):.1%} of rows",
    )


def audits(train: list[Row], folder: Path, seed: int) -> Iterator[Finding]:
    rng, names = random.Random(seed), sorted({label for label, _ in train})
    changed = set(rng.sample(range(len(train)), round(0.05 * len(train))))
    noisy = [
        (
            rng.choice([name for name in names if name != label]) if row in changed else label,
            text,
        )
        for row, (label, text) in enumerate(train)
    ]
    write_rows(folder / "noisy.tsv", noisy)
    found = {
        "`audit`": [int(row["id"][1:]) for row in records("callclass audit noisy.tsv", folder)]
    }
    if importlib.util.find_spec("cleanlab"):
        found["cleanlab"] = cleanlab_ranking(noisy, names)
    for name, rows in found.items():
        share = len(changed.intersection(rows[:TOP_ROWS])) / TOP_ROWS
        yield (
            f"With 5% of the labels changed, changed rows in the top {TOP_ROWS} of {name}",
            f"{share:.1%}",
        )


def cleanlab_ranking(rows: list[Row], names: list[str]) -> list[int]:
    import numpy as np
    from cleanlab.rank import get_label_quality_scores
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn_script import pipeline

    labels, texts = np.array([names.index(label) for label, _ in rows]), [text for _, text in rows]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    probabilities = cross_val_predict(
        pipeline("letters"), texts, labels, cv=folds, method="predict_proba"
    )
    return np.argsort(get_label_quality_scores(labels, probabilities)).tolist()


def findings(corpora: Path, folder: Path, seed: int) -> Iterator[Finding]:
    output_of(f"callclass train {quoted(corpora / 'banking77/train.tsv')} -o banking77", folder)
    yield explanations(read_rows(corpora / "banking77" / "test.tsv"), folder)
    yield from audits(read_rows(corpora / "banking77" / "train.tsv"), folder, seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--seed", type=int, default=0, help="for the changed labels")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_findings(
            "Explanations and audits", findings(given.corpora, Path(scratch), given.seed)
        )
