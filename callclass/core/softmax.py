"""From scores to probabilities, and the loss that every linear algorithm shares."""

import numpy as np

from callclass.core.arrays import Floats, Ints

# exp() of anything lower is denormal in float32, and arithmetic on those is very slow.
LOWEST_EXPONENT = -60.0
# The score of a class with no training row: finite, and too low to win.
ABSENT = -1e9


def softmax_in_place(scores: Floats) -> Floats:
    """Turn rows of scores into probabilities, in place."""
    # argmax is several times quicker than max along short rows.
    scores -= scores[np.arange(len(scores)), scores.argmax(axis=1)][:, None]
    np.maximum(scores, LOWEST_EXPONENT, out=scores)
    np.exp(scores, out=scores)
    scores /= np.einsum("ij->i", scores)[:, None]
    return scores


def sigmoid_loss(scores: Floats, truth: Floats, weights: Floats) -> tuple[float, Floats]:
    """The same as `softmax_loss_in_place` for classes that don't exclude each other.

    With p = 1 / (1 + exp(-scores)) and `truth` of 0 and 1, both of shape (rows, classes):
    loss = -sum_i weights_i sum_c ln(p if truth else 1 - p), and gradient = weights * (p - truth).
    """
    wrongness = np.clip(scores * (1 - 2 * truth), -30, 1e30)
    odds = np.exp(np.minimum(wrongness, 30))
    losses = np.log1p(odds) + np.maximum(wrongness - 30, 0)
    gradient = odds / (1 + odds) * (1 - 2 * truth) * weights.astype(scores.dtype)[:, None]
    return float(np.einsum("ij->i", losses) @ weights), gradient


def softmax_loss_in_place(scores: Floats, labels: Ints, weights: Floats) -> tuple[float, Floats]:
    """Cross-entropy and its gradient with respect to `scores`, which it overwrites.

    With p = softmax_in_place(scores) of shape (rows, classes) and one-hot Y:
    loss = -sum_i weights_i ln p[i, labels_i], and gradient = weights[:, None] * (p - Y).
    """
    truth = np.arange(len(labels)), labels
    true_scores = scores[truth]
    best = truth[0], scores.argmax(axis=1)
    best_scores = scores[best]
    gradient = softmax_in_place(scores)
    # By way of the best class, whose probability cannot underflow.
    losses = best_scores - true_scores - np.log(gradient[best])
    gradient[truth] -= 1
    gradient *= weights.astype(gradient.dtype, copy=False)[:, None]
    return float(np.sum(losses * weights, dtype=np.float64)), gradient
