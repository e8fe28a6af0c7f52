"""The head for one label a call: a softmax, and the probability that its best label is right.

The softmax margin alone tells right from wrong, but not a call that fits no class. So each
held-out row is also shown as such a call would look: with its true class taken away, and with its
scores and known words faded.
"""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Annotated

import numpy as np

from callclass.classifiers.base import Verdict
from callclass.core.arrays import Floats, Ints, row_blocks
from callclass.core.softmax import ABSENT, LOWEST_EXPONENT
from callclass.core.stored import Between, Shape, require
from callclass.model.head import FADED_WEIGHT, MOST_FADED, Head, unknown_ceiling_for
from callclass.model.held_out import USUAL_TEMPERATURE, HeldOut
from callclass.model.logistic import Calibrator
from callclass.model.ranking import Ranking

OUT_OF_SCOPE_WEIGHT = 0.3
SPARE_ROWS = 3  # added to each label's examples, so that one against two is no great difference
_SCORES_IN_CACHE = 1 << 16


@dataclass(frozen=True, kw_only=True)
class OneOf(Head):
    is_multi_label = False

    calibrator: Calibrator = field(default_factory=lambda: Calibrator(np.eye(6)[0] / 2))
    temperature: Annotated[float, Between(1e-6, 1e6)] = USUAL_TEMPERATURE
    # The share of known words from which a margin is fully trusted.
    mostly_known: Annotated[float, Between(1e-3, 1)] = 0.75

    def rank(self, verdict: Verdict, known: Floats, top: int) -> Ranking:
        return self._rank_in_place(self.label_scores(verdict.scores), verdict.support, known, top)

    def first_fitted(self, held: HeldOut) -> Head:
        return replace(self, temperature=held.best_temperature()).fitted(held)

    def fitted(self, held: HeldOut) -> Head:
        held = replace(held, scores=self.label_scores(held.scores))
        scores, count, labels = held.scores, held.scores.shape[1], held.true_labels()
        weights, is_right = held.relative_weights(), scores.argmax(axis=1) == labels
        in_scope = np.flatnonzero(labels < count)
        fading = np.random.default_rng(0).uniform(0, MOST_FADED, len(scores)).astype(np.float32)

        def evidence_of(shown: Floats, known: Floats, support: Floats) -> Floats:
            _, top, rest = _odds_in_place(shown, self.temperature)
            return self._evidence(top, rest, known, support, count)

        real = evidence_of(scores.copy(), held.known, held.support)
        faded = evidence_of(_faded(scores, fading), held.known * fading, held.support * fading)
        stripped = scores[in_scope]
        lowest = stripped.min(axis=1) - 1e3 * self.temperature
        stripped[np.arange(len(in_scope)), labels[in_scope]] = lowest
        out_of_scope = evidence_of(stripped, held.known[in_scope], held.support[in_scope])
        # Where scores mean nothing, faded rows would teach that high ones are right.
        accuracy = np.average(is_right, weights=held.weights)
        skill = max(0, (accuracy * count - 1) / max(1, count - 1))
        # Taking a class away leaves a real contest only among many. With few, faded rows stand in.
        faded_weights = weights * FADED_WEIGHT * skill / max(1, count - 1)
        stripped_weights = weights[in_scope] * OUT_OF_SCOPE_WEIGHT * max(0, count - 2) / count
        calibrator = self.calibrator.fitted(
            np.hstack([real, faded, out_of_scope]),
            np.pad(1.0 * is_right, (0, len(weights) + len(in_scope))),
            np.concatenate([weights, faded_weights, stripped_weights]),
            for_curve=2 * len(weights),  # so many rows with no class would bend it
        )
        ceiling = unknown_ceiling_for(held, is_right)
        return replace(self, calibrator=calibrator, unknown_ceiling=ceiling)

    def merged(self, groups: Ints) -> Head:
        merged = {"fitted_map": self.label_of_class, **vars(super().merged(groups))}
        return MergedOneOf(**merged)

    def log_odds_in_place(self, label_scores: Floats, labels: Ints) -> Floats:
        cells = np.arange(len(labels)), labels
        lead = label_scores[cells].astype(np.float64) / self.temperature
        label_scores[cells] = ABSENT
        _, rival, others = _odds_in_place(label_scores, self.temperature)
        log_odds: Floats = lead - rival - np.log1p(others)
        return log_odds

    def margins(self, label_scores: Floats, label_rows: Ints) -> Floats:
        """The gap between the best two labels, which counts for less if they have few examples."""
        rivals = np.argsort(label_scores, axis=1)[:, -2:]
        gaps = np.ptp(np.take_along_axis(label_scores, rivals, axis=1), axis=1).astype(np.float64)
        margins: Floats = gaps * np.sqrt(label_rows[rivals].mean(axis=1) + SPARE_ROWS)
        return margins

    def check(self) -> None:
        super().check()
        require(len(self.calibrator.mix) == 6, "its calibration has the wrong shape")

    def _rank_in_place(
        self, scores: Floats, support: Floats | None, known: Floats, top: int
    ) -> Ranking:
        """`scores` become the odds of each runner-up against the best label."""
        order = np.argsort(-scores, axis=1, kind="stable")[:, :top] if top > 1 else None
        best, best_score, rest = _odds_in_place(scores, self.temperature)
        support = np.zeros(len(best)) if support is None else support
        evidence = self._evidence(best_score, rest, known, support, scores.shape[1])
        confidence = self._capped(self.calibrator(evidence), known)
        if order is None:
            return Ranking.of(best[:, None], confidence[:, None], confidence, known, lists=False)
        shares = np.take_along_axis(scores, order[:, 1:], axis=1) / rest[:, None]
        return Ranking.of(order, _shared_out(confidence, shares), confidence, known, lists=False)

    def _evidence(
        self, top: Floats, rest: Floats, known: Floats, support: Floats, labels: int
    ) -> Floats:
        """A row for each kind."""
        margin = -np.log(rest)
        # A wide margin over few known words counts only as far as held-out rows show it should.
        trust = np.minimum(known / self.mostly_known, 1)
        by_chance = -math.log(max(1, labels - 1))
        trusted = by_chance + (margin - by_chance) * trust * trust
        return np.array([trusted, margin, top, known, support], dtype=np.float64)


