"""What every algorithm promises. `blend` has the stand-in encoder."""

import json
import os
import random
from pathlib import Path

import pytest
from harness import (
    CALLS,
    TEST,
    accuracy_of,
    classifier_of,
    read_rows,
    run,
    table,
    texts_and_labels,
)

import callclass
from callclass.classifiers.registry import ALGORITHMS

pytestmark = pytest.mark.filterwarnings("error")

# Measured on the example data: accuracy, calibration error, and accuracy with 50 terms.
MEASURED = {
    "subword": (0.911, 0.083, 0.379),
    "blend": (0.921, 0.083, 0.816),
    "naive-bayes": (0.837, 0.108, 0.516),
    "bag-match": (0.842, 0.107, 0.521),
    "adaboost": (0.842, 0.105, 0.516),
    "c45": (0.632, 0.080, 0.500),
    "winnow": (0.816, 0.112, 0.511),
    "maxent": (0.784, 0.114, 0.395),
    "nearest": (0.637, 0.189, 0.468),
    "majority": (0.116, 0.011, 0.116),
}
BOOSTED_TWICE = {
    "subword": 0.911,
    "naive-bayes": 0.842,
    "bag-match": 0.847,
    "c45": 0.647,
    "winnow": 0.832,
    "maxent": 0.784,
    "nearest": 0.637,
    "majority": 0.116,
}
SLACK, FEW_ROUNDS = 0.02, 5
TEXTS, LABELS = texts_and_labels(CALLS)
every_learner = pytest.mark.parametrize("algorithm", [n for n in ALGORITHMS if n != "majority"])
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


@pytest.fixture
def defaults(algorithm, encoder):
    """The options that choose the algorithm, and nothing else."""
    return {"algorithm": algorithm, **({"encoder": encoder} if algorithm == "blend" else {})}


@pytest.fixture
def choice(algorithm, defaults):
    """Likewise for tests with no floor on accuracy, which a few rounds of boosting serve."""
    return defaults | ({"parameters": {"rounds": FEW_ROUNDS}} if algorithm == "adaboost" else {})


@pytest.fixture
def flags(algorithm, defaults):
    rounds = ["-p", f"rounds={FEW_ROUNDS}"] if algorithm == "adaboost" else []
    return [*(f"--{name}={value}" for name, value in defaults.items()), *rounds]


MODELS = {}


def model_with(options):
    if (key := repr(options)) not in MODELS:
        MODELS[key] = callclass.train(TEXTS, LABELS, **options)
    return MODELS[key]


@pytest.fixture
def trained(defaults):
    model_with(defaults).save("trained")
    return Path("trained")


@every_algorithm
def test_it_learns_and_its_confidence_is_honest(algorithm, trained):
    accuracy, calibration_error, _ = MEASURED[algorithm]
    metrics = run("evaluate", stdin=run("predict", "-m", trained, TEST).data).metrics
    assert metrics["accuracy"] >= accuracy - SLACK
    assert metrics["calibration_error"] <= min(0.2, calibration_error + 2 * SLACK)


@every_algorithm
def test_training_is_silent_and_repeatable(flags, choice):
    model_with(choice).save("m")
    changed = {
        **os.environ,
        "PYTHONHASHSEED": "7",
        "OPENBLAS_NUM_THREADS": "3",
        "OMP_NUM_THREADS": "3",
    }
    done = run("train", *flags, CALLS, env=changed)
    assert done.err == "" and done.data == Path("m").read_bytes()


@every_algorithm
def test_a_row_depends_on_itself_alone_and_never_on_its_label(trained):
    rows = read_rows(TEST)
    options = "predict", "-m", trained, "--top", 2, "--explain"
    expected = {row["text"]: {**row, "label": ""} for row in run(*options, TEST).rows}
    some = random.Random(0).sample(rows, 37)
    again = run(*options, stdin=table("label text", [("", row["text"]) for row in some])).rows
    assert again == [expected[row["text"]] for row in some]


@every_algorithm
def test_the_ranking_is_ordered_and_adds_up(trained):
    plain = run("predict", "-m", trained, TEST).rows
    for alone, row in zip(plain, run("predict", "-m", trained, "--top", 3, TEST).rows, strict=True):
        assert alone.items() <= row.items()
        assert len({row[f"predicted{suffix}"] for suffix in ("", "_2", "_3")}) == 3
        confidences = [float(row[f"confidence{suffix}"]) for suffix in ("", "_2", "_3")]
        assert confidences == sorted(confidences, reverse=True) and sum(confidences) <= 1.0002


