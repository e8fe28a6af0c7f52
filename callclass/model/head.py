"""A head turns a classifier's scores into ranked labels with calibrated probabilities."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

import numpy as np

from callclass.classifiers.base import Verdict
from callclass.core.arrays import Bools, Floats, Ints, offsets_of
from callclass.core.limits import ACCEPT
from callclass.core.softmax import LOWEST_EXPONENT
from callclass.core.stored import Between, Shape, require
from callclass.model.held_out import HeldOut
from callclass.model.logistic import Calibrator
from callclass.model.ranking import Ranking

# With fewer rows a class, those held out say little of real traffic, and no call is accepted.
CHECKABLE_ROWS = 3
UNCHECKED_CEILING = ACCEPT - 0.01
ENOUGH_TO_CHECK = 100  # live calls, to lift that ceiling
# Held-out rows are also shown with their evidence faded, as a call that fits no class would be.
FADED_WEIGHT, MOST_FADED = 0.3, 0.7


@dataclass(frozen=True, kw_only=True)
class Head(ABC):
    """Before it is fitted, its defaults serve as the prior."""

    is_multi_label: ClassVar[bool]

    # The label map: which label each of the classifier's classes counts for.
    label_of_class: Annotated[Ints, Shape("classes"), Between(0, "labels")]
    calibrator: Calibrator  # gives the probability that the whole answer is right
    temperature: Annotated[float, Between(1e-6, 1e6)]  # at which scores are log odds
    ceiling: Annotated[float, Between(0, 1)] = 1.0
    # Confidences above this share of the ceiling are pressed together, and keep their order.
    soft_ceiling: Annotated[float, Between(0, 0.999)] = 0.95
    unknown_ceiling: Annotated[float, Between(0, 2)] = 0.2  # for a text with no known word

    @abstractmethod
    def rank(self, verdict: Verdict, known: Floats, top: int) -> Ranking:
        """It overwrites the verdict's scores. `known` is each row's share of known words."""

    @abstractmethod
    def fitted(self, held: HeldOut) -> "Head":
        """Calibrated on these rows, with this one as the prior."""

    @abstractmethod
    def log_odds_in_place(self, label_scores: Floats, labels: Ints) -> Floats:
        """Of one label in each row, before calibration. It overwrites the scores."""

    @abstractmethod
    def margins(self, label_scores: Floats, label_rows: Ints) -> Floats:
        """How far each row is from another answer. `label_rows` counts each label's examples."""

    def first_fitted(self, held: HeldOut) -> "Head":
        """`fitted`, for a classifier whose scale is not known yet."""
        return self.fitted(held)

    def merged(self, groups: Ints) -> "Head":
        """With each of its labels counted for one of these."""
        return replace(self, label_of_class=groups[self.label_of_class])

    def rescaled(self, slope: float, shift: float) -> Self:
        return replace(self, calibrator=self.calibrator.rescaled(slope, shift))

    def label_scores(self, scores: Floats) -> Floats:
        """From the classes' scores. A label's odds are the sum of its classes' odds."""
        sizes = np.bincount(self.label_of_class)
        if len(sizes) == len(self.label_of_class):
            return scores
        starts = offsets_of(sizes)[:-1]
        scores = scores.take(np.argsort(self.label_of_class, kind="stable"), axis=1)
        best = np.maximum.reduceat(scores, starts, axis=1)
        scores -= best.repeat(sizes, axis=1)
        odds = np.exp(np.maximum(scores / self.temperature, LOWEST_EXPONENT))
        merged: Floats = best + self.temperature * np.log(np.add.reduceat(odds, starts, axis=1))
        return merged

    def answers(self, held: HeldOut) -> Ranking:
        return self.rank(Verdict(held.scores.copy(), held.support), held.known, 1)

    def accuracy(self, held: HeldOut) -> float:
        return float(np.average(self.answers(held).is_right(held.truth), weights=held.weights))

    def sizes(self) -> dict[str, int]:
        return {"classes": len(self.label_of_class)}

    def check(self) -> None:
        require(np.bincount(self.label_of_class, minlength=1).all(), "a label has no class")

    def under(self, ceiling: Floats | float, confidence: Floats) -> Floats:
        """The confidences, with the highest pressed below a ceiling."""
        start = self.soft_ceiling * ceiling
        pressed = start + (confidence - start) * (ceiling - start) / (1 - start)
        under: Floats = np.minimum(confidence, pressed)
        return under

    def _capped(self, confidence: Floats, known: Floats) -> Floats:
        confidence = self.under(self.ceiling, confidence) if self.ceiling < 1 else confidence
        capped: Floats = np.minimum(confidence, self.unknown_ceiling + (known > 0))
        return capped


def unknown_ceiling_for(held: HeldOut, is_right: Bools) -> float:
    """A little above how often rows with no known word were right: they may be names."""
    unknown = held.relative_weights() * (held.known == 0)
    return float(1.2 * ((unknown * is_right).sum() + 0.5) / (unknown.sum() + 3))


def ceiling_for(class_rows: Ints, typical: int = 0) -> float:
    """The highest confidence that so many rows can support, if some were chosen as `typical`."""
    is_checkable = 2 * (class_rows[class_rows >= CHECKABLE_ROWS].sum() - typical) > class_rows.sum()
    return 1.0 if is_checkable and len(class_rows) > 1 else UNCHECKED_CEILING
