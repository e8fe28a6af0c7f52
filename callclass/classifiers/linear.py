"""The scorer that the linear algorithms share."""

from dataclasses import dataclass
from typing import Self

from callclass.classifiers.base import Classifier, Dimensions
from callclass.core.arrays import Floats
from callclass.core.stored import Arrays, Stored
from callclass.features.views import Features


@dataclass(frozen=True)
class Linear(Classifier):
    """scores = counts @ weights + bias. An algorithm supplies `fit`."""

    weights: Floats  # terms x classes
    bias: Floats

    def scores(self, features: Features) -> Floats:
        scores: Floats = features.counts @ self.weights
        scores += self.bias
        return scores

    def arrays(self) -> Arrays:
        return {"weights": self.weights, "bias": self.bias}

    @classmethod
    def restore(cls, stored: Stored, size: Dimensions) -> Self:
        weights = stored.floats("weights", size.terms, size.classes)
        return cls(weights, stored.floats("bias", size.classes))
