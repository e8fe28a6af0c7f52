"""The scorer that the linear algorithms share, and the trivial one of them."""

from typing import Annotated, Any, Self, cast

import numpy as np

from callclass.classifiers.base import Classifier, Examples
from callclass.classifiers.parameters import Settings
from callclass.core.arrays import Floats
from callclass.core.frozen import frozen
from callclass.core.stored import Shape
from callclass.features.views import CountView, Features, View
from callclass.text.variants import Variants


@frozen
class Linear(Classifier):
    """scores = counts @ weights + bias. An algorithm supplies `fit`."""

    is_linear = True

    weights: Annotated[Floats, Shape("terms", "classes")]
    bias: Annotated[Floats, Shape("classes")]

    def scores(self, features: Features) -> Floats:
        scores: Floats = features.counts @ self.weights
        scores += self.bias
        return scores

    def variant_scores(self, view: View[Any], variants: Variants, blank: Floats) -> Floats:
        vocabulary = cast(CountView, view).vocabulary
        weights = self.weights[: len(vocabulary)]  # the context's follow
        whole = blank + vocabulary.counts(variants.terms) @ weights
        scores: Floats = whole[variants.rows] + vocabulary.counts(variants.changes) @ weights
        return scores


class Majority(Linear):
    """Every call gets the commonest label."""

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        shape = (examples.features.counts.shape[1], examples.class_count)
        return cls(np.zeros(shape, dtype=np.float32), examples.log_prior())
