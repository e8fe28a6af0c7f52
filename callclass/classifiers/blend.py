"""The default algorithm with an encoder: a weighted sum of three scorers.

They are `subword`, maximum entropy on the encoder's vectors, and each class's similarity to its
nearest training rows. The weights are chosen on held-out rows.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Self

import numpy as np

from callclass.classifiers.base import Classifier, Examples, Verdict
from callclass.classifiers.parameters import Settings
from callclass.classifiers.subword import SubwordMaxEnt
from callclass.classifiers.vector_scorers import Neighbours, VectorMaxEnt
from callclass.core.arrays import Floats
from callclass.core.frozen import frozen
from callclass.core.parallel import in_threads
from callclass.core.softmax import softmax_loss_in_place
from callclass.core.stored import Shape, require
from callclass.features.views import EncoderView, Features

PARTS = ("subword", "vectors", "neighbours")
USUAL_MIX = np.array([0.15, 0.6, 0.3], dtype=np.float32)
LIST_MIX = np.array([0.5, 0.5], dtype=np.float32)
PULL = 2.0  # regularisation towards the usual mix, in rows' worth of log loss


@frozen
class Blend(Classifier):
    needs_tuning = takes_lists = learns_names = uses_blas = True

    subword: SubwordMaxEnt
    vectors: VectorMaxEnt
    neighbours: Neighbours | None
    mix: Annotated[Floats, Shape(None)]

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        vectors = examples.features[EncoderView]
        fits: list[Callable[[], Any]] = [
            partial(SubwordMaxEnt.fit, examples, settings, seed),
            partial(VectorMaxEnt.fit, vectors, examples),
        ]
        if examples.members is not None:  # similarity ranks classes, but not how many apply
            subword, maxent = in_threads(lambda fit: fit(), fits)
            return cls(subword, maxent, None, LIST_MIX)
        fits.append(partial(Neighbours.fit, vectors, examples, seed))
        subword, maxent, neighbours = in_threads(lambda fit: fit(), fits)
        return cls(subword, maxent, neighbours, USUAL_MIX)

    def tuned(self, held_out: Examples) -> Self:
        if self.neighbours is None:
            return self
        return replace(self, mix=tuned_mix(self._parts(held_out.features), held_out, USUAL_MIX))

    def tuned_like(self, *others: Self) -> Self:
        """One fold's choice is noisy."""
        return replace(self, mix=np.mean([other.mix for other in others], axis=0))

    def scores(self, features: Features) -> Floats:
        return self.verdict(features).scores

    def verdict(self, features: Features) -> Verdict:
        parts = self._parts(features)
        return Verdict(_mixed(parts, self.mix), parts[2].max(axis=1) if self.neighbours else None)

    def fast_part(self) -> Classifier:
        return self.subword

    def facts(self) -> dict[str, int | float]:
        return {f"mix_{part}": float(share) for part, share in zip(PARTS, self.mix, strict=False)}

    def check(self) -> None:
        usual = USUAL_MIX if self.neighbours else LIST_MIX
        require(len(self.mix) == len(usual), "mix has the wrong shape")

    def _parts(self, features: Features) -> list[Floats]:
        vectors = features[EncoderView]
        parts = [self.subword.scores(features), self.vectors.scores(vectors)]
        return [*parts, self.neighbours.scores(vectors)] if self.neighbours else parts


def tuned_mix(parts: list[Floats], held_out: Examples, usual: Floats) -> Floats:
    """Weights near the usual ones, for the sum of these scores to have a low log loss."""
    weights = held_out.weights / held_out.weights.mean()

    def loss(mix: Floats) -> float:
        log_loss = softmax_loss_in_place(_mixed(parts, mix), held_out.labels, weights)[0]
        return log_loss + PULL * float(np.square(np.log(mix / usual)).sum())

    mix = usual
    for step in 2.0, 2.0, 1.4, 1.2:
        for factors in 1 + (step - 1) * np.eye(len(parts), dtype=np.float32):
            mix = min(mix, mix * factors, mix / factors, key=loss)
    return mix


def _mixed(parts: list[Floats], mix: Floats) -> Floats:
    mixed: Floats = mix[0] * parts[0]
    for share, part in zip(mix[1:], parts[1:], strict=True):
        mixed += share * part
    return mixed