@dataclass(frozen=True, kw_only=True)
class MergedOneOf(OneOf):
    """A head whose labels were merged after it was calibrated.

    A sum of the old labels' probabilities is too high: it hands the probability that none fits to
    the runners-up. A merged label judged as one class gets too little: most near misses are now
    right. The two are averaged in log odds.
    """

    fitted_map: Annotated[Ints, Shape("classes"), Between(0, "classes")]  # the old `label_of_class`

    def rank(self, verdict: Verdict, known: Floats, top: int) -> Ranking:
        as_class = super().rank(verdict, known, top)
        odds = self._calibrated_for(self.fitted_map).label_scores(verdict.scores)
        old = self._rank_in_place(odds, verdict.support, known, 1)
        groups = np.empty(odds.shape[1], dtype=np.int64)
        groups[self.fitted_map] = self.label_of_class
        is_inside = groups == as_class.labels[:, :1]
        runners_up = np.einsum("ij->i", odds * is_inside) / (np.einsum("ij->i", odds) + 1e-9)
        summed = old.confidence * np.take_along_axis(is_inside, old.labels, axis=1)[:, 0]
        summed = self._capped((summed + (1 - old.confidence) * runners_up).clip(0, 1), known)
        judged = as_class.confidence
        right, wrong = np.sqrt(summed * judged), np.sqrt((1 - summed) * (1 - judged))
        confidence = right / (right + wrong)
        shares = as_class.probabilities[:, 1:] / (1 - judged[:, None])
        probabilities = _shared_out(confidence, shares)
        return replace(as_class, probabilities=probabilities, confidence=confidence)

    def fitted(self, held: HeldOut) -> Head:
        """To the merged labels, which then are labels like any other."""
        return self._calibrated_for(self.label_of_class).fitted(held)

    def _calibrated_for(self, label_of_class: Ints) -> OneOf:
        kept = {entry.name: getattr(self, entry.name) for entry in fields(OneOf)}
        return replace(OneOf(**kept), label_of_class=label_of_class)


def _shared_out(confidence: Floats, shares: Floats) -> Floats:
    """The best label's probability, then the runners-up's shares of the rest. None overtakes it."""
    best = confidence[:, None]
    return np.hstack([best, np.minimum((1 - best) * shares, best)])


def _faded(scores: Floats, shares: Floats) -> Floats:
    """Each row with only this share of its distance from its mean."""
    middles = scores.mean(axis=1, keepdims=True, where=scores > ABSENT / 2)
    faded: Floats = scores - middles
    faded *= shares[:, None]
    faded += middles
    return faded


def _odds_in_place(scores: Floats, temperature: float) -> tuple[Ints, Floats, Floats]:
    """The best label, its score, and the others' total odds against it. `scores` get each one's."""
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
    return best, top / temperature, rest + 1e-9
