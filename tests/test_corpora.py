"""Accuracy on public corpora, found through CALLCLASS_CORPORA.

Each floor is within two points of the measured figure.
"""

import json

import numpy as np
import pytest
from harness import corpus, run

from callclass import load

LIST_METRICS = "micro_f1", "accuracy", "calibration_error"


def scores(folder, *options, train="train.tsv", tests=("test.tsv",), questions=()):
    run("train", folder / train, *options, "-o", "m")
    predictions = run("predict", "-m", "m", *(folder / name for name in tests)).data
    return run("evaluate", *questions, stdin=predictions).metrics


@pytest.mark.parametrize(
    ("name", "accuracy", "calibration_error"),
    [
        ("banking77", 0.916, 0.02),
        ("clinc150", 0.925, 0.02),
        ("multidogo", 0.924, 0.02),
        ("dstc2", 0.788, 0.045),
        ("mrda", 0.584, 0.035),
    ],
)
def test_the_default(name, accuracy, calibration_error):
    metrics = scores(corpus(name))
    assert metrics["accuracy"] >= accuracy and metrics["calibration_error"] <= calibration_error


@pytest.mark.parametrize(
    ("name", "accuracy", "calibration_error"),
    [("truevoice-th", 0.803, 0.07), ("hint3-sofmattress", 0.73, 0.095)],
)
def test_the_default_on_a_small_corpus(name, accuracy, calibration_error):
    """The seed moves both calibrations and the first accuracy, so the mean of six is bounded."""
    runs = [scores(corpus(name), "--seed", seed) for seed in range(6)]
    assert np.mean([metrics["accuracy"] for metrics in runs]) >= accuracy
    assert np.mean([metrics["calibration_error"] for metrics in runs]) <= calibration_error


@pytest.mark.parametrize(
    ("name", "suffix", "seeds", "micro_f1", "exact", "calibration_error"),
    [
        ("star-calls", "jsonl.gz", 1, 0.985, 0.96, 0.03),
        ("nlupp-banking", "jsonl", 6, 0.868, 0.595, 0.09),  # 209 rows: a seed's error is 0.04-0.11
    ],
)
def test_lists_of_labels(name, suffix, seeds, micro_f1, exact, calibration_error):
    files = {"train": f"train.{suffix}", "tests": [f"test.{suffix}"]}
    runs = [scores(corpus(name), "--seed", seed, **files) for seed in range(seeds)]
    mean = {metric: np.mean([scored[metric] for scored in runs]) for metric in LIST_METRICS}
    assert mean["micro_f1"] >= micro_f1 and mean["accuracy"] >= exact
    assert mean["calibration_error"] <= calibration_error


@pytest.mark.parametrize(
    ("name", "accuracy", "calibration_error"),
    [("long-banking", 0.83, 0.06), ("multidogo-calls", 0.915, 0.03)],
)
def test_the_first_reason_of_a_call(name, accuracy, calibration_error):
    metrics = scores(corpus(name), train="train.jsonl.gz", tests=["test.jsonl.gz"])
    assert metrics["accuracy"] >= accuracy and metrics["calibration_error"] <= calibration_error


OVER_CONFIDENT = pytest.mark.xfail(
    strict=True, raises=AssertionError, reason="the test calls' calibration error is 0.069"
)


@pytest.mark.parametrize(
    ("has_pool", "parts", "calibration_error"),
    [
        pytest.param(False, ["test"], 0.06, marks=OVER_CONFIDENT),
        (False, ["test", "train"], 0.06),
        (True, ["test"], 0.1),
    ],
)
def test_long_calls_from_short_examples(has_pool, parts, calibration_error):
    calls = corpus("long-banking")
    pool = ["--unlabelled", calls / "train.jsonl.gz"] * has_pool
    run("train", corpus("natcs-banking") / "examples.tsv", *pool, "-o", "m")
    files = [calls / f"{part}.jsonl.gz" for part in parts]
    rows, known = run("predict", "-m", "m", *files).rows, load("m").labels
    kept = "".join(json.dumps(row) + "\n" for row in rows if row["label"] in known)
    metrics = run("evaluate", "--to", "tsv", stdin=kept).metrics
    assert metrics["accuracy"] >= 0.785 and metrics["calibration_error"] <= calibration_error


def test_hypotheses_and_the_prompt():
    options = "--alternatives", "alternatives", "--context-column", "prompt"
    metrics = scores(
        corpus("dstc2-nbest"), *options, train="train.jsonl.gz", tests=["test.jsonl.gz"]
    )
    assert metrics["accuracy"] >= 0.814 and metrics["calibration_error"] <= 0.05


def test_banking77_as_published():
    folder = corpus("banking77")
    published = scores(folder, train="original-train.csv", tests=["original-test.csv"])
    assert published["rows"] == 3080
    assert published["accuracy"] == pytest.approx(scores(folder)["accuracy"], abs=0.003)
    for row in run("predict", "-m", "m", stdin="qzxv wkjp\nmy qzxv\n").rows:
        assert row["decision"] == "reject"


def test_out_of_scope_calls_get_less_confidence():
    metrics = scores(
        corpus("clinc150"), tests=["test.tsv", "oos-test.tsv"], questions=["--out-of-scope", "oos"]
    )
    assert metrics["auroc"] >= 0.955


@pytest.mark.parametrize(
    ("algorithm", "accuracy"),
    [
        ("naive-bayes", 0.885),
        ("bag-match", 0.89),
        ("maxent", 0.912),
        ("winnow", 0.9),
        ("c45", 0.885),
        ("adaboost", 0.89),
    ],
)
def test_the_first_papers_algorithms(algorithm, accuracy):
    assert scores(corpus("multidogo"), "-a", algorithm, "--no-calibrate")["accuracy"] >= accuracy
