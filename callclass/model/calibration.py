"""From scores to the probability that the best class is right, in two steps.

First the evidence is weighed into one number. The softmax margin alone tells right from wrong,
but not a call that fits no class. So each held-out row is also shown with its true class taken
away, as such a call would look. Second, a rising curve fitted to the real rows alone turns that
number into a probability. Both start from a prior, which a few held-out rows barely move.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from callclass.classifiers.base import Verdict
from callclass.core.arrays import Floats, Ints, Sparse, best_in_groups, owners, row_blocks
from callclass.core.softmax import LOWEST_EXPONENT, softmax_in_place
from callclass.core.stored import Arrays, Stored
from callclass.model.logistic import fit_rising, sigmoid

# For the columns of `_evidence`, then the intercept. With nothing held out, the mix is one that
# suited models trained on one example a class.
_UNCHECKED = np.array([0.1, 0.5, 0.0, 0.5, 0.0, -0.15])
_PRIOR = np.array([0.55, 0.0, 0.0, 0.5, 0.0, -0.25])
_PULL = np.array([2.0, 20.0, 2.0, 0.5, 1.0, 0.1])
_PRIOR_TEMPERATURE = 1.5
_OUT_OF_SCOPE_WEIGHT = 0.3
_MOSTLY_KNOWN = 0.75
_SCORES_IN_CACHE = 1 << 16

_KNOTS = np.array([-1.0, 1.0, 3.0])
_STRAIGHT = np.array([1.0, 1.0, 1.0, 1.0, 0.0])  # a slope between each two knots, an intercept
_CURVE_PULL = np.array([8.0, 8.0, 8.0, 8.0, 1.0])
_LEAST_SLOPE = 0.2  # a flat stretch would lose the order of the rows in it


@dataclass(frozen=True)
class HeldOut:
    """What a classifier made of rows that it was not trained on."""

    scores: Floats
    support: Floats
    known: Floats
    labels: Ints
    weights: Floats

    @staticmethod
    def of(verdict: Verdict, known: Floats, targets: Sparse) -> "HeldOut":
        """A guessed row counts twice: as right and as wrong, by the belief in the prediction."""
        rows, predicted = owners(targets.indptr), verdict.scores.argmax(axis=1)
        is_right = targets.indices == predicted[rows]
        right, wrong = (
            np.bincount(rows, targets.data * own, len(known)) for own in (is_right, ~is_right)
        )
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
    def joined(parts: "Sequence[HeldOut]") -> "HeldOut":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return HeldOut(*map(np.concatenate, columns))

    def accuracy(self) -> float:
        return float(np.average(self.scores.argmax(axis=1) == self.labels, weights=self.weights))


@dataclass(frozen=True)
class Calibration:
    temperature: float
    mix: Floats  # of the evidence
    curve: Floats
    blind_ceiling: float  # the most that a text with no known word can get
    knots: Floats = field(default_factory=lambda: _KNOTS)
    mostly_known: float = _MOSTLY_KNOWN

    @staticmethod
    def fit(held: HeldOut | None) -> "Calibration":
        if held is None or held.scores.shape[1] < 2:
            return Calibration(_PRIOR_TEMPERATURE, _UNCHECKED, _STRAIGHT, _blind_ceiling(0, 0))
        rows, classes = np.arange(len(held.labels)), held.scores.shape[1]
        weights = held.weights / held.weights.mean()
        temperature = best_temperature(held.scores, held.labels, weights)
        right = (held.scores.argmax(axis=1) == held.labels).astype(np.float64)
        stripped = held.scores.copy()
        stripped[rows, held.labels] = stripped.min(axis=1) - 1e3 * temperature
        real, stray = (
            _evidence(
                *_contest_in_place(scores, temperature)[1:3],
                held.known / _MOSTLY_KNOWN,
                held.known,
                held.support,
                classes,
            )
            for scores in (held.scores.copy(), stripped)
        )
        # Raw scores have no natural zero, and the prior's intercept must not depend on theirs.
        centre = np.where(_PRIOR[:-1] == 0, np.median(real, axis=0), 0)
        mix = fit_rising(
            np.vstack([real, stray]) - centre,
            np.append(right, np.zeros(len(rows))),
            np.append(weights, weights * _OUT_OF_SCOPE_WEIGHT),
            _PRIOR,
            _PULL,
        )
        mix[-1] -= (centre * mix[:-1]).sum()
        stretches = _stretches(_weighed(real, mix), _KNOTS)
        curve = fit_rising(stretches, right, weights, _STRAIGHT, _CURVE_PULL, _LEAST_SLOPE)
        blind = weights * (held.known == 0)
        return Calibration(
            temperature, mix, curve, _blind_ceiling((blind * right).sum(), blind.sum())
        )

    def rank_in_place(self, verdict: Verdict, known: Floats, places: int) -> tuple[Ints, Floats]:
        """The best classes and their confidences. The verdict's scores are used up."""
        scores = verdict.scores
        order = np.argsort(-scores, axis=1, kind="stable")[:, :places] if places > 1 else None
        best, top, rest, odds = _contest_in_place(scores, self.temperature)
        support = np.zeros(len(best)) if verdict.support is None else verdict.support
        evidence = _evidence(top, rest, known / self.mostly_known, known, support, scores.shape[1])
        confidence = sigmoid(
            _weighed(_stretches(_weighed(evidence, self.mix), self.knots), self.curve)
        )
        confidence = np.minimum(confidence, np.where(known == 0, self.blind_ceiling, 1))[:, None]
        if order is None:
            return best[:, None], confidence
        # The others share what is left, and none overtakes the best.
        shares = np.take_along_axis(odds, order[:, 1:], axis=1) / rest[:, None]
        return order, np.hstack([confidence, np.minimum((1 - confidence) * shares, confidence)])

    def arrays(self) -> Arrays:
        return {name: np.atleast_1d(value) for name, value in vars(self).items()}

    @staticmethod
    def restore(stored: Stored) -> "Calibration":
        knots = stored.floats("knots", None)
        return Calibration(
            stored.number("temperature", 1e-6, 1e6),
            stored.floats("mix", 6),
            stored.floats("curve", len(knots) + 2),
            stored.number("blind_ceiling", 0, 2),
            knots,
            stored.number("mostly_known", 1e-3, 1),
        )


