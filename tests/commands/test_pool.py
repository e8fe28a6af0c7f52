"""A pool of unlabelled calls costs neither confidence nor accuracy."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from harness import CALLS, SEEDS, TEST, corpus, jsonl, read_rows, refusal, run, table

from callclass.learning.guessing import Guesses

ROWS, TESTS = ([(row["label"], row["text"]) for row in read_rows(path)] for path in (CALLS, TEST))
REASONS = sorted({label for label, _ in ROWS})
CHATTER = """well yeah so um okay good morning oh hang second right know sorry dog barking thanks
much dear uh huh think erm gosh anyway basically honestly listen mate look actually hmm like kinda
sure alright folks sir madam indeed guess suppose mean really quite rather whatever"""


@pytest.fixture
def train(tmp_path):
    """Gives the model's path and what training said."""

    def trained(rows, pool=None):
        model, options = tmp_path / ("pooled" if pool else "alone"), ()
        if pool:
            (tmp_path / "pool.tsv").write_text(table("label text", pool), "utf-8")
            options = "--unlabelled", tmp_path / "pool.tsv"
        return model, run("train", *options, "-o", model, stdin=table("label text", rows)).err

    return trained


def metrics(model, rows):
    predicted = run("predict", "-m", model, stdin=table("label text", rows))
    return run("evaluate", stdin=predicted.data).metrics


def examples(reasons, count):
    return [row for reason in reasons for row in [r for r in ROWS if r[0] == reason][:count]]


def spoken(rows, seed=0):
    rng = random.Random(seed)
    return [(label, f"{' '.join(rng.sample(CHATTER.split(), 4))} {text}") for label, text in rows]


def test_a_pool_in_other_wording_keeps_the_confidence(train):
    """The chatter that is drawn moves the gain between none and ten points."""
    common = [reason for reason, _ in Counter(label for label, _ in ROWS).most_common(8)]
    written, gains = examples(common, 8), Counter()
    alone, _ = train(written)
    for seed in range(4):
        pool = spoken([row for row in ROWS if row[0] in common and row not in written], seed)
        tests = spoken([row for row in TESTS if row[0] in common], seed)
        pooled, said = train(written, pool)
        assert "pool" not in said
        gains.update(metrics(pooled, tests))
        gains.subtract(metrics(alone, tests))
    assert gains["accuracy"] / 4 > 0.03
    assert gains["accepted_share"] / 4 > 0.25
    assert gains["calibration_error"] / 4 < 0.02


@pytest.mark.parametrize("count", [2, 6])
def test_a_pool_of_mostly_other_reasons_does_not_get_them_accepted(train, count):
    rows = examples(REASONS[:count], 10)
    others = [row for row in TESTS if row[0] not in REASONS[:count]]
    (alone, _), (pooled, said) = train(rows), train(rows, ROWS)
    before, after = (metrics(model, others)["accepted_share"] for model in (alone, pooled))
    assert after <= before + 0.02
    assert "may have other reasons" in said


@pytest.mark.parametrize("count", [1, 5])
def test_a_pool_is_left_unused_where_wording_does_not_tell_the_label(train, count):
    rng, words = random.Random(0), sorted({word for _, text in ROWS for word in text.split()})
    salad = [(f"c{number % 30}", " ".join(rng.sample(words, 8))) for number in range(900)]
    rows = salad[: 30 * count]
    (alone, _), (pooled, said) = train(rows), train(rows, salad)
    assert "left unused" in said
    assert alone.read_bytes() == pooled.read_bytes()


def test_a_guess_counts_only_as_far_as_it_is_trusted():
    beliefs, unaided = np.array([[0.9, 0.1]] * 3), np.array([[0, 0.4]] * 3)
    soft = Guesses(beliefs, np.array([1, 0.5, 0]), unaided).soft_labels(np.arange(3))
    expected = [[0.9, 0.1, 0], [0.0141, 0.3953, 0.5906], [0, 0.4, 0.6]]
    assert soft == pytest.approx(np.array(expected), abs=1e-4)


def test_spoken_calls_beside_written_examples(train):
    written, turns = (
        [(row["label"], row["text"]) for row in read_rows(corpus("natcs-banking") / name)]
        for name in ("examples.tsv", "turns.tsv")
    )
    (alone, _), (pooled, said) = train(written), train(written, turns)
    known = [row for row in turns if row[0] in dict(written)]
    before, after = metrics(alone, known), metrics(pooled, known)
    assert "unused" not in said and "adds nothing" not in said
    assert after["calibration_error"] <= 0.08
    assert after["accuracy"] >= before["accuracy"]


def test_a_pool_whose_guesses_are_all_certain(train):
    pool = [("", f"my bill is {word}") for word in ("wrong", "high", "late", "due")]
    model, said = train([("a", "bill"), ("b", "remote")], pool)
    assert "no word of the examples of 'b'" in said
    rows = run("predict", "-m", model, stdin="text\nit is late\nremote\n").rows
    assert [row["predicted"] for row in rows] == ["a", "b"]


def test_calls_without_a_single_turn_get_a_message(tmp_path):
    calls = jsonl({"label": label, "turns": []} for label in "aab")
    (tmp_path / "pool.jsonl").write_text(calls, "utf-8")
    assert "every text is empty" in run("train", stdin=calls, status=1).err
    assert run("train", CALLS, "--unlabelled", tmp_path / "pool.jsonl").data


def test_the_pool_alone_may_have_hypotheses():
    Path("pool.jsonl").write_text(jsonl({"text": text, "nbest": [text]} for _, text in ROWS))
    options = SEEDS, "--unlabelled", "pool.jsonl", "-o", "m"
    run("train", *options, "--alternatives", "nbest")
    assert "pool_rows" in run("inspect", "m").out
    assert "check --alternatives" in refusal("train", *options, "--alternatives", "guesses")
