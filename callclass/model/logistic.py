"""A small logistic regression whose slopes cannot be negative."""

import numpy as np

from callclass.core.arrays import Floats

_MOST_STEPS = 50


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = 1 / (1 + np.exp(-np.minimum(np.maximum(logits, -30), 30)))
    return probabilities


def fit_rising(
    evidence: Floats,
    truth: Floats,
    weights: Floats,
    prior: Floats,
    pull: float,
    least_slope: float = 0,
) -> Floats:
    """Slopes for the columns of `evidence`, then an intercept, by projected Newton steps.

    Minimises the weighted log loss plus pull * |parameters - prior| ** 2 / 2.
    """
    design = np.column_stack([evidence, np.ones(len(evidence))]).astype(np.float64)
    lowest = np.append(np.full(evidence.shape[1], least_slope), -np.inf)

    def loss(parameters: Floats) -> float:
        logits = design @ parameters
        penalty = pull * np.square(parameters - prior).sum() / 2
        return float(weights @ (np.logaddexp(0, logits) - truth * logits) + penalty)

    parameters = prior.astype(np.float64)
    current = loss(parameters)
    for _ in range(_MOST_STEPS):
        probabilities = sigmoid(design @ parameters)
        gradient = design.T @ (weights * (probabilities - truth)) + pull * (parameters - prior)
        curvature = (design.T * (weights * probabilities * (1 - probabilities))) @ design
        free = (parameters > lowest) | (gradient < 0)
        step = np.zeros(len(parameters))
        step[free] = np.linalg.solve(
            (curvature + pull * np.eye(len(prior)))[np.ix_(free, free)], gradient[free]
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