@every_algorithm
def test_odd_texts_get_sane_answers(trained):
    texts = ["", "???", "qzxv wkjp", "bill " * 50_000, "x" * 1_000_000, "\ud83d"]
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    done = run("predict", "-m", trained, "--explain", stdin=lines)
    assert done.err == "" and all(0 <= value <= 1 for value in done.column("confidence"))
    assert "accept" not in done.column("decision")[:3]
    assert max(done.column("confidence")[:3]) < 0.5


@every_learner
def test_sorted_rows_cost_no_accuracy(choice):
    labels, texts = zip(*sorted(zip(LABELS, TEXTS, strict=True)), strict=True)
    model = callclass.train(texts, labels, calibrate=False, **choice)
    assert accuracy_of(model) > accuracy_of(model_with(choice)) - 0.05  # it acts as a new seed


@every_algorithm
def test_weights_decide_a_disputed_text(choice):
    texts, weights = [*["my box"] * 5, "unused"], [50, *[0.5] * 4, 0]
    for heavy, light in ("a", "b"), ("b", "a"):
        model = callclass.train(texts, [heavy, *[light] * 5], weights=weights, **choice)
        assert model.predict("my box").predicted == heavy


@every_algorithm
def test_one_row_a_class_trains(algorithm, flags):
    labels, texts = ["zeta", "10", "2"], ["no picture", "pay my bill", "dead remote"]
    Path("tiny.tsv").write_text(table("label text", zip(labels, texts, strict=True)))
    assert "cannot be checked" in run("train", *flags, "tiny.tsv", "-o", "m").err
    done = run("predict", "-m", "m", "--top", 4, "--explain", "tiny.tsv")
    # A tree needs two calls on each side of a test.
    assert done.column("predicted") == labels or algorithm in ("majority", "c45")
    assert set(done.column("predicted_4")) == {""}


STAGE_OPTIONS = "--stopwords", "function", "--ngrams", 2


@pytest.fixture(scope="module")
def stages():
    """Training rows, raw and after both stages, and the test rows after the stages."""
    rows = table("label text", zip(LABELS[::4], TEXTS[::4], strict=True))
    tokens = run("preprocess", "--stopwords", "function", stdin=rows).data
    return rows, run("featurize", stdin=tokens).data, run("featurize", *STAGE_OPTIONS, TEST).data


@every_algorithm
def test_chained_stages_predict_like_the_direct_command(flags, stages):
    def predicted(model, rows):
        return run("predict", "-m", model, stdin=rows).column("predicted")

    rows, staged_rows, staged_test = stages
    run("train", *flags, "--no-calibrate", *STAGE_OPTIONS, "-o", "direct", stdin=rows)
    run("train", *flags, "--no-calibrate", "-o", "chained", stdin=staged_rows)
    direct = predicted("direct", TEST.read_bytes())
    assert predicted("direct", staged_test) == direct
    assert predicted("chained", TEST.read_bytes()) == direct


@every_learner
def test_calibration_does_not_change_the_classifier(choice):
    model_with(choice).save("calibrated")
    callclass.train(TEXTS, LABELS, calibrate=False, **choice).save("m")
    assert classifier_of("m") == classifier_of("calibrated") != {}


def test_the_fits_for_calibration_do_not_repeat_a_note():
    done = run("train", "-a", "maxent", "-p", "iterations=2", CALLS, "-o", "m")
    assert done.err.count("still improving") == 1


@every_learner
def test_selection_keeps_that_many_terms(algorithm, defaults):
    callclass.train(TEXTS, LABELS, select="chi2", top=50, calibrate=False, **defaults).save("m")
    assert run("inspect", "m").metrics["terms"] == 50
    assert accuracy_of(callclass.load("m")) >= MEASURED[algorithm][2] - SLACK


@every_learner
def test_inspect_and_explain_name_the_telling_word(algorithm, trained):
    assert run("inspect", trained).metrics["algorithm"] == algorithm
    terms = run("inspect", "--table", "terms", "--top", 30, trained).rows
    assert any("remote" in row["term"] for row in terms if row["label"] == "remote_not_working")
    (row,) = run("predict", "-m", trained, "--explain", stdin="so the remote\n").rows
    assert row["evidence"].startswith("remote:")


@pytest.mark.parametrize("base", sorted(ALGORITHMS.keys() - {"adaboost", "blend"}))
def test_any_algorithm_without_an_encoder_can_be_boosted(base):
    boosting = {"algorithm": "adaboost", "parameters": {"base": base, "rounds": 2}}
    callclass.train(TEXTS, LABELS, calibrate=False, **boosting).save("m")
    assert accuracy_of(callclass.load("m")) >= BOOSTED_TWICE[base] - SLACK