def _blind_ceiling(right: float, rows: float) -> float:
    """A little above how often such rows were right. In some corpora they are names, and easy."""
    return float(1.2 * (right + 0.5) / (rows + 3))


def _contest_in_place(scores: Floats, temperature: float) -> tuple[Ints, Floats, Floats, Floats]:
    """The best class, its score, the total odds of the others against it, and each one's.

    The odds overwrite `scores`.
    """
    best = np.empty(len(scores), dtype=np.int64)
    top, rest = np.empty((2, len(scores)), dtype=scores.dtype)
    for rows in row_blocks(len(scores), scores.shape[1], _SCORES_IN_CACHE):
        block = scores[rows]
        winners = np.arange(len(block)), block.argmax(axis=1, out=best[rows])
        top[rows] = block[winners]
        block -= top[rows, None]
        block *= 1 / temperature
        np.maximum(block, LOWEST_EXPONENT, out=block)
        np.exp(block, out=block)
        block[winners] = 0
        np.einsum("ij->i", block, out=rest[rows])
    return best, top / temperature, rest + 1e-9, scores


def _evidence(
    top: Floats, rest: Floats, trust: Floats, known: Floats, support: Floats, classes: int
) -> Floats:
    margin = -np.log(rest)
    # A wide margin over few known words counts only as far as held-out rows show that it should.
    trust = np.minimum(trust, 1)
    by_chance = -math.log(max(1, classes - 1))
    trusted = by_chance + (margin - by_chance) * trust * trust
    return np.array([trusted, margin, top, known, support], dtype=np.float64).T


def _stretches(weighed: Floats, knots: Floats) -> Floats:
    """How far each value runs, from zero, through the stretch between each two knots."""
    ends = np.array([-np.inf, *knots.tolist(), np.inf])[:, None]
    low, high = ends[:-1], ends[1:]
    start = np.minimum(np.maximum(0, low), high)
    stretches: Floats = (np.minimum(np.maximum(weighed, low), high) - start).T
    return stretches


def _weighed(columns: Floats, parameters: Floats) -> Floats:
    """Column by column, since a BLAS product can round a row by its place in the batch."""
    total = np.full(len(columns), parameters[-1])
    for column, slope in zip(columns.T, parameters, strict=False):
        total += column * slope
    return total


def best_temperature(scores: Floats, labels: Ints, weights: Floats) -> float:
    """The least log loss, with a floor under it so that a few wild rows do not decide."""
    count = max(1000, 200_000 // scores.shape[1])
    rows = np.arange(0, len(labels), -(-len(labels) // count))
    sample, truth = scores[rows], (np.arange(len(rows)), labels[rows])

    def loss(doublings: float) -> float:
        chances = softmax_in_place(sample / (_PRIOR_TEMPERATURE * 2**doublings))[truth]
        return float(0.15 * doublings**2 - weights[rows] @ np.log(chances + 1e-3))

    rough = min(range(-10, 8), key=loss)
    return float(_PRIOR_TEMPERATURE * 2 ** min((rough - 0.5, rough, rough + 0.5), key=loss))
