import sys
from pathlib import Path

import pytest
from harness import (
    CALLCLASS,
    CALLS,
    TEST,
    a_few_reasons,
    attempt,
    parse_rows,
    read_rows,
    refusal,
    run,
    table,
)


def test_decisions_go_by_the_printed_confidence(model, predictions):
    confidences = sorted(row["confidence"] for row in read_rows(predictions))
    low, high = confidences[20], confidences[90]
    for row in run("predict", "-m", model, "--accept", high, "--reject", low, TEST).rows:
        expected = (
            "accept"
            if row["confidence"] >= high
            else "confirm"
            if row["confidence"] >= low
            else "reject"
        )
        assert row["decision"] == expected and len(row["confidence"]) == 6


def test_either_threshold_can_be_set_alone(model):
    assert "confirm" not in run("predict", "-m", model, "--accept", 0.2, TEST).column("decision")
    assert "confirm" not in run("predict", "-m", model, "--reject", 0.9, TEST).column("decision")
    refusal("predict", "-m", model, "--accept", 0.2, "--reject", 0.9, status=2)
    refusal("predict", "-m", model, "--accept", "nan", status=2)


def test_a_second_prediction_needs_a_prefix(model, predictions):
    assert "--prefix" in refusal("predict", "-m", model, predictions)
    done = run("predict", "-m", model, "--prefix", "b_", predictions)
    assert done.column("b_predicted") == done.column("predicted")


def test_the_output_cannot_be_the_model(model):
    assert "would overwrite" in refusal("predict", "-m", model, "-o", model, TEST, status=2)


def test_balance_lifts_a_small_class():
    rows = table(
        "label text", [("big", "my box")] * 6 + [("big", "other")] * 30 + [("small", "my box")] * 3
    )
    for options, expected in ((), "big"), (("--balance",), "small"):
        run("train", *options, "-o", "m", stdin=rows)
        assert run("predict", "-m", "m", stdin="my box\n").column("predicted") == [expected]


@pytest.mark.parametrize("weight", ["-1", "nan", "1,5", "", "1e400"])
def test_a_bad_weight_is_a_bad_row(weight):
    rows = table("label text n", [("a", "one", 1), ("b", "two", weight)])
    assert "stdin:3: the weight" in refusal("train", "--weight-column", "n", stdin=rows)


@pytest.mark.parametrize("algorithm", ["naive-bayes", "maxent", "c45"])
def test_weights_that_are_shares_act_like_counts(algorithm):
    calls = a_few_reasons()
    rows = table("label text w", [(*row.values(), 2**-10) for row in parse_rows(calls)])
    shares = run("train", "-a", algorithm, "--weight-column", "w", stdin=rows)
    assert shares.data == run("train", "-a", algorithm, stdin=calls).data


@pytest.mark.parametrize("algorithm", ["subword", "naive-bayes", "adaboost"])
def test_extreme_zero_and_absent_weights(algorithm):
    rows = [("a", "my bill", "1e+20"), ("b", "tv dead", "1e-320"), ("c", "gone", 0), ("", "x", "")]
    done = run(
        "train",
        "-a",
        algorithm,
        "--weight-column",
        "w",
        "-o",
        "m",
        stdin=table("label text w", rows),
    )
    assert "left out 'c'" in done.err and "Warning" not in done.err
    assert run("predict", "-m", "m", stdin="bill\n").column("predicted") == ["a"]


@pytest.mark.parametrize("options", ["train --unlabelled -", "stats --against -", "predict -m -"])
def test_stdin_is_not_read_twice(options):
    assert "cannot both use stdin" in refusal(*options.split(), stdin=CALLS.read_text(), status=2)


def test_a_pool_whose_new_texts_are_foreign_adds_nothing():
    Path("pool").write_text("my bill\nhello there\n")
    assert (
        "adds nothing"
        in run("train", "--unlabelled", "pool", stdin="label\ttext\na\tmy bill\nb\ttv\n").err
    )


def test_a_class_of_one_row_among_many_is_learnt():
    run("train", "-o", "m", stdin=CALLS.read_text() + "lawsuit\tmy lawyer will sue\n")
    assert run("predict", "-m", "m", stdin="my lawyer will sue\n").column("predicted") == [
        "lawsuit"
    ]


@pytest.mark.parametrize(
    "options",
    ["-a nope", "-p nope=1", "-p passes", "-p passes=x", "--top 5", "-a maxent -p solver=magic"],
)
def test_bad_settings_are_bad_usage(options):
    refusal("train", CALLS, *options.split(), status=2)


def test_texts_that_are_all_empty_are_refused():
    assert "every text is empty" in refusal("train", stdin="label\ttext\na\t\nb\t \n")


def test_a_class_with_no_word_left_is_named():
    rows = table("label text", [("vague", "it is"), ("bill", "my bill")])
    assert "'vague'" in run("train", "-a", "nearest", "--stopwords", "spoken", stdin=rows).err


def test_letters_carry_a_misspelt_word(model):
    assert run("predict", "-m", model, stdin="the remotte\n").column("predicted") == [
        "remote_not_working"
    ]


def test_explain_finds_the_telling_word_in_a_long_text(model):
    padding = " ".join(f"w{n}" for n in range(30))
    (row,) = run(
        "predict", "-m", model, "--explain", stdin=f"{padding} remote remote remote {padding}\n"
    ).rows
    assert row["evidence"].startswith("remote:")


def test_the_default_path_imports_nothing_slow(model):
    for arguments in ("train", TEST, "-o", "m"), ("predict", "-m", model, TEST):
        imports = attempt([sys.executable, "-X", "importtime", CALLCLASS, *map(str, arguments)]).err
        assert "numpy" in imports and Path("m").exists()
        for slow in "nltk", "scipy.optimize", "simplemma", "sklearn", "matplotlib", "onnxruntime":
            assert slow not in imports
