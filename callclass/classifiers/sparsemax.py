"""The default's fit to a small file: the sparsemax loss with a Gaussian prior, solved in the dual.

Sparsemax (Martins and Astudillo 2016) projects scores onto the probability simplex. Its loss is a
smooth multiclass hinge, which is zero once the true class leads by 1. There is one optimum, so
no seed is needed. At it, with a dual variable for each row and class,

    weights = variances * (rows' @ duals), and duals = costs * (targets - sparsemax(scores)).

For lists of labels each class is a binary problem, and sparsemax is a clip to [0, 1].
"""

import math
from functools import cached_property

import numpy as np

from callclass.classifiers.base import Examples
from callclass.core.arrays import Floats, Ints, Sparse
from callclass.core.feedback import track
from callclass.core.frozen import frozen
from callclass.features.columns import membership
from callclass.features.subwords import SubwordView

COST = 2.0  # of a usual row's loss against the prior, where the mean squared row length is 1
CLASS_SIZE_POWER = 0.3  # a row costs less in a large class, which would crowd out the small ones
RECURRENCE_POWER, SPREAD_POWER = 0.45, 0.6
PHRASE_VARIANCE = 2.5  # times that of a word or a run of letters
BIAS_VARIANCE = 0.02  # with a wide prior, a text that fits no class leans clearly to one
SHARPNESS, LIST_SHARPNESS = 22.0, 15.0  # from a lead of 1 to scores on the scale of Adagrad's
LIST_THRESHOLD = 0.35  # where a label is as likely as not; the prior shrinks it from a half
STEPS_PER_ROOT = 4  # of the condition number
_POWER_STEPS, _EIGENVALUE_ROOM = 12, 1.15
_HEAVIEST = 1000  # usual rows. A heavier one would be fitted no closer, and would cost precision
_TINY = 1e-12


@frozen
class _Design:
    """Rows and their features' prior variances. Words are never multiplied out into letters."""

    phrases: Sparse
    words: Sparse
    spellings: Sparse
    phrase_variances: Floats
    spelling_variances: Floats

    def weights(self, duals: Floats) -> tuple[Floats, Floats, Floats]:
        """For the phrases and for the columns of `spellings`, and the bias."""
        phrases, words, spellings = self._transposed
        return phrases @ duals, spellings @ (words @ duals), BIAS_VARIANCE * duals.sum(axis=0)

    def scores(self, of_phrases: Floats, of_spellings: Floats, bias: Floats) -> Floats:
        scores: Floats = self.phrases @ of_phrases + self.words @ (self.spellings @ of_spellings)
        scores += bias
        return scores

    def kernel_times(self, duals: Floats) -> Floats:
        return self.scores(*self.weights(duals))

    def largest_eigenvalue(self) -> float:
        """A little over the kernel's, by power iteration."""
        vector = np.random.default_rng(0).standard_normal((self.words.shape[0], 1), np.float32)
        for _ in range(_POWER_STEPS):
            vector = self.kernel_times(vector)
            length = math.sqrt(np.square(vector).sum())
            vector /= max(length, _TINY)
        return max(1, length * _EIGENVALUE_ROOM)

    @cached_property
    def _transposed(self) -> tuple[Sparse, Sparse, Sparse]:
        phrases = self.phrases.multiply(self.phrase_variances)
        spellings = self.spellings.multiply(self.spelling_variances)
        return phrases.T.tocsr(), self.words.T.tocsr(), spellings.T.tocsr()


