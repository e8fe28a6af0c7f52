"""The default's fit, against dense arithmetic and on problems with a known answer."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest
from harness import CALLS, TEST, texts_and_labels
from problems import accuracy, fit, probabilities, text_examples
from scipy.sparse import csr_array, issparse
from scipy.special import softmax

import callclass
from callclass.classifiers import adagrad, batches, subword
from callclass.classifiers.adagrad_tables import DenseTable, SparseTable
from callclass.data.calls import Calls
from callclass.features.subwords import SubwordView

TEXTS = ["no picture", "my picture is gone", "pay my bill", "billing", "dead remote", "remote"]
LABELS = [0, 0, 1, 1, 2, 2]


@pytest.fixture
def as_large(monkeypatch):
    monkeypatch.setattr(subword, "MOST_SMALL_ROWS", 0)


@pytest.fixture(params=["small", "large"])
def either_fit(request):
    if request.param == "large":
        request.getfixturevalue("as_large")


def test_a_large_fit_is_adagrad_on_a_softmax_with_a_margin(monkeypatch, as_large):
    """Six rows make one batch, and so few rows get no dropout."""
    monkeypatch.setattr(subword, "round_table_in_place", np.asarray)
    examples, _ = text_examples(TEXTS, LABELS, weights=[1, 0.5, 1, 1, 0.25, 1])
    rows = examples.features[SubwordView]
    phrases, words = rows.phrases.tocsr(), rows.words.tocsr() @ rows.view.spellings
    inputs = [phrases.toarray(), words.toarray(), np.ones((6, 1))]
    shares = 1, 1, adagrad.BIAS_RATE_SHARE
    tables = [np.zeros((x.shape[1], 3)) for x in inputs]
    squares = [np.full(x.shape[1], adagrad.FIRST_SQUARES[0]) for x in inputs]
    truth, passes = np.eye(3)[LABELS], 12

    def scores():
        return sum(x @ table for x, table in zip(inputs, tables, strict=True))

    for step in range(passes):
        rate = adagrad.RATE[0] * (1 - (1 - adagrad.LAST_RATE_SHARE[0]) * step / passes)
        beliefs = softmax(scores() - adagrad.MARGIN[0] * truth, axis=1)
        slopes = (beliefs - truth) * examples.weights[:, None]
        for x, table, sums, share in zip(inputs, tables, squares, shares, strict=True):
            gradient = x.T @ slopes
            sums += np.square(gradient).sum(axis=1)
            table -= rate * share * gradient / np.sqrt(sums)[:, None]
    expected = scores() * np.sqrt(adagrad.MARGIN[1] / adagrad.MARGIN[0])
    found = fit("subword", examples, passes=passes).scores(examples.features)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_letters_that_step_once_for_a_group_of_batches_end_near_those_that_step_for_each(
    monkeypatch,
):
    texts, labels = texts_and_labels(CALLS)
    examples, _ = text_examples(texts, np.unique(labels, return_inverse=True)[1])
    monkeypatch.setattr(batches, "BATCH_ROWS", 16)

    def scores(grouped):
        monkeypatch.setattr(batches, "GROUP_BATCHES", grouped)
        phrases, letters, _ = adagrad.fit_adagrad(examples, 8, 0, is_sparse=False)
        rows = examples.features[SubwordView]
        return (rows.phrases @ phrases + rows.words @ (rows.view.spellings @ letters)).ravel()

    each, grouped = scores(1), scores(8)
    assert 0 < np.linalg.norm(grouped - each) < 0.08 * np.linalg.norm(each)


def test_letters_score_a_word_that_training_never_saw(either_fit):
    examples, featuriser = text_examples(TEXTS, LABELS)
    strangers = featuriser.transform(Calls.of(["pictures", "bills", "remotte"]))
    assert not strangers.known.any()
    assert fit("subword", examples).scores(strangers).argmax(axis=1).tolist() == [0, 1, 2]


def test_pairs_tell_the_same_words_apart(either_fit):
    examples, _ = text_examples(["tv not internet", "internet not tv"], [0, 1])
    assert accuracy(fit("subword", examples), examples) == 1


def test_a_class_with_no_row_gets_no_probability(either_fit):
    examples, _ = text_examples(TEXTS, LABELS)
    model = fit("subword", replace(examples, class_count=4))
    assert probabilities(model, examples.features)[:, 3].max() < 1e-6


def test_only_the_ratios_of_weights_matter():
    examples, _ = text_examples(TEXTS, LABELS, weights=[1, 2, 3, 1, 40, 1])
    usual, scaled = (fit("subword", examples.reweighted(examples.weights * n)) for n in (1, 1024))
    np.testing.assert_array_equal(usual.scores(examples.features), scaled.scores(examples.features))


def test_the_seed_fixes_the_order_and_hardly_moves_the_accuracy(as_large):
    (texts, labels), (new_texts, new_labels) = map(texts_and_labels, (CALLS, TEST))
    names, numbers = np.unique(labels, return_inverse=True)
    examples, featuriser = text_examples(texts, numbers)
    new = featuriser.transform(Calls.of(new_texts))
    first, again, other = (fit("subword", examples, seed).scores(new) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    for scores in first, other:
        assert np.mean(names[scores.argmax(axis=1)] == new_labels) == pytest.approx(0.91, abs=0.02)


@pytest.fixture
def example_calls():
    return *texts_and_labels(CALLS), *texts_and_labels(TEST)


def share_right(model, texts, labels):
    return np.mean(
        [p.predicted == label for p, label in zip(model.predict_all(texts), labels, strict=True)]
    )


@pytest.mark.parametrize("as_lists", [False, True])
def test_sparse_weights_are_nearly_as_good_and_survive_saving(as_lists, example_calls, monkeypatch):
    texts, labels, new_texts, new_labels = example_calls
    if as_lists:
        labels, new_labels = [[label] for label in labels] + [[]], [[label] for label in new_labels]
        texts = [*texts, "hello"]
    dense = share_right(callclass.train(texts, labels), new_texts, new_labels)
    monkeypatch.setattr(subword, "MOST_DENSE_CLASSES", 10)
    model = callclass.train(texts, labels)
    assert issparse(model.predictor.scorer.classifier.word_weights)
    assert share_right(model, new_texts, new_labels) > dense - 0.05
    model.save("m")
    asked = [*new_texts, "pictuer zzz", ""]
    assert callclass.load("m").predict_all(asked) == list(map(model.predict, asked))


def test_a_sparse_table_steps_as_a_dense_one_does_where_it_has_weights():
    random = np.random.default_rng(0)
    allowed = random.random((4, 9)) < 0.5
    dense = DenseTable(np.zeros((9, 4), "f"), np.full(9, 2, "f"))
    sparse = SparseTable(csr_array(allowed.astype("f")), np.full(9, 2, "f"))
    for _ in range(5):
        features, gradient = np.sort(random.permutation(9)[:6]), random.random((6, 4), dtype="f")
        for table in dense, sparse:
            table.take(features, np.arange(4))
            table.step(features, gradient.copy(), 0.5)
    expected = dense.finished(3) * allowed.T
    np.testing.assert_allclose(sparse.finished(3).toarray(), expected, rtol=1e-6)
    taken = sparse.take(np.array([2, 7]), np.array([1, 3]))
    np.testing.assert_allclose(3 * taken, expected[np.ix_([2, 7], [1, 3])], rtol=1e-6)


def test_with_sparse_weights_a_common_class_keeps_its_prior(monkeypatch):
    """Every class says "help" as often, for its size, so the largest must win it."""
    monkeypatch.setattr(subword, "MOST_DENSE_CLASSES", 10)
    labels = [0] * 3000 + list(range(1, 301)) * 10
    texts = [f"help {word}" for word in map("".join, product(ascii_lowercase, repeat=3))][:6000]
    model = callclass.train(np.random.default_rng(0).permutation(texts).tolist(), labels)
    assert model.predict("help").predicted == 0


def test_a_thousand_classes_make_a_small_model():
    random = np.random.default_rng(0)
    words = np.array(["".join(random.choice(list(ascii_lowercase), 6)) for _ in range(3050)])

    def rows(each):
        labels = np.arange(1000).repeat(each)
        telling = [random.permutation(3)[:2] + 3 * label + 50 for label in labels]
        return [
            " ".join(words[[*at, *random.integers(0, 50, 4)]]) for at in telling
        ], labels.astype(str).tolist()

    model = callclass.train(*rows(3), calibrate=False)
    model.save("m")
    assert share_right(model, *rows(1)) > 0.98 and Path("m").stat().st_size < 5e6


def test_small_classes_keep_their_weights_when_there_is_no_room_for_all(example_calls, monkeypatch):
    texts, labels, *_ = example_calls
    monkeypatch.setattr(subword, "MOST_DENSE_CLASSES", 10)
    monkeypatch.setattr(adagrad, "MOST_SPARSE", 2000)
    model = callclass.train([*texts, "zebra crossing"], [*labels, "c1"], calibrate=False)
    assert model.predict("zebra crossing").predicted == "c1"
