"""Maximum entropy with a Gaussian prior, by L-BFGS or by generalised iterative scaling."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from callclass.classifiers import lbfgs
from callclass.classifiers.base import Examples
from callclass.classifiers.linear import Linear
from callclass.classifiers.parameters import Settings
from callclass.core import feedback
from callclass.core.arrays import Floats, Sparse, row_blocks
from callclass.core.softmax import softmax_in_place, softmax_loss_in_place
from callclass.features.columns import class_sums, equal_rows, with_ones

# Progress is judged over several steps, because one short step says little.
WINDOW = 5


class MaxEnt(Linear):
    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        terms = with_ones(examples.features.counts)
        basis = _merging_basis(terms)
        loss = PenalisedLoss(terms @ basis, examples, settings.number("variance"))
        point = np.zeros(loss.shape, dtype=np.float32)
        solver = lbfgs.descend if settings.choice("solver") == "lbfgs" else scale_iteratively
        weights = basis @ _converge(solver(loss, point), settings)
        return cls(weights[:-1], weights[-1])


class PenalisedLoss:
    """The summed cross-entropy of `terms @ point`, plus |point|^2 / (2 variance)."""

    def __init__(self, terms: Sparse, examples: Examples, variance: float) -> None:
        self.terms, self.variance = terms, variance
        self.labels, self.weights = examples.labels, examples.weights
        self.shape = terms.shape[1], examples.class_count
        # Each block adds up a whole gradient, so smaller blocks than that would waste time.
        cells = max(1 << 22, self.shape[0] * self.shape[1])
        self._blocks = [
            (rows, terms[rows]) for rows in row_blocks(len(examples), examples.class_count, cells)
        ]

    def evaluate(self, point: Floats) -> tuple[float, Floats]:
        gradient = point / self.variance
        value = float(np.einsum("ij,ij->i", point, gradient).sum(dtype=np.float64)) / 2
        for rows, terms in self._blocks:
            loss, slopes = softmax_loss_in_place(
                terms @ point, self.labels[rows], self.weights[rows]
            )
            value += loss
            gradient += terms.T @ slopes
        return value, gradient

    def curvature(self, point: Floats) -> Floats:
        """The root of the Hessian's diagonal. Terms overlap, so the whole of it overcorrects."""
        diagonal = np.full_like(point, 1 / self.variance)
        for rows, terms in self._blocks:
            spread = softmax_in_place(terms @ point)
            spread *= 1 - spread
            spread *= self.weights[rows, None].astype(point.dtype)
            diagonal += terms.power(2).T @ spread
        return np.sqrt(diagonal, out=diagonal)


def scale_iteratively(loss: PenalisedLoss, point: Floats) -> Iterator[tuple[float, Floats]]:
    """Generalised iterative scaling: yield the loss and the point before each update.

    With F the largest row sum and s the variance, each weight w moves by the z that solves
    expected exp(F z) + (w + z) / s = observed. Wright's omega function gives it in closed form.
    """
    from scipy.special import wrightomega  # slow to import, and only this solver needs it

    # Expected counts come from a difference, which single precision would swamp.
    point = point.astype(np.float64)
    observed = class_sums(loss.terms, loss.labels, loss.weights, loss.shape[1]).toarray()
    longest = float(loss.terms.sum(axis=1).max())
    while True:
        value, gradient = loss.evaluate(point)
        yield value, point
        room = loss.variance * observed - point
        scaled_expected = np.maximum(loss.variance * gradient + room, 1e-300)
        omega = wrightomega(np.log(longest * scaled_expected) + longest * room)
        point = point + room - omega / longest


def _converge(steps: Iterator[tuple[float, Floats]], settings: Settings) -> Floats:
    """Follow a solver until the loss falls by less than `tolerance` of itself per step."""
    limit = settings.whole("iterations")
    recent: deque[float] = deque(maxlen=WINDOW)
    for taken, step in enumerate(feedback.track(islice(steps, limit + 1), "maxent")):
        value, point = step
        if taken >= WINDOW and recent[0] - value <= WINDOW * settings.number("tolerance") * value:
            break
        if taken == limit:
            spent = feedback.counted(limit, "iteration")
            feedback.note(f"maxent was still improving after {spent}; -p iterations=N allows more")
        recent.append(value)
    return point.astype(np.float32, copy=False)


def _merging_basis(terms: Sparse) -> Sparse:
    """Orthonormal columns, one for each set of terms that always occur together.

    Such terms get equal weights, so solving for one of each set finds the same optimum. Most
    n-grams occur in one row only, which makes this a far smaller problem.
    """
    sets = equal_rows(terms.T.tocsr())
    sizes = np.bincount(sets)
    entries = (sizes[sets] ** -0.5).astype(np.float32)
    indices, offsets = sets.astype(np.int32), np.arange(len(sets) + 1, dtype=np.int32)
    return csr_array((entries, indices, offsets), shape=(len(sets), len(sizes)))
