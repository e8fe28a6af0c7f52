"""The default's fit, against dense arithmetic and on problems with a known answer."""

from dataclasses import replace

import numpy as np
import pytest
from harness import CALLS, TEST, texts_and_labels
from problems import accuracy, fit, probabilities, text_examples
from scipy.special import softmax

from callclass.classifiers import subword
from callclass.data.calls import Calls
from callclass.features.subwords import SubwordView

TEXTS = ["no picture", "my picture is gone", "pay my bill", "billing", "dead remote", "remote"]
LABELS = [0, 0, 1, 1, 2, 2]


def test_the_fit_is_adagrad_on_a_softmax_with_a_margin(monkeypatch):
    """Six rows make one batch, and so few rows get no dropout."""
    monkeypatch.setattr(subword, "rounded", np.asarray)
    examples, _ = text_examples(TEXTS, LABELS, weights=[1, 0.5, 1, 1, 0.25, 1])
    rows = examples.features[SubwordView]
    inputs = [rows.phrases.toarray(), (rows.words @ rows.view.spellings).toarray(), np.ones((6, 1))]
    shares = 1, 1, subword.BIAS_RATE_SHARE
    tables = [np.zeros((x.shape[1], 3)) for x in inputs]
    squares = [np.full(x.shape[1], subword.FIRST_SQUARES[0]) for x in inputs]
    truth, passes = np.eye(3)[LABELS], 12

    def scores():
        return sum(x @ table for x, table in zip(inputs, tables, strict=True))

    for step in range(passes):
        rate = subword.RATE[0] * (1 - (1 - subword.LAST_RATE_SHARE) * step / passes)
        beliefs = softmax(scores() - subword.MARGIN[0] * truth, axis=1)
        slopes = (beliefs - truth) * examples.weights[:, None]
        for x, table, sums, share in zip(inputs, tables, squares, shares, strict=True):
            gradient = x.T @ slopes
            sums += np.square(gradient).sum(axis=1)
            table -= rate * share * gradient / np.sqrt(sums)[:, None]
    expected = scores() * np.sqrt(subword.MARGIN[1] / subword.MARGIN[0])
    found = fit("subword", examples, passes=passes).scores(examples.features)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_letters_score_a_word_that_training_never_saw():
    examples, featuriser = text_examples(TEXTS, LABELS)
    strangers = featuriser.transform(Calls(["pictures", "bills", "remotte"]))
    assert not strangers.known.any()
    assert fit("subword", examples).scores(strangers).argmax(axis=1).tolist() == [0, 1, 2]


def test_pairs_tell_the_same_words_apart():
    examples, _ = text_examples(["tv not internet", "internet not tv"], [0, 1])
    assert accuracy(fit("subword", examples), examples) == 1


def test_a_class_with_no_row_gets_no_probability():
    examples, _ = text_examples(TEXTS, LABELS)
    model = fit("subword", replace(examples, class_count=4))
    assert probabilities(model, examples.features)[:, 3].max() < 1e-6


def test_only_the_ratios_of_weights_matter():
    examples, _ = text_examples(TEXTS, LABELS, weights=[1, 2, 3, 1, 40, 1])
    usual, scaled = (fit("subword", examples.reweighted(examples.weights * n)) for n in (1, 1024))
    np.testing.assert_array_equal(usual.scores(examples.features), scaled.scores(examples.features))


def test_the_seed_fixes_the_order_and_hardly_moves_the_accuracy():
    (texts, labels), (new_texts, new_labels) = map(texts_and_labels, (CALLS, TEST))
    names, numbers = np.unique(labels, return_inverse=True)
    examples, featuriser = text_examples(texts, numbers)
    new = featuriser.transform(Calls(new_texts))
    first, again, other = (fit("subword", examples, seed).scores(new) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    for scores in first, other:
        assert np.mean(names[scores.argmax(axis=1)] == new_labels) == pytest.approx(0.91, abs=0.02)