def fit_sparsemax(examples: Examples, steps: int = 0) -> tuple[Floats, Floats, Floats]:
    """Weights for the phrases and for the columns of `spellings`, and the bias.

    By accelerated proximal gradient, with enough `steps` to converge unless they are given.
    """
    design, targets, costs = _problem(examples)
    curvature = design.largest_eigenvalue()
    root = math.sqrt(1 + curvature * COST)
    steps, momentum = steps or math.ceil(STEPS_PER_ROOT * root), (root - 1) / (root + 1)
    bounds, rates = costs * targets, 1 / (curvature + 1 / costs)
    duals = ahead = np.zeros_like(targets)
    for _ in track(range(steps), "training", steps):
        moved = bounds - rates * (curvature * ahead + targets - design.kernel_times(ahead))
        slack = _onto_simplex(moved, costs) if examples.members is None else moved.clip(0, costs)
        previous, duals = duals, bounds - slack
        ahead = duals + momentum * (duals - previous)
    sharpness, threshold = (
        (SHARPNESS, 0) if examples.members is None else (LIST_SHARPNESS, LIST_THRESHOLD)
    )
    phrases, spellings, bias = design.weights(sharpness * duals)
    return phrases, spellings, bias - sharpness * threshold


def _problem(examples: Examples) -> tuple[_Design, Floats, Floats]:
    """The distinct rows, each one's shares of the classes, and a column of their costs."""
    rows, members = examples.features[SubwordView], examples.membership()
    phrases, (words, spellings) = rows.phrases.tocsr(), rows.all_words()
    weights = np.maximum(examples.weights / np.median(examples.weights), _TINY)
    evidence = np.minimum(weights, 1)  # a repeat says nothing new of which features recur
    by_class = members.T.multiply(evidence).tocsr()
    sizes = by_class.sum(axis=1)
    of_phrases = _variances(by_class @ phrases.sign(), sizes) * PHRASE_VARIANCE
    of_spellings = _variances(by_class @ words.sign() @ spellings.sign(), sizes)
    squares = phrases.power(2) @ of_phrases + words.power(2) @ (spellings.power(2) @ of_spellings)
    scale = 1 / max(squares.mean(), _TINY)
    variances = ((scale * part).astype(np.float32) for part in (of_phrases, of_spellings))

    # Equal rows with different labels would pull against each other for very many steps.
    firsts, numbers = _distinct_rows(phrases, words)
    merging = membership(numbers, weights, len(firsts)).T
    targets = (merging @ members).toarray() / merging.sum(axis=1)[:, None]
    levelling = np.bincount(examples.labels, evidence)[examples.labels] ** -CLASS_SIZE_POWER
    costs = COST * np.minimum(merging @ levelling / np.median(levelling), _HEAVIEST)
    design = _Design(phrases[firsts], words[firsts], spellings, *variances)
    return design, targets.astype(np.float32), costs.astype(np.float32)[:, None]


def _variances(uses: Sparse, class_sizes: Floats) -> Floats:
    """From classes x features: high for a feature that recurs, and in few classes."""
    rates = uses.multiply(1 / np.maximum(class_sizes, _TINY)[:, None]).tocsr()
    # The effective number of classes that use it: the inverse Simpson index.
    spread = rates.sum(axis=0) ** 2 / np.maximum(rates.power(2).sum(axis=0), _TINY)
    recurrence = np.maximum(uses.sum(axis=0), 1)
    variances: Floats = recurrence**RECURRENCE_POWER / np.maximum(spread, 1) ** SPREAD_POWER
    return variances


def _distinct_rows(*blocks: Sparse) -> tuple[Ints, Ints]:
    """The first row of each kind, and each row's kind. A random projection tells them apart."""
    random = np.random.default_rng(0)
    keys = sum(block @ random.random(block.shape[1]) for block in blocks)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _onto_simplex(points: Floats, totals: Floats) -> Floats:
    """The nearest rows that have no negative entry and add up to the column `totals`."""
    descending = np.sort(points, axis=1)[:, ::-1]
    counts = np.arange(1, points.shape[1] + 1, dtype=np.float32)
    cuts = ((descending.cumsum(axis=1) - totals) / counts).max(axis=1, keepdims=True)
    projected: Floats = np.maximum(points - cuts, 0)
    return projected
