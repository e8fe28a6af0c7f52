import math

import numpy as np
import pytest
from problems import examples_of, random_examples, repeated
from scipy.stats import chi2_contingency

from callclass.features.selection import best_terms, term_scores


def arguments(examples):
    return examples.features.counts, examples.labels, examples.weights, examples.class_count


def test_worked_example():
    examples = examples_of([[2], [1], [0], [0]], [0, 1, 0, 1], [3, 1, 1, 5])
    assert term_scores(*arguments(examples), "chi2") == pytest.approx([3.4028], abs=1e-4)
    assert term_scores(*arguments(examples), "tfidf") == pytest.approx([7 * math.log(10 / 4)])


def test_chi_square_equals_scipys():
    examples = random_examples(classes=4)
    calls = repeated(examples)

    def statistic(has_term, in_class):
        table = np.bincount(2 * has_term + in_class, minlength=4).reshape(2, 2)
        return chi2_contingency(table, correction=False).statistic

    columns = calls.features.counts.toarray().T > 0
    table = np.array([[statistic(has, calls.labels == c) for c in range(4)] for has in columns])
    np.testing.assert_allclose(term_scores(*arguments(examples), "chi2"), table.max(axis=1))
    average = np.average(table, axis=1, weights=calls.class_weights())
    np.testing.assert_allclose(term_scores(*arguments(examples), "chi2-avg"), average)


@pytest.mark.parametrize("method", ["chi2", "chi2-avg", "tfidf"])
def test_a_term_in_every_call_or_in_none_scores_zero(method):
    examples = examples_of([[1, 0]] * 3, [0, 1, 0], [0.1, 0.7, 0.2], class_count=3)
    assert term_scores(*arguments(examples), method) == pytest.approx([0, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("top", "kept"), [(1, [2]), (2, [2, 3]), (3, [1, 2, 3]), (9, [0, 1, 2, 3])]
)
def test_ties_go_to_the_commoner_term_and_then_the_first(top, kept):
    examples = examples_of([[1, 1, 0, 0], [1, 0, 1, 1]], [0, 1], [1, 2])
    assert best_terms(*arguments(examples), "chi2", top).tolist() == kept
