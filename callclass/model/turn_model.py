"""A logistic model of a turn: log odds = features . weights + its terms' weights."""

from collections import deque
from dataclasses import field
from functools import cached_property
from itertools import islice
from typing import Annotated

import numpy as np

from callclass.classifiers import lbfgs
from callclass.core.arrays import Bools, Floats, Keys, Sparse
from callclass.core.frozen import frozen
from callclass.core.hashing import KeyIndex
from callclass.core.stored import Shape
from callclass.model.logistic import sigmoid
from callclass.model.turn_features import TurnFeatures

FEATURE_PENALTY, TERM_PENALTY = 5.0, 0.3  # L2, on leaving the prior
STEPS = 30


@frozen
class TurnModel:
    weights: Annotated[Floats, Shape(None)]
    keys: Annotated[Keys, Shape("keys")] = field(default_factory=lambda: np.zeros(0, np.uint64))
    term_weights: Annotated[Floats, Shape("keys")] = field(default_factory=lambda: np.zeros(0))

    def log_odds(self, columns: Floats, features: TurnFeatures) -> Floats:
        """`columns` are for its first weights."""
        # Not a BLAS product, which can round a turn by its place in the batch.
        log_odds: Floats = np.einsum("ij,j->i", columns, self.weights[: columns.shape[1]])
        if len(self.keys):
            terms = features.terms
            weights = np.append(0, self.term_weights).take(self._index.find(terms.keys) + 1)
            log_odds += terms.reduced(np.add, weights) * terms.scales
        return log_odds

    def knows(self, features: TurnFeatures) -> Bools:
        """Whether each turn has a term with a weight."""
        return features.terms.reduced(np.logical_or, self._index.find(features.terms.keys) >= 0)

    def fitted(
        self, columns: Floats, features: TurnFeatures, targets: Floats, weights: Floats
    ) -> "TurnModel":
        """By logistic regression on soft targets, with this model as the prior."""
        from scipy.sparse import csr_array, hstack

        keys, terms = features.terms.matrix
        rows, width = np.flatnonzero(weights > 0.01), columns.shape[1]
        matrix = csr_array(hstack([csr_array(columns), terms], format="csr"))[rows]
        penalties = np.repeat([FEATURE_PENALTY, TERM_PENALTY], [width, len(keys)])
        offsets = self.log_odds(columns, features)[rows]
        loss = _Loss(matrix, offsets, targets[rows], weights[rows], penalties)
        ((_, change),) = deque(islice(lbfgs.descend(loss, 0 * penalties), STEPS + 1), maxlen=1)
        keys, places = np.unique(np.append(self.keys, keys), return_inverse=True)
        sums = np.bincount(places, np.append(self.term_weights, change[width:])).round(3)
        moved = (self.weights + np.pad(change[:width], (0, len(self.weights) - width))).round(6)
        return TurnModel(moved, keys[sums != 0], sums[sums != 0].astype(np.float32))

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)


@frozen
class _Loss:
    matrix: Sparse
    offsets: Floats
    targets: Floats
    weights: Floats
    penalties: Floats

    def evaluate(self, point: Floats) -> tuple[float, Floats]:
        log_odds = self.offsets + self.matrix @ point
        losses = np.logaddexp(0, log_odds) - self.targets * log_odds
        slopes = self.matrix.T @ (self.weights * (sigmoid(log_odds) - self.targets))
        value = self.weights @ losses + self.penalties @ np.square(point) / 2
        return float(value), slopes + self.penalties * point

    def curvature(self, point: Floats) -> Floats:
        return self._diagonal

    @cached_property
    def _diagonal(self) -> Floats:
        """At a typical p(1 - p) of a twentieth."""
        diagonal: Floats = self.penalties + self.matrix.power(2).T @ self.weights / 20
        return diagonal
