"""Spare the encoder the rows that the fast scorer is sure of.

Each side of the cut has a calibration of its own. The fast one is fitted to all rows, and the cut
is on its own confidence, so it holds above the cut. The model's is then adjusted to the rows below.
"""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from callclass.classifiers.base import Verdict
from callclass.core.arrays import Bools, Floats, Ints
from callclass.core.stored import Arrays, Stored
from callclass.evaluation.outcomes import Outcomes
from callclass.evaluation.routing import calibration_error
from callclass.model.calibration import Calibration
from callclass.model.held_out import HeldOut
from callclass.model.lists import ListCalibration, is_right
from callclass.model.logistic import LEAST_SLOPE, PULL, Chance, fit_rising, sigmoid

MOST_CHANGED = 0.001  # the share of all answers that sparing the encoder may change
# Held-out rows have no calls that fit no class, which the encoder is better at telling.
LOWEST_CUT = 0.97
MOST_ERROR = 0.02  # of calibration, on the held-out rows in doubt

AnyCalibration: TypeAlias = Calibration | ListCalibration


@dataclass(frozen=True)
class Cascade:
    calibration: AnyCalibration  # of the fast scorer
    cut: float  # above this confidence, its answer stands

    @staticmethod
    def fit(fast: HeldOut, whole: HeldOut, calibration: AnyCalibration) -> "Cascade | None":
        """From the same rows as each scorer saw them. None if they vouch for no cut.

        `calibration` is that of the whole classifier.
        """
        if isinstance(calibration, ListCalibration):
            own: AnyCalibration = calibration.fitted(fast)
        else:
            own = Calibration(fast.best_temperature()).fitted(fast)
        answers, confidence = _answers(own, fast)
        is_changed = (answers != _answers(calibration, whole)[0]).any(axis=1)
        order = np.argsort(-confidence, kind="stable")
        # The next row to come may be changed too, so a few rows can vouch for nothing.
        changed = 1 + np.cumsum((fast.weights / fast.weights.mean() * is_changed)[order])
        cut = confidence[order][changed > MOST_CHANGED * len(order)].max(initial=LOWEST_CUT)
        return Cascade(own, float(cut)) if (confidence > cut).any() else None

    def doubts(self, confidence: Floats) -> Bools:
        return confidence <= self.cut

    def sides(self, fast: HeldOut, whole: HeldOut) -> tuple[HeldOut, HeldOut]:
        """The rows that each scorer would answer."""
        in_doubt = self.doubts(_answers(self.calibration, fast)[1])
        return fast.where(~in_doubt), whole.where(in_doubt)

    def arrays(self) -> Arrays:
        return {**self.calibration.arrays(), "cut": np.array([self.cut])}

    @staticmethod
    def restore(stored: Stored, kind: type[AnyCalibration]) -> "Cascade":
        return Cascade(kind.restore(stored), stored.number("cut", 0, 1))


def adjusted(calibration: AnyCalibration, in_doubt: HeldOut) -> AnyCalibration:
    """Stretch and shift its log odds to suit these rows, or fit it anew if that is not enough.

    Weighing the evidence on only these rows tells strays less well, so that comes second.
    """
    answers, confidence = _answers(calibration, in_doubt)
    is_lists = isinstance(calibration, ListCalibration)
    right = 1 * (is_right(answers, in_doubt.labels) if is_lists else in_doubt.right)
    odds = np.log((confidence + 1e-9) / (1 - confidence + 1e-9))
    weights = in_doubt.weights / in_doubt.weights.mean()
    unbent = np.array([1.0, 0])
    slope, shift = fit_rising(odds[:, None], 1.0 * right, weights, unbent, PULL, LEAST_SLOPE)
    outcomes = Outcomes([], np.ones_like(right), right, sigmoid(slope * odds + shift))
    if calibration_error(outcomes) > MOST_ERROR:
        return calibration.fitted(in_doubt)

    def bent(chance: Chance) -> Chance:
        curve = chance.curve * slope
        return replace(chance, curve=np.append(curve[:-1], curve[-1] + shift))

    if isinstance(calibration, ListCalibration):
        return replace(calibration, whole=bent(calibration.whole))
    return replace(calibration, chance=bent(calibration.chance))


def _answers(calibration: AnyCalibration, held: HeldOut) -> tuple[Ints, Floats]:
    """Each row's classes, in one order, and its confidence."""
    verdict = Verdict(held.scores.copy(), held.support)
    if isinstance(calibration, ListCalibration):
        classes, _, confidence = calibration.rank(verdict, held.known)
        return np.sort(classes), confidence
    classes, chances = calibration.rank_in_place(verdict, held.known, 1)
    return classes, chances[:, 0]
