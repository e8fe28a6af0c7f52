"""A linear model's evidence is what scoring each shortened row again would give."""

import random

import pytest
from harness import CALLS, KEPT, texts_and_labels

import callclass
from callclass.data.calls import Calls
from callclass.data.values import as_calls
from callclass.model import explanation
from callclass.model.loading import read_model
from callclass.model.predictor import Query

TEXTS, LABELS = (column[::4] for column in texts_and_labels(CALLS))
HAN = str.maketrans("aeiou", "我的卡不见")
SETTINGS = {
    "default": {},
    "single words": {"ngrams": 1},
    "four words": {"ngrams": 4},
    "stems": {"stem": "porter", "stopwords": "function"},
    "maxent": {"algorithm": "maxent", "context_column": "prompt"},
    "hypotheses": {"alternatives": "nbest", "context_column": "prompt"},
    "no spaces": {},
    "lists": {},
}


def muddled(rng):
    """Few words, so that they and their pairs repeat. Some are new, or share a stem or a column."""
    words = [*rng.choice(TEXTS).split()[:4], "bill", "bills", "remotte", "12345", "54321"]
    return " ".join(rng.choices(rng.sample(words, 3), k=rng.randrange(8)))


def row_of(text, rng, kind):
    if kind == "no spaces":
        return text.translate(HAN)
    nbest = [{"text": text, "score": -1}, {"text": muddled(rng), "score": -3}]
    return {"text": text, "nbest": nbest, "prompt": rng.choice(["hello", "anything else"])}


def assert_the_methods_agree(model, rows):
    scorer, calls = model.predictor.scorer, as_calls(rows, model.parts, "texts")
    labels = model.rank(calls).labels[:, 0].clip(0)
    omissions = explanation._omissions(scorer, calls, labels, explanation._DIFFERENCE)
    expected = omissions.falls_by_rescoring(scorer, labels)
    assert explanation.adds_up(scorer, calls) and expected.max() > 1
    assert omissions.falls_by_difference(scorer, labels) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("kind", SETTINGS)
def test_differences_give_what_rescoring_does(kind):
    rng = random.Random(kind)
    labels = [
        [label, LABELS[0]] if kind == "lists" and len(label) % 2 else label for label in LABELS
    ]
    rows = [row_of(text, rng, kind) for text in TEXTS]
    model = callclass.train(rows, labels, calibrate=False, **SETTINGS[kind])
    live = [row_of(text, rng, kind) for text in [*TEXTS[:40], *(muddled(rng) for _ in range(200))]]
    live += [{"turns": [muddled(rng) for _ in range(count)]} for count in range(6)]
    assert_the_methods_agree(model, live)


@pytest.mark.parametrize("name", ["2-sparse", "2-queues"])
def test_so_do_they_with_sparse_weights_or_a_label_map(name):
    rng = random.Random(0)
    rows = [*TEXTS[:40], *(muddled(rng) for _ in range(100))]
    assert_the_methods_agree(read_model(str(KEPT / f"{name}.model")), rows)


def test_of_many_words_the_telling_one_is_tried():
    padding = " ".join(f"w{number}" for number in range(300))
    for settings in {}, {"binary": True}:
        scorer = callclass.train(TEXTS, LABELS, calibrate=False, **settings).predictor.scorer
        ranking = scorer.rank(Calls.of(["remote"]), Query())
        (found,) = scorer.explain(Calls.of([f"{padding} remote"]), ranking)
        assert found.startswith("remote:")
