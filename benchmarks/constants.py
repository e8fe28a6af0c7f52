"""Refit the tuned constants of the default path on validation rows. Prints Markdown.

    python benchmarks/constants.py CORPORA [NAME]...

Each constant is stepped up or down while its group's score gains more than noise. The later ones
start from what the earlier ones found. Nothing is written: copy a value that wins into its module.
"""

import argparse
from importlib import import_module
from pathlib import Path
from statistics import fmean

from live_calls import CORPORA, Bench, accepted, fit, per_class, scores, shuffled
from measure import print_table

STEP, NOISE, MOST_STEPS = 1.4, 0.15, 4
MOST_ROWS = 12_000


def samples(bench):
    """Each corpus with few rows and with many."""
    for name in CORPORA:
        train, valid = bench.split(name)
        yield from (
            (rows, valid) for rows in (per_class(train, 5, 0), shuffled(train, 0)[:MOST_ROWS])
        )


def accuracy(bench):
    return fmean(
        scores(fit(rows, calibrate=False), valid)["accuracy"] for rows, valid in samples(bench)
    )


def honesty(bench):
    """Less the calibration error, and a tenth of the out-of-scope calls accepted, in points."""
    errors = [100 * scores(fit(rows), valid)["error"] for rows, valid in samples(bench)]
    train = bench.split("banking77")[0]
    labels = shuffled(sorted({label for label, _ in train}), 0)
    models = (fit([row for row in train if row[0] in labels[:size]]) for size in (2, 6, 77))
    return -fmean(errors) - fmean(accepted(model, bench.oos_texts()) for model in models) / 10


def pool(bench):
    """Accuracy with a pool, less a tenth of the calibration error in points."""
    found = [
        scores(fit(per_class(train, count, 0), unlabelled=bench.pool(name)[:6000]), valid)
        for name in CORPORA[:3]
        for train, valid in [bench.split(name)]
        for count in (1, 5, 20)
    ]
    return fmean(each["accuracy"] - 10 * each["error"] for each in found)


CONSTANTS = {
    "features.subwords": (accuracy, "WORD_LENGTH PHRASE_LENGTH IDF_POWER SHORTEST_SHARE"),
    "classifiers.subword": (
        accuracy,
        "MARGIN RATE FIRST_SQUARES DROPOUT LAST_RATE_SHARE BIAS_RATE_SHARE",
    ),
    "classifiers.sparsemax": (
        accuracy,
        "COST CLASS_SIZE_POWER RECURRENCE_POWER SPREAD_POWER PHRASE_VARIANCE BIAS_VARIANCE",
    ),
    "model.one_of": (honesty, "OUT_OF_SCOPE_WEIGHT FADED_WEIGHT MOST_FADED"),
    "model.logistic": (honesty, "PRIOR_WEIGHT LEAST_SLOPE"),
    "model.held_out": (honesty, "USUAL_TEMPERATURE"),
    "clustering.embedding": (pool, "IDF_POWER"),
    "clustering.propagation": (
        pool,
        "NEIGHBOURS HOPS NEIGHBOUR_SHARE SHARPNESS SIZING_SHARPER HINT_SHARE FEW_EXAMPLES_BONUS"
        " EVEN NEUTRAL MOST_LEVELLING CALIBRATION_POWER POWER_BY_LEVELLING",
    ),
    "learning.guessing": (pool, "HALF_TRUSTED TRUST_POWER LEAST_ACCURACY"),
    "learning.pool": (pool, "WELL_LABELLED LEAST_GROWTH MOST_BOOST"),
}


def stepped(value, place, factor):
    """A share moves by its odds, so that it stays one."""
    if isinstance(value, tuple):
        return (*value[:place], stepped(value[place], 0, factor), *value[place + 1 :])
    if isinstance(value, int):
        return round(value * factor)
    return round(value * factor / (1 + value * (factor - 1) if value < 1 else 1), 4)


def refit(module, name, score):
    start = best = getattr(module, name)
    first = highest = score()
    for place in range(len(start) if isinstance(start, tuple) else 1):
        for factor in STEP, 1 / STEP:
            for _ in range(MOST_STEPS):
                setattr(module, name, stepped(best, place, factor))
                if (reached := score()) < highest + NOISE:
                    break
                best, highest = getattr(module, name), reached
    setattr(module, name, best)
    return name, start, best, f"{highest - first:+.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", help="Only these constants.")
    options = parser.parse_args()
    bench = Bench(options.corpora, validate=True)
    rows = (
        (path, *refit(import_module(f"callclass.{path}"), name, lambda score=score: score(bench)))
        for path, (score, names) in CONSTANTS.items()
        for name in names.split()
        if name in (options.names or [name])
    )
    print_table("Constants", ["Module", "Name", "Now", "Best", "Gain in points"], rows)


if __name__ == "__main__":
    main()
