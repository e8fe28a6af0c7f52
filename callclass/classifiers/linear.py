"""The linear scorer and the softmax loss, shared by every linear algorithm."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from callclass.arrays import Floats, Ints
from callclass.classifiers.base import Classifier, Dimensions
from callclass.classifiers.registry import Settings
from callclass.features.matrices import Features
from callclass.stored import Arrays, Stored

# exp() of anything lower is denormal in float32, and arithmetic on those is very slow.
LOWEST_EXPONENT = -60.0


def softmax(scores: Floats) -> Floats:
    """Turn rows of scores into probabilities, in place."""
    # argmax is several times quicker than max along short rows.
    scores -= scores[np.arange(len(scores)), scores.argmax(axis=1)][:, None]
    np.maximum(scores, LOWEST_EXPONENT, out=scores)
    np.exp(scores, out=scores)
    scores /= np.einsum("ij->i", scores)[:, None]
    return scores


def softmax_loss(scores: Floats, labels: Ints, weights: Floats) -> tuple[float, Floats]:
    """Cross-entropy and its gradient with respect to `scores`, which it overwrites.

    With p = softmax(scores) of shape (rows, classes) and one-hot Y:
    loss = -sum_i weights_i ln p[i, labels_i], and gradient = weights[:, None] * (p - Y).
    """
    truth = np.arange(len(labels)), labels
    true_scores = scores[truth]
    best = truth[0], scores.argmax(axis=1)
    best_scores = scores[best]
    gradient = softmax(scores)
    # By way of the best class, whose probability cannot underflow.
    losses = best_scores - true_scores - np.log(gradient[best])
    gradient[truth] -= 1
    gradient *= weights.astype(gradient.dtype, copy=False)[:, None]
    return float(np.sum(losses * weights, dtype=np.float64)), gradient


@dataclass(frozen=True)
class Linear(Classifier):
    """scores = terms @ weights + bias. An algorithm supplies `fit`."""

    weights: Floats  # terms x classes
    bias: Floats

    def scores(self, features: Features) -> Floats:
        scores: Floats = features.terms @ self.weights
        scores += self.bias
        return scores

    def arrays(self) -> Arrays:
        return {"weights": self.weights, "bias": self.bias}

    @classmethod
    def restore(cls, stored: Stored, settings: Settings, size: Dimensions) -> Self:
        weights = stored.floats("weights", size.terms, size.classes)
        return cls(weights, stored.floats("bias", size.classes))
