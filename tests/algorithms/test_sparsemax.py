"""The default's fit to a small file, against its primal problem and hand-worked values."""

from dataclasses import replace

import numpy as np
import pytest
from harness import CALLS, texts_and_labels
from problems import fit, text_examples
from scipy.optimize import brentq, minimize
from scipy.sparse import csr_array

from callclass.classifiers import sparsemax, subword

TEXTS = ["no picture", "my picture is gone", "pay my bill", "billing", "dead remote", "my remote"]
LABELS = [0, 0, 1, 1, 2, 2]


def by_root_finding(scores):
    cut = brentq(lambda cut: np.maximum(scores - cut, 0).sum() - 1, scores.min() - 2, scores.max())
    return np.maximum(scores - cut, 0)


@pytest.mark.parametrize("as_lists", [False, True])
def test_the_fit_is_the_optimum_of_the_primal_problem(as_lists):
    examples, _ = text_examples(TEXTS, LABELS, weights=[1, 0.5, 1, 3, 0.25, 1])
    if as_lists:
        examples = replace(examples, members=csr_array(np.float32([[1, 0], [1, 1], [0, 0]])))
    design, targets, costs = sparsemax._problem(examples)
    inputs = np.hstack(
        [
            design.phrases.toarray() * np.sqrt(design.phrase_variances, dtype=float),
            (design.words @ design.spellings).toarray() * np.sqrt(design.spelling_variances),
        ]
    )
    inputs = np.column_stack([inputs, np.full(6, np.sqrt(sparsemax.BIAS_VARIANCE))])

    def loss(flat):
        weights = flat.reshape(-1, targets.shape[1])
        scores = inputs @ weights
        shares = scores.clip(0, 1) if as_lists else np.array(list(map(by_root_finding, scores)))
        losses = costs * ((shares - targets) * scores - shares**2 / 2)
        gradient = inputs.T @ (costs * (shares - targets)) + weights
        return losses.sum() + flat @ flat / 2, gradient.ravel()

    best = minimize(loss, np.zeros(inputs.shape[1] * targets.shape[1]), jac=True, method="CG").x
    expected = inputs @ best.reshape(-1, targets.shape[1])
    found = design.scores(*sparsemax.fit_sparsemax(examples))
    if as_lists:
        found = found / sparsemax.LIST_SHARPNESS + sparsemax.LIST_THRESHOLD
    np.testing.assert_allclose(
        found / (1 if as_lists else sparsemax.SHARPNESS), expected, atol=0.01
    )


def test_neither_the_seed_nor_the_order_of_the_rows_matters(monkeypatch):
    monkeypatch.setattr(subword, "round_table_in_place", np.asarray)
    texts, labels = texts_and_labels(CALLS)
    examples, _ = text_examples(texts, np.unique(labels, return_inverse=True)[1])
    order = np.random.default_rng(0).permutation(len(examples))
    mixed = replace(examples, features=examples.features.take(order), labels=examples.labels[order])
    first, reseeded, reordered = (
        fit("subword", rows, seed).scores(examples.features)
        for rows, seed in [(examples, 1), (examples, 2), (mixed, 1)]
    )
    assert np.array_equal(first, reseeded)
    np.testing.assert_allclose(first, reordered, atol=1e-3)


@pytest.mark.parametrize("weights", [(3, 2), (1100, 1000), (1e9, 9e8)])
def test_a_text_with_two_labels_gets_the_heavier_even_in_a_large_class(weights):
    more = [f"picture {word}" for word in ["bad", "dark", "odd", "fuzzy", "green", "small"]]
    examples, _ = text_examples(
        ["help", "Help", *TEXTS, *more], [0, 1, *LABELS, *[0] * 6], [*weights, *[1] * 12]
    )
    assert fit("subword", examples).scores(examples.features)[0].argmax() == 0


def test_a_feature_that_recurs_in_one_class_gets_the_widest_prior():
    """Used once; four times in one class; and by half the rows of each class."""
    uses = csr_array(np.array([[1.0, 4, 3], [0, 0, 1]]))
    recurring = 4**sparsemax.RECURRENCE_POWER
    expected = [1, recurring, recurring / 2**sparsemax.SPREAD_POWER]
    np.testing.assert_allclose(sparsemax._variances(uses, np.array([6.0, 2])), expected)


@pytest.mark.parametrize(("share", "is_small"), [(1, True), (5 / 6, False)])
def test_a_trial_is_fitted_as_all_the_rows_would_be(share, is_small, monkeypatch):
    monkeypatch.setattr(subword, "MOST_SMALL_ROWS", 6)
    examples = replace(text_examples(TEXTS * 3, LABELS * 3)[0], share=3 * share)
    first, second = (fit("subword", examples, seed).scores(examples.features) for seed in (1, 2))
    assert np.array_equal(first, second) == is_small
