"""Multinomial naive Bayes with additive smoothing and an unsmoothed prior."""

from typing import Self

import numpy as np
from scipy.sparse import csr_array

from callclass.arrays import Floats, Sparse
from callclass.classifiers.base import Examples
from callclass.classifiers.linear import Linear
from callclass.classifiers.registry import Settings

# The log prior of a class with no training row: finite, and too low to win.
ABSENT = -1e9


def class_term_counts(examples: Examples) -> Sparse:
    """The weighted count of each term in each class: classes x terms."""
    membership = csr_array(
        (examples.weights, (examples.labels, np.arange(len(examples)))),
        shape=(examples.class_count, len(examples)),
    )
    return membership @ examples.features.terms


def log_prior(class_weights: Floats) -> Floats:
    prior = np.full(len(class_weights), ABSENT)
    np.log(class_weights / class_weights.sum(), out=prior, where=class_weights > 0)
    return prior.astype(np.float32)


class NaiveBayes(Linear):
    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        counts = class_term_counts(examples).T.toarray(order="C") + settings.number("smoothing")
        counts /= counts.sum(axis=0)
        return cls(np.log(counts).astype(np.float32), log_prior(examples.class_weights()))
