"""From evidence to a probability, by small logistic regressions with no negative slope."""

from collections.abc import Sequence
from dataclasses import field, replace
from functools import lru_cache
from typing import Annotated

import numpy as np

from callclass.core.arrays import Bools, Floats
from callclass.core.frozen import frozen
from callclass.core.stored import Between, Shape

PRIOR_WEIGHT = 2.0  # in rows' worth of log loss
LEAST_SLOPE = 0.2  # a flat interval would lose the order of the rows in it
_MOST_STEPS = 50


@frozen
class Calibrator:
    """Evidence, a row for each kind, is summed with weights. A rising curve bends that sum."""

    mix: Annotated[Floats, Shape("weights")]  # a slope for each kind, and an intercept
    knots: Annotated[Floats, Shape(3)] = field(default_factory=lambda: np.array([-1.0, 1.0, 3.0]))
    # A slope below, between and above the knots, and an intercept.
    curve: Annotated[Floats, Shape(5)] = field(default_factory=lambda: np.array([1.0, 1, 1, 1, 0]))

    def __call__(self, evidence: Floats) -> Floats:
        intervals = self._intervals(_weighted_sum(evidence, self.mix))
        return sigmoid(_weighted_sum(intervals, self.curve))

    def fitted(
        self, evidence: Floats, truth: Floats, weights: Floats, for_curve: int | None = None
    ) -> "Calibrator":
        """With this one as the prior. The curve is fitted to only the first `for_curve` cases."""
        # But for the first kind, evidence has no natural zero, and the prior must not depend on it.
        centre = np.zeros(len(evidence))
        if truth.any():
            centre[1:] = np.median(evidence[1:, truth > 0], axis=1)
        prior = np.append(self.mix[:-1], self.mix[-1] + (centre * self.mix[:-1]).sum())
        mix = fit_rising(evidence.T - centre, truth, weights, prior)
        mix[-1] -= (centre * mix[:-1]).sum()
        kept = slice(for_curve)
        intervals = self._intervals(_weighted_sum(evidence[:, kept], mix)).T
        curve = fit_rising(intervals, truth[kept], weights[kept], self.curve, LEAST_SLOPE)
        return Calibrator(mix, self.knots, curve)

    def rescaled(self, slope: float, shift: float) -> "Calibrator":
        """Its log odds times `slope`, plus `shift`."""
        curve = self.curve * slope
        return replace(self, curve=np.append(curve[:-1], curve[-1] + shift))

    def _intervals(self, total: Floats) -> Floats:
        """How far each value runs, from zero, through each interval that the knots mark off."""
        low, high, start = _interval_bounds(*self.knots.tolist())
        return np.minimum(np.maximum(total, low), high) - start


@frozen
class Platt:
    """Platt scaling: a probability's log odds, times a slope, plus a shift."""

    slope: Annotated[float, Between(0, 1e3)] = 1.0
    shift: Annotated[float, Between(-1e3, 1e3)] = 0.0

    def __call__(self, probabilities: Floats) -> Floats:
        return sigmoid(self.slope * _clipped_logit(probabilities) + self.shift)

    def fitted(self, claims: Sequence[tuple[Floats, Bools]]) -> "Platt":
        """To probabilities and whether each came true. This one is a prior, worth ten of them."""
        probabilities, is_true = map(np.concatenate, zip(*claims, strict=True))
        log_odds, prior = _clipped_logit(probabilities), [self.slope, self.shift]
        weights = np.full(len(is_true), PRIOR_WEIGHT / 10)
        fit = fit_rising(log_odds[:, None], 1.0 * is_true, weights, np.array(prior), LEAST_SLOPE)
        return Platt(*fit.tolist())


@lru_cache(8)
def _interval_bounds(*knots: float) -> tuple[Floats, Floats, Floats]:
    ends = np.array([-np.inf, *knots, np.inf])[:, None]
    return ends[:-1], ends[1:], np.clip(0, ends[:-1], ends[1:])


def _weighted_sum(kinds: Floats, parameters: Floats) -> Floats:
    """Not a BLAS product, which can round a call by its place in the batch."""
    total: Floats = np.add.reduce(kinds * parameters[:-1, None], axis=0) + parameters[-1]
    return total


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = 1 / (1 + np.exp(-np.minimum(np.maximum(logits, -30), 30)))
    return probabilities


def logit(probabilities: Floats) -> Floats:
    return np.log((probabilities + 1e-9) / (1 - probabilities + 1e-9))


def _clipped_logit(probabilities: Floats) -> Floats:
    return logit(probabilities.clip(1e-4, 1 - 1e-4))


def fit_rising(
    evidence: Floats, truth: Floats, weights: Floats, prior: Floats, least_slope: float = 0
) -> Floats:
    """Slopes for the columns of `evidence`, then an intercept, by projected Newton steps.

    Minimises the weighted log loss plus PRIOR_WEIGHT * |parameters - prior| ** 2 / 2.
    """
    design = np.column_stack([evidence, np.ones(len(evidence))]).astype(np.float64)
    lowest = np.append(np.full(evidence.shape[1], least_slope), -np.inf)

    def loss(parameters: Floats) -> float:
        logits = design @ parameters
        penalty = PRIOR_WEIGHT * np.square(parameters - prior).sum() / 2
        return float(weights @ (np.logaddexp(0, logits) - truth * logits) + penalty)

    parameters = prior.astype(np.float64)
    current = loss(parameters)
    for _ in range(_MOST_STEPS):
        probabilities = sigmoid(design @ parameters)
        gradient = design.T @ (weights * (probabilities - truth))
        gradient += PRIOR_WEIGHT * (parameters - prior)
        curvature = (design.T * (weights * probabilities * (1 - probabilities))) @ design
        free = (parameters > lowest) | (gradient < 0)
        step = np.zeros(len(parameters))
        step[free] = np.linalg.solve(
            (curvature + PRIOR_WEIGHT * np.eye(len(prior)))[np.ix_(free, free)], gradient[free]
        )
        for halvings in range(30):
            trial = np.maximum(parameters - step / 2**halvings, lowest)
            if (reached := loss(trial)) < current:
                break
        if current - reached < 1e-6:
            break
        parameters, current = trial, reached
    # BLAS kernels differ in their last digits, and a model's bytes should not.
    return parameters.round(6)
