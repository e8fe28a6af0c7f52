"""What every algorithm promises, through the command line."""

import json
import os
import random
from pathlib import Path

import pytest
from harness import CALLS, TEST, classifier_of, read_rows, run, shell, table

from callclass.classifiers.registry import ALGORITHMS

LEARNERS = [name for name in ALGORITHMS if name != "majority"]
every_learner = pytest.mark.parametrize("algorithm", LEARNERS, scope="module")
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS, scope="module")


@pytest.fixture(scope="module")
def trained(algorithm, tmp_path_factory):
    path = tmp_path_factory.mktemp(algorithm) / "model"
    assert run("train", "-a", algorithm, CALLS, "-o", path).err == ""
    return path


def scores(model, test=TEST):
    return run("evaluate", stdin=run("predict", "-m", model, test).data).metrics


@every_algorithm
def test_it_learns_and_its_confidence_is_honest(algorithm, trained):
    metrics = scores(trained)
    assert metrics["accuracy"] > (0.1 if algorithm == "majority" else 0.5)
    assert metrics["calibration_error"] < 0.2


@every_algorithm
def test_training_is_repeatable(algorithm, trained):
    changed = {
        **os.environ,
        "PYTHONHASHSEED": "7",
        "OPENBLAS_NUM_THREADS": "3",
        "OMP_NUM_THREADS": "3",
    }
    assert run("train", "-a", algorithm, CALLS, env=changed).data == trained.read_bytes()


@every_algorithm
def test_a_row_depends_on_itself_alone_and_never_on_its_label(algorithm, trained):
    rows = read_rows(TEST)
    options = "predict", "-m", trained, "--top", 2, "--explain"
    expected = {row["text"]: {**row, "label": ""} for row in run(*options, TEST).rows}
    some = random.Random(0).sample(rows, 37)
    again = run(*options, stdin=table("label text", [("", row["text"]) for row in some])).rows
    assert again == [expected[row["text"]] for row in some]


@every_algorithm
def test_the_ranking_is_ordered_and_adds_up(algorithm, trained):
    plain = run("predict", "-m", trained, TEST).rows
    for alone, row in zip(plain, run("predict", "-m", trained, "--top", 3, TEST).rows, strict=True):
        assert alone.items() <= row.items()
        assert len({row[f"predicted{suffix}"] for suffix in ("", "_2", "_3")}) == 3
        confidences = [float(row[f"confidence{suffix}"]) for suffix in ("", "_2", "_3")]
        assert confidences == sorted(confidences, reverse=True) and sum(confidences) <= 1.0002


@every_algorithm
def test_odd_texts_get_sane_answers(algorithm, trained):
    texts = ["", "???", "qzxv wkjp", "bill " * 50_000, "x" * 1_000_000, "\ud83d"]
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    done = run("predict", "-m", trained, "--explain", stdin=lines)
    assert done.err == "" and all(0 <= value <= 1 for value in done.column("confidence"))
    assert "accept" not in done.column("decision")[:3]
    assert max(done.column("confidence")[:3]) < 0.5


@every_learner
def test_sorted_rows_cost_no_accuracy(algorithm, trained):
    rows = sorted((row["label"], row["text"]) for row in read_rows(CALLS))
    run("train", "-a", algorithm, "-o", "m", stdin=table("label text", rows))
    assert scores("m")["accuracy"] > scores(trained)["accuracy"] - 0.05


@every_algorithm
def test_weights_decide_a_disputed_text(algorithm):
    for heavy, light in ("a", "b"), ("b", "a"):
        rows = [(heavy, "my box", 50), *[(light, "my box", 0.5)] * 4, (light, "unused", 0)]
        run(
            "train",
            "-a",
            algorithm,
            "--weight-column",
            "n",
            "-o",
            "m",
            stdin=table("label text n", rows),
        )
        assert run("predict", "-m", "m", stdin="my box\n").column("predicted") == [heavy]


@every_algorithm
@pytest.mark.parametrize("labels", [["zeta", "10", "2"], ["only"]])
def test_one_row_a_class_trains(algorithm, labels):
    texts = ["no picture", "pay my bill", "dead remote"][: len(labels)]
    Path("tiny.tsv").write_text(table("label text", zip(labels, texts, strict=True)))
    assert run("train", "-a", algorithm, "tiny.tsv", "-o", "m").err == ""
    done = run("predict", "-m", "m", "--top", 4, "--explain", "tiny.tsv")
    # A tree needs two calls on each side of a test.
    assert done.column("predicted") == labels or algorithm in ("majority", "c45")
    assert set(done.column("predicted_4")) == {""}


@every_algorithm
def test_chained_stages_predict_like_the_direct_command(algorithm):
    options = "--stopwords function --ngrams 2"
    shell(f"""callclass train -a {algorithm} {options} '{CALLS}' -o direct
        callclass preprocess --stopwords function '{CALLS}' | callclass featurize |
        callclass train -a {algorithm} -o chained""")
    direct, chained = (run("predict", "-m", name, TEST).rows for name in ("direct", "chained"))
    staged = shell(f"callclass featurize {options} '{TEST}' | callclass predict -m direct").rows
    assert [row["predicted"] for row in staged] == [row["predicted"] for row in direct]
    assert [row["predicted"] for row in chained] == [row["predicted"] for row in direct]


@every_learner
def test_calibration_does_not_change_the_classifier(algorithm, trained):
    run("train", "-a", algorithm, "--no-calibrate", CALLS, "-o", "m")
    assert classifier_of("m") == classifier_of(trained) != {}


def test_the_fits_for_calibration_do_not_repeat_a_note():
    done = run("train", "-a", "maxent", "-p", "iterations=2", CALLS, "-o", "m")
    assert done.err.count("still improving") == 1


@every_learner
def test_selection_keeps_that_many_terms(algorithm):
    run("train", "-a", algorithm, "--select", "chi2", "--top", 50, CALLS, "-o", "m")
    assert run("inspect", "m").metrics["terms"] == 50
    assert scores("m")["accuracy"] > 0.3


@every_learner
def test_inspect_and_explain_name_the_telling_word(algorithm, trained):
    assert run("inspect", trained).metrics["algorithm"] == algorithm
    terms = run("inspect", "--table", "terms", "--top", 30, trained).rows
    assert any("remote" in row["term"] for row in terms if row["label"] == "remote_not_working")
    (row,) = run("predict", "-m", trained, "--explain", stdin="so the remote\n").rows
    assert row["evidence"].startswith("remote:")


@pytest.mark.parametrize("base", sorted(ALGORITHMS.keys() - {"adaboost"}))
def test_any_algorithm_can_be_boosted(base):
    run(
        "train",
        "-a",
        "adaboost",
        "-p",
        f"base={base}",
        "-p",
        "rounds=2",
        "--no-calibrate",
        CALLS,
        "-o",
        "m",
    )
    assert scores("m")["accuracy"] > (0.1 if base == "majority" else 0.45)
