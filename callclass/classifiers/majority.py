"""The trivial classifier: every call gets the commonest label."""

from typing import Self

import numpy as np

from callclass.classifiers.base import Examples
from callclass.classifiers.linear import Linear
from callclass.classifiers.parameters import Settings


class Majority(Linear):
    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        shape = (examples.features.counts.shape[1], examples.class_count)
        return cls(np.zeros(shape, dtype=np.float32), examples.log_prior())
