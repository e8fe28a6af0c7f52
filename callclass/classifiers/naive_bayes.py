"""Multinomial naive Bayes with additive smoothing and an unsmoothed prior."""

from typing import Annotated, Self

import numpy as np
from scipy.sparse import csr_array

from callclass.classifiers.base import Classifier, Examples
from callclass.classifiers.linear import Linear
from callclass.classifiers.parameters import Settings
from callclass.core.arrays import Floats, Ints, Sparse
from callclass.core.frozen import frozen
from callclass.core.stored import Between, Shape, require
from callclass.features.columns import class_sums, without_unused_columns
from callclass.features.views import Features


def log_likelihoods(examples: Examples, smoothing: float) -> tuple[Sparse, Floats]:
    """ln p(term | class) as `lift[term, class] + unseen[class]`.

    The lift is zero where a class never had the term, which is nearly everywhere.
    """
    lift = class_sums(
        examples.features.counts, examples.labels, examples.weights, examples.class_count
    )
    totals = lift.sum(axis=0) + smoothing * max(1, lift.shape[0])
    lift.data = np.log1p(lift.data / smoothing)
    return lift, np.log(smoothing / totals)


class NaiveBayes(Linear):
    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        lift, unseen = log_likelihoods(examples, settings.number("smoothing"))
        weights = lift.astype(np.float32).toarray()
        weights += unseen
        return cls(weights, examples.log_prior())


@frozen
class PackedBayes(Classifier):
    """Naive Bayes in a byte for each (term, class) pair seen, so that hundreds fit in a model.

    Each lift is rounded to one of 256 levels: `(level + 128) * step`.
    """

    prior: Annotated[Floats, Shape("classes")]
    unseen: Annotated[Floats, Shape("classes")]
    step: Annotated[Floats, Shape(1)]
    levels: Annotated[Ints, Shape("levels"), Between(-128, 127)]
    classes: Annotated[Ints, Shape("levels"), Between(0, "classes")]  # of each level
    offsets: Annotated[Ints, Shape("terms+1")]  # where each term's levels start

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        lift, unseen = log_likelihoods(examples, settings.number("smoothing"))
        step = np.array([lift.data.max(initial=1e-6) / 255], dtype=np.float32)
        levels = (np.rint(lift.data / step) - 128).astype(np.int8)
        classes, offsets = lift.indices.astype(np.int32), lift.indptr.astype(np.int32)
        return cls(examples.log_prior(), unseen.astype(np.float32), step, levels, classes, offsets)

    def scores(self, features: Features) -> Floats:
        terms, used = without_unused_columns(features.counts)
        lifts: Floats = (self.levels.astype(np.float32) + 128) * self.step
        shape = len(self.offsets) - 1, len(self.prior)
        lift: Sparse = csr_array((lifts, self.classes, self.offsets), shape=shape)
        weights = lift[used].toarray()
        weights += self.unseen
        scores: Floats = terms @ weights
        scores += self.prior
        return scores

    def check(self) -> None:
        lengths = np.diff(self.offsets, append=len(self.levels))
        require(self.offsets[0] == 0 and (lengths >= 0).all(), "offsets is out of order")
