"""Confidence for a model that gives a list of labels: each label's own, and the whole list's."""

from dataclasses import dataclass, field, replace

import numpy as np

from callclass.classifiers.base import Verdict
from callclass.core.arrays import Bools, Floats, Ints
from callclass.core.stored import Arrays, Stored, nested
from callclass.model.calibration import FADED_WEIGHT, MOST_FADED, Calibration, held_down
from callclass.model.held_out import HeldOut
from callclass.model.logistic import Chance

NO_LABEL = -1


@dataclass(frozen=True)
class ListCalibration:
    """The defaults are the prior."""

    longest: int  # no list has more labels than this
    shortest: int  # 1 unless some training row had no reason
    label: Chance = field(default_factory=lambda: Chance(np.array([1.0, 0, 0])))
    whole: Chance = field(default_factory=lambda: Chance(np.array([1.0, 0, 0, 0])))
    blind_ceiling: float = Calibration.blind_ceiling
    ceiling: float = 1.0
    temperature = 1.0

    def fitted(self, held: HeldOut) -> "ListCalibration":
        """`held.labels` has a column for each class, and perhaps one for any other."""
        weights = held.weights / held.weights.mean()
        classes, evidence = self._candidates(held.scores)
        truth = np.take_along_axis(held.labels, classes, axis=1)
        label = self.label.fitted(evidence, 1.0 * truth.ravel(), weights.repeat(classes.shape[1]))
        own = replace(self, label=label)
        listed, _, real = own._lists(held.scores, held.known)
        right = is_right(listed, held.labels)
        fading = np.random.default_rng(0).uniform(0, MOST_FADED, len(right))
        faded = np.array([real[0], real[1] * fading, real[2] * fading])
        shown = np.append(weights, weights * FADED_WEIGHT / held.scores.shape[1])
        whole = self.whole.fitted(np.hstack([real, faded]), np.append(right, 0 * weights), shown)
        return replace(own, whole=whole, blind_ceiling=held.blind_ceiling(right))

    def accuracy(self, held: HeldOut) -> float:
        right = is_right(self._lists(held.scores, held.known)[0], held.labels)
        return float(np.average(right, weights=held.weights))

    def rank(self, verdict: Verdict, known: Floats) -> tuple[Ints, Floats, Floats]:
        """Each list, best first and padded with NO_LABEL; each label's chance; the list's."""
        listed, chances, evidence = self._lists(verdict.scores, known)
        return (
            listed,
            chances,
            held_down(self.whole(evidence), known, self.ceiling, self.blind_ceiling),
        )

    def _candidates(self, scores: Floats) -> tuple[Ints, Floats]:
        """The best classes, and for each its score and how far that is behind the best."""
        count = min(scores.shape[1], 2 * self.longest + 2)
        classes = np.argsort(-scores, axis=1, kind="stable")[:, :count]
        best = np.take_along_axis(scores, classes, axis=1).astype(np.float64).clip(-1e3)
        return classes, np.array([best.ravel(), (best - best[:, :1]).ravel()])

    def _lists(self, scores: Floats, known: Floats) -> tuple[Ints, Floats, Floats]:
        classes, evidence = self._candidates(scores)
        chances = self.label(evidence).reshape(classes.shape)
        listed, product = likeliest_lists(classes, chances, self.shortest, 2 * self.longest)
        product = product.clip(1e-9, 1 - 1e-9)
        return listed, chances, np.array([np.log(product / (1 - product)), known, chances[:, 0]])

    def arrays(self) -> Arrays:
        return {
            "sizes": np.array([self.longest, self.shortest]),
            "blind_ceiling": np.array([self.blind_ceiling]),
            "ceiling": np.array([self.ceiling]),
            **nested("label", vars(self.label)),
            **nested("whole", vars(self.whole)),
        }

    @staticmethod
    def restore(stored: Stored) -> "ListCalibration":
        longest, shortest = stored.ints("sizes", 2, below=1 << 20).tolist()
        return ListCalibration(
            longest,
            shortest,
            Chance.restore(stored.part("label"), 2),
            Chance.restore(stored.part("whole"), 3),
            stored.number("blind_ceiling", 0, 2),
            stored.number("ceiling", 0, 1),
        )


def likeliest_lists(
    classes: Ints, chances: Floats, shortest: int, longest: int
) -> tuple[Ints, Floats]:
    """From classes, best first: those likelier than not, and the chance of just that list."""
    places = np.arange(classes.shape[1])
    is_listed = ((chances >= 0.5) | (places < shortest)) & (places < longest)
    return np.where(is_listed, classes, NO_LABEL), np.where(is_listed, chances, 1 - chances).prod(1)


def is_right(listed: Ints, truth: Bools) -> Bools:
    found = (np.take_along_axis(truth, listed.clip(0), axis=1) & (listed >= 0)).sum(axis=1)
    right: Bools = (found == (listed >= 0).sum(axis=1)) & (found == truth.sum(axis=1))
    return right
