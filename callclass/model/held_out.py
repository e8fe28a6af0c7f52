"""What a classifier made of calls that it was not trained on."""

from collections.abc import Sequence

import numpy as np

from callclass.classifiers.base import Verdict
from callclass.core.arrays import Bools, Floats, Ints, best_in_groups
from callclass.core.frozen import frozen
from callclass.core.softmax import softmax_in_place
from callclass.data.labels import Labels

USUAL_TEMPERATURE = 1.5


@frozen
class HeldOut:
    scores: Floats
    support: Floats
    known: Floats  # the share of each row's words that training had
    truth: Bools  # rows x labels, and a last column for any label that the model lacks
    weights: Floats

    @staticmethod
    def of(verdict: Verdict, known: Floats, labels: Labels, weights: Floats) -> "HeldOut":
        support = np.zeros(len(known)) if verdict.support is None else verdict.support
        held = HeldOut(verdict.scores, support, known, labels.dense(), weights)
        return held._as_right_and_wrong(labels) if labels.is_soft else held

    @staticmethod
    def joined(parts: "Sequence[HeldOut]") -> "HeldOut":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return HeldOut(*map(np.concatenate, columns))

    def take(self, rows: Ints | Bools) -> "HeldOut":
        return HeldOut(*(column[rows] for column in vars(self).values()))

    def relative_weights(self) -> Floats:
        weights: Floats = self.weights / self.weights.mean()
        return weights

    def true_labels(self) -> Ints:
        """One for each row: the best-scored if that is true, and the last column if none is."""
        best, rows = self.scores.argmax(axis=1), np.arange(len(self.scores))
        first = np.where(self.truth.any(axis=1), self.truth.argmax(axis=1), self.scores.shape[1])
        labels: Ints = np.where(self.truth[rows, best], best, first)
        return labels

    def best_temperature(self) -> float:
        """The least log loss, with a floor under it so that a few wild rows do not decide."""
        labels = self.true_labels()
        rows = np.flatnonzero(labels < self.scores.shape[1])
        rows = rows[:: 1 + len(rows) // max(1000, 200_000 // self.scores.shape[1])]
        sample, truth = self.scores[rows], (np.arange(len(rows)), labels[rows])
        weights = self.relative_weights()[rows]

        def loss(doublings: float) -> float:
            probabilities = softmax_in_place(sample / (USUAL_TEMPERATURE * 2**doublings))[truth]
            return float(0.15 * doublings**2 - weights @ np.log(probabilities + 1e-3))

        rough = min(range(-10, 8), key=loss)
        return float(USUAL_TEMPERATURE * 2 ** min((rough - 0.5, rough, rough + 0.5), key=loss))

    def _as_right_and_wrong(self, labels: Labels) -> "HeldOut":
        """A row with a soft label counts twice, each time by the probability of that outcome."""
        rows, classes, shares = labels.entries()
        predicted, shares = self.scores.argmax(axis=1), shares * self.weights[rows]
        is_right = classes == predicted[rows]
        right, wrong = (np.bincount(rows, shares * side) for side in (is_right, ~is_right))
        rivals = classes[best_in_groups(rows, np.where(is_right, -1, shares), 1)]
        twice = np.flatnonzero((right > 0) & (wrong > 0))
        held = self.take(np.append(np.arange(len(predicted)), twice))
        true = np.append(np.where(right > 0, predicted, rivals), rivals[twice])
        truth = true[:, None] == np.arange(self.truth.shape[1])
        weights = np.append(np.where(right > 0, right, wrong), wrong[twice]).astype(np.float64)
        return HeldOut(held.scores, held.support, held.known, truth, weights)
