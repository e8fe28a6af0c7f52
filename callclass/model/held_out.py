"""What a classifier made of calls that it was not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from callclass.classifiers.base import Verdict
from callclass.core.arrays import Array, Bools, Floats, Sparse, best_in_groups, owners
from callclass.core.softmax import softmax_in_place

USUAL_TEMPERATURE = 1.5


@dataclass(frozen=True)
class HeldOut:
    scores: Floats
    support: Floats
    known: Floats
    # One past the last class is a call that fits none. Lists are a row of truth values each.
    labels: Array
    weights: Floats

    @staticmethod
    def of(verdict: Verdict, known: Floats, targets: Sparse) -> "HeldOut":
        """A guessed row counts twice: as right and as wrong, by the belief in the prediction."""
        rows, predicted = owners(targets.indptr), verdict.scores.argmax(axis=1)
        is_right = targets.indices == predicted[rows]
        right = np.bincount(rows, targets.data * is_right, len(known))
        wrong = np.bincount(rows, targets.data * ~is_right, len(known))
        rivals = targets.indices[best_in_groups(rows, np.where(is_right, -1, targets.data), 1)]
        twice = np.flatnonzero((right > 0) & (wrong > 0))
        rows = np.append(np.arange(len(known)), twice)
        return HeldOut(
            verdict.scores[rows],
            np.zeros(len(rows)) if verdict.support is None else verdict.support[rows],
            known[rows],
            np.append(np.where(right > 0, predicted, rivals), rivals[twice]),
            np.append(np.where(right > 0, right, wrong), wrong[twice]),
        )

    @staticmethod
    def of_lists(verdict: Verdict, known: Floats, truth: Bools, weights: Floats) -> "HeldOut":
        return HeldOut(verdict.scores, 0 * known, known, truth, weights)

    @staticmethod
    def joined(parts: "Sequence[HeldOut]") -> "HeldOut":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return HeldOut(*map(np.concatenate, columns))

    def where(self, rows: Bools) -> "HeldOut":
        return HeldOut(*(column[rows] for column in vars(self).values()))

    @property
    def in_scope(self) -> Bools:
        in_scope: Bools = self.labels < self.scores.shape[1]
        return in_scope

    @property
    def right(self) -> Bools:
        right: Bools = self.scores.argmax(axis=1) == self.labels
        return right

    def accuracy(self) -> float:
        return float(np.average(self.right, weights=self.weights))

    def blind_ceiling(self, right: Bools) -> float:
        """A little above how often rows with no known word were right: they may be names."""
        blind = self.weights / self.weights.mean() * (self.known == 0)
        return float(1.2 * ((blind * right).sum() + 0.5) / (blind.sum() + 3))

    def best_temperature(self) -> float:
        """The least log loss, with a floor under it so that a few wild rows do not decide."""
        rows = np.flatnonzero(self.in_scope)
        rows = rows[:: 1 + len(rows) // max(1000, 200_000 // self.scores.shape[1])]
        sample, truth = self.scores[rows], (np.arange(len(rows)), self.labels[rows])
        weights = self.weights[rows] / self.weights.mean()

        def loss(doublings: float) -> float:
            chances = softmax_in_place(sample / (USUAL_TEMPERATURE * 2**doublings))[truth]
            return float(0.15 * doublings**2 - weights @ np.log(chances + 1e-3))

        rough = min(range(-10, 8), key=loss)
        return float(USUAL_TEMPERATURE * 2 ** min((rough - 0.5, rough, rough + 0.5), key=loss))
