"""The head for lists of labels: a probability for each label, and one for the whole list."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np

from callclass.classifiers.base import Verdict
from callclass.core.arrays import Floats, Ints
from callclass.core.stored import Between, require
from callclass.model.head import FADED_WEIGHT, MOST_FADED, Head, unknown_ceiling_for
from callclass.model.held_out import HeldOut
from callclass.model.logistic import Calibrator
from callclass.model.ranking import NO_LABEL, Ranking


@dataclass(frozen=True, kw_only=True)
class AnyOf(Head):
    is_multi_label = True

    shortest: Annotated[int, Between(0, 1)]  # 1 unless some training row had no reason
    longest: Annotated[int, Between(0, 1 << 20)]  # of the training rows' lists
    label_calibrator: Calibrator = field(default_factory=lambda: Calibrator(np.eye(3)[0]))
    calibrator: Calibrator = field(default_factory=lambda: Calibrator(np.eye(4)[0]))
    temperature: Annotated[float, Between(1e-6, 1e6)] = 1.0

    def rank(self, verdict: Verdict, known: Floats, top: int) -> Ranking:
        labels, probabilities, evidence = self._lists(verdict.scores, known)
        confidence = self._capped(self.calibrator(evidence), known)
        return Ranking.of(
            labels, self.under(self.ceiling, probabilities), confidence, known, lists=True
        )

    def fitted(self, held: HeldOut) -> Head:
        weights = held.relative_weights()
        labels, evidence = self._candidates(held.scores)
        is_true = np.take_along_axis(held.truth, labels, axis=1).ravel()
        by_label = self.label_calibrator.fitted(
            evidence, 1.0 * is_true, weights.repeat(labels.shape[1])
        )
        head = replace(self, label_calibrator=by_label)
        is_right = head.answers(held).is_right(held.truth)
        real = head._lists(held.scores, held.known)[2]
        fading = np.random.default_rng(0).uniform(0, MOST_FADED, len(is_right))
        faded = np.array([real[0], real[1] * fading, real[2] * fading])
        calibrator = self.calibrator.fitted(
            np.hstack([real, faded]),
            np.append(is_right, 0 * weights),
            np.append(weights, weights * FADED_WEIGHT / (held.truth.shape[1] - 1)),
        )
        ceiling = unknown_ceiling_for(held, is_right)
        return replace(head, calibrator=calibrator, unknown_ceiling=ceiling)

    def log_odds_in_place(self, label_scores: Floats, labels: Ints) -> Floats:
        return label_scores[np.arange(len(labels)), labels].astype(np.float64) / self.temperature

    def margins(self, label_scores: Floats, label_rows: Ints) -> Floats:
        """That of the label which is nearest to being in or out."""
        margins: Floats = np.abs(label_scores).min(axis=1)
        return margins

    def check(self) -> None:
        super().check()
        sizes = len(self.label_calibrator.mix), len(self.calibrator.mix)
        require(sizes == (3, 4), "its calibration has the wrong shape")

    def _candidates(self, class_scores: Floats) -> tuple[Ints, Floats]:
        """The best labels, and for each its score and how far that is behind the best."""
        scores = self.label_scores(class_scores)
        labels = np.argsort(-scores, axis=1, kind="stable")[:, : 2 * self.longest + 2]
        best = np.take_along_axis(scores, labels, axis=1).astype(np.float64).clip(-1e3)
        return labels, np.array([best.ravel(), (best - best[:, :1]).ravel()])

    def _lists(self, class_scores: Floats, known: Floats) -> tuple[Ints, Floats, Floats]:
        """Each row's list, its labels' probabilities, and the evidence that it is right."""
        labels, evidence = self._candidates(class_scores)
        probabilities = self.label_calibrator(evidence).reshape(labels.shape)
        listed, product = likeliest_lists(labels, probabilities, self.shortest, 2 * self.longest)
        product = product.clip(1e-9, 1 - 1e-9)
        log_odds = np.log(product / (1 - product))
        return listed, probabilities, np.array([log_odds, known, probabilities[:, 0]])


def likeliest_lists(
    labels: Ints, probabilities: Floats, shortest: int, longest: int
) -> tuple[Ints, Floats]:
    """From labels, best first: those likelier than not, and the probability of just that list."""
    places = np.arange(labels.shape[1])
    is_listed = ((probabilities >= 0.5) | (places < shortest)) & (places < longest)
    each = np.where(is_listed, probabilities, 1 - probabilities)
    return np.where(is_listed, labels, NO_LABEL), each.prod(axis=1)
