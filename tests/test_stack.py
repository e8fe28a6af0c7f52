"""Features work where they cross, for every kind of model."""

import random
from pathlib import Path

import numpy as np
import pytest
from harness import SEEDS, jsonl, refusal, run, table
from model_kinds import (
    GOLD,
    KINDS,
    LABELS,
    LIVE,
    LONG,
    MAP,
    TEXTS,
    answers,
    call,
    heard,
    live_rows,
    model_file,
    training_rows,
)

import callclass


@pytest.mark.parametrize("kind", KINDS)
def test_a_rows_answer_is_the_same_alone_and_among_any_neighbours(kind, encoder):
    Path("m").write_bytes(model_file(kind, encoder))
    Path("map").write_text(table("from to", MAP.items()))
    rng, model = random.Random(kind), callclass.load("m")
    rows = live_rows(rng)
    for keywords in {}, {"label_map": MAP}, {"all_reasons": True}:
        for row, among in zip(rows, model.predict_all(rows, **keywords), strict=True):
            alone = model.predict(row, **keywords)
            assert alone.confidence == pytest.approx(
                among.confidence, abs=0.001 * (kind == "encoder")
            )
            assert (alone.predicted, *alone[4:6]) == (among.predicted, *among[4:6])
    if kind == "encoder":  # its sums round by a row's place, which could reorder the evidence
        return
    options = "--explain", "--label-map", "map", *["--top", 3] * ("lists" not in kind)
    together = answers(rows, *options)
    order = rng.sample(range(len(rows)), len(rows))
    for some in order[:1], order[1:4], order[4:]:
        assert answers([rows[row] for row in some], *options) == [together[row] for row in some]


def test_one_long_text_leaves_a_list_models_other_answers_alone(encoder):
    Path("m").write_bytes(model_file("lists", encoder))
    rows = [{"text": text} for text in LIVE]
    found = answers([*rows, {"text": LONG}])[:-1]
    assert found == answers(rows) and all(row["predicted"] for row in found)


def test_one_long_row_leaves_calibrate_the_other_rows_hypotheses():
    def rows(start, end):
        """The best hypothesis says nothing, so the others decide."""
        pairs = random.Random(0).sample(list(zip(TEXTS, LABELS, strict=True)), len(TEXTS))
        return [
            {"label": label, "nbest": ["uh", text], "text": "uh"}
            for text, label in pairs[start:end]
        ]

    run("train", "--alternatives", "nbest", "-o", "trained", stdin=jsonl(rows(0, 400)))
    confidences = []
    for more in [], [{"label": LABELS[0], "text": LONG}]:
        run("calibrate", "-m", "trained", "-o", "m", stdin=jsonl(rows(400, 650) + more))
        confidences.append([row["confidence"] for row in answers(rows(650, None))])
    assert np.abs(np.subtract(*confidences)).mean() < 0.01 and np.mean(confidences) > 0.6


def test_one_whole_call_among_utterances_changes_next_to_nothing():
    rng = random.Random(0)
    calls = [call(rng, text) for text in LIVE]
    models = (
        callclass.train(TEXTS, LABELS),
        callclass.train([*TEXTS, call(rng, TEXTS[0])], [*LABELS, LABELS[0]]),
    )
    without, with_it = (
        np.mean([a.predicted == gold for a, gold in zip(m.predict_all(calls), GOLD, strict=True)])
        for m in models
    )
    assert with_it > without - 0.02 > 0.8


def test_compare_takes_the_algorithms_that_can_learn_lists():
    rows = jsonl(training_rows("lists"))
    assert run("compare", "--folds", 2, stdin=rows).column("algorithm") == ["subword"]
    assert "one label a call" in refusal("compare", "-a", "naive-bayes", stdin=rows)


def test_calibrate_assures_the_precision_that_evaluate_scores(model):
    rows = [
        {"text": text, "label": [gold, "other"] if place % 2 else [gold]}
        for place, (text, gold) in enumerate(zip(LIVE, GOLD, strict=True))
    ]
    run("calibrate", "-m", model, "--target-precision", 0.9, "-o", "m", stdin=jsonl(rows))
    predictions = run("predict", "-m", "m", stdin=jsonl(rows)).data
    metrics = run("evaluate", "--target-precision", 0.9, stdin=predictions).metrics
    assert metrics["threshold"] == run("inspect", "m").metrics["threshold"]
    assert metrics["accepted_precision"] >= 0.9 and metrics["accepted_share"] > 0.7


def test_one_label_is_right_among_the_gold_ones_but_a_list_must_match():
    rows = [('["a", "b"]', "a", '["a"]'), ('["a"]', "a", '["a"]'), ("[]", "a", '["b"]')]
    done = run("evaluate", "--against", "lists", stdin=table("label predicted lists", rows))
    assert (done.metrics["accuracy"], done.metrics["against_accuracy"]) == (0.6667, 0.3333)


def test_a_sheet_trains_with_a_pool_that_alone_has_the_context():
    rng = random.Random(0)
    Path("pool").write_text(jsonl(heard(rng, text) for text in TEXTS))
    run("discover", "pool", "-o", "sheet.csv")
    options = "--unlabelled", "pool", "-o", "m"
    run("train", "sheet.csv", *options, "--context-column", "prompt")
    assert run("inspect", "m").metrics["context_column"] == "prompt"
    misnamed = run("train", SEEDS, *options, "--context-column", "promt", status=1)
    assert "check --context-column" in misnamed.err


@pytest.mark.parametrize(
    "labels", [[0, 1], np.array([7, -1]), [2.0, 0.5], [False, True], ["0", "1"], [[3, 4], [5]]]
)
def test_labels_come_back_as_they_were_given(labels):
    model = callclass.train(["pay my bill", "no picture"], labels)
    model.save("m")
    for answer in model.predict("no picture"), callclass.load("m").predict("no picture"):
        expected = np.array(labels[1]).tolist()
        assert answer.predicted == expected and type(answer.predicted) is type(expected)


def test_a_label_map_may_give_numbered_labels_names():
    model = callclass.train(["pay my bill", "no picture", "no sound"], [0, 1, 2])
    assert model.labels == [0, 1, 2]
    assert model.predict("no picture", label_map={1: 9}).predicted == 9
    assert model.predict("no picture", label_map={1: "tv"}).predicted == "tv"
