"""Measure suggest's sheet of whole calls, and what retraining keeps. Prints Markdown.

    python benchmarks/relabelling.py CORPORA [--part NAME]... [--validate]

--validate scores rows held out of training, and never opens a test file.
"""

import json
import tempfile
from pathlib import Path
from statistics import fmean

from inputs import write_lines, write_rows
from live_calls import Bench, shuffled
from measure import metrics_of, output_of, parser_of_parts, print_findings
from whole_calls import read

SHEET_DRAWS, RETRAIN_DRAWS, TARGET = 5, 20, 0.95


def write_records(path, records):
    write_lines(path, map(json.dumps, records))


def sheet(options, folder):
    """Each row is labelled by its call's first reason, whatever its text shows."""
    pool = shuffled(read(options.corpora / "long-banking/train.jsonl.gz"), 0)
    if options.validate:
        test, pool = pool[:120], pool[120:]
    else:
        test = read(options.corpora / "long-banking/test.jsonl.gz")
    labels = {call["call"]: call["label"] for call in pool}
    write_records(folder / "pool.jsonl", ({"call": c["call"], "turns": c["turns"]} for c in pool))
    write_records(folder / "test.jsonl", test)
    requests = [(t["about"], t["text"]) for call in pool for t in call["turns"] if t["about"]]

    def accuracy(files):
        output_of(f"callclass train {files} --unlabelled pool.jsonl -o model", folder)
        scored = "callclass predict -m model test.jsonl | callclass evaluate --to tsv"
        return 100 * float(metrics_of(scored, folder)["accuracy"])

    draws = []
    for seed in range(SHEET_DRAWS):
        write_rows(folder / "seeds.tsv", list(dict(shuffled(requests, seed)).items()))
        before = accuracy("seeds.tsv")
        output_of("callclass suggest -n 250 -m model pool.jsonl -o sheet.jsonl", folder)
        rows = [row | {"label": labels[row["call"]]} for row in read(folder / "sheet.jsonl")]
        write_records(folder / "sheet.jsonl", rows)
        draws.append(
            (before, accuracy("seeds.tsv sheet.jsonl"), fmean(len(r["text"]) for r in rows))
        )
    names = "Accuracy from one example", "With 250 suggested calls", "Characters a row"
    for name, values in zip(names, zip(*draws, strict=True), strict=True):
        summary = {"Mean": fmean(values), "Lowest": min(values), "Highest": max(values)}
        yield {"long-banking": name} | {key: f"{value:.1f}" for key, value in summary.items()}


def retrain(options, folder):
    """The script gets one half of the test rows, and the other half scores what goes live."""
    train, test = Bench(options.corpora, validate=options.validate).split("banking77")
    write_rows(folder / "train.tsv", train)
    write_rows(folder / "old.tsv", shuffled(train, 0)[::2])
    write_rows(folder / "all.tsv", test)
    output_of("callclass train old.tsv -o old", folder)
    output_of(f"callclass calibrate -m old all.tsv --target-precision {TARGET} -o old", folder)
    precisions = []
    for seed in range(RETRAIN_DRAWS):
        write_rows(folder / "gate.tsv", shuffled(test, seed)[::2])
        write_rows(folder / "rest.tsv", shuffled(test, seed)[1::2])
        script = (
            "cp old live && callclass-retrain -f accuracy=0.8 live gate.tsv train.tsv &&"
            " callclass predict -m live rest.tsv | callclass evaluate"
        )
        precisions.append(float(metrics_of(script, folder)["accepted_precision"]))
    met = sum(precision >= TARGET for precision in precisions)
    yield f"Draws that meet {TARGET}", f"{met} of {RETRAIN_DRAWS}"
    yield "The lowest precision", f"{min(precisions):.3f}"


PARTS = {"sheet": sheet, "retrain": retrain}


def main():
    options = parser_of_parts(__doc__, tuple(PARTS)).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in options.part or PARTS:
            print_findings(part.capitalize(), PARTS[part](options, Path(folder)))


if __name__ == "__main__":
    main()
