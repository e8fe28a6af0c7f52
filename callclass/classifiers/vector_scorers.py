"""Two ways to score classes from an encoder's unit vectors."""

from collections import deque
from itertools import islice
from typing import Annotated

import numpy as np

from callclass.classifiers import lbfgs
from callclass.classifiers.base import Examples
from callclass.core.arrays import Floats, Ints, places_in_groups, row_blocks, unit_rows
from callclass.core.frozen import frozen
from callclass.core.parallel import in_threads
from callclass.core.stored import Between, Shape, require
from callclass.features.columns import group_sums

VARIANCE, STEPS = 10.0, 20
BIAS_INPUT = 0.2
MOST_NEIGHBOURS, NEIGHBOUR_DIMENSIONS = 20_000, 192
SHARPNESS = 30.0  # how far a class's nearest rows outweigh its others
SCALE = 20.0  # from cosines to scores
_SAMPLE_ROWS = 4000  # enough to estimate a covariance


@frozen
class VectorMaxEnt:
    """Maximum entropy, after whitening by the within-class covariance."""

    centre: Annotated[Floats, Shape("vector")]
    whitening: Annotated[Floats, Shape("vector", "vector")]
    weights: Annotated[Floats, Shape("vector+1", "classes")]  # the last row is the bias
    bias_input: Annotated[float, Between(0, 1e3)] = BIAS_INPUT

    @staticmethod
    def fit(vectors: Floats, examples: Examples) -> "VectorMaxEnt":
        labels, classes = examples.labels, examples.class_count
        sizes = np.bincount(labels)
        means = group_sums(vectors, labels, len(sizes), 1 / sizes[labels])
        spread, axes = _principal_axes(vectors - means[labels])
        whitening = (axes / np.sqrt(spread / (spread.mean() + 1e-9) + 1)).astype(np.float32)
        centre = vectors.mean(axis=0)
        start = np.zeros((len(centre) + 1, classes), dtype=np.float32)
        inputs = _inputs(vectors, centre, whitening, BIAS_INPUT)
        loss = _Loss(inputs, examples, examples.weights / np.median(examples.weights))
        ((_, weights),) = deque(islice(lbfgs.descend(loss, start), STEPS + 1), maxlen=1)
        return VectorMaxEnt(centre, whitening, weights)

    def scores(self, vectors: Floats) -> Floats:
        return _inputs(vectors, self.centre, self.whitening, self.bias_input) @ self.weights

    def linearised(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Weights and a bias that give its scores where a whitened row is as long as these are."""
        lengths = np.linalg.norm((vectors - self.centre) @ self.whitening, axis=1)
        weights = self.whitening @ self.weights[:-1] / (float(lengths.mean()) or 1)
        return weights, self.bias_input * self.weights[-1] - self.centre @ weights


@frozen
class _Loss:
    inputs: Floats
    examples: Examples
    weights: Floats

    def evaluate(self, point: Floats) -> tuple[float, Floats]:
        loss, slopes = self.examples.loss_in_place(
            self.inputs @ point, self.examples.labels, self.weights
        )
        penalty = float(np.vdot(point, point)) / (2 * VARIANCE)
        return loss + penalty, self.inputs.T @ slopes + point / VARIANCE

    def curvature(self, point: Floats) -> Floats:
        return np.ones_like(point)  # whitening has evened it out


@frozen
class Neighbours:
    """A soft maximum of the cosines to each class's training rows, in their main directions."""

    axes: Annotated[Floats, Shape("vector", "axes")]
    rows: Annotated[Floats, Shape(None, "axes"), Between(-2, 2)]  # by class
    sizes: Annotated[Ints, Shape("classes"), Between(0, 1 << 31)]  # of the classes
    sharpness: Annotated[float, Between(1, 60)] = SHARPNESS
    scale: Annotated[float, Between(0, 1e3)] = SCALE

    @staticmethod
    def fit(vectors: Floats, examples: Examples, seed: int) -> "Neighbours":
        labels = examples.labels
        tie_breaks = np.random.default_rng(seed).random(len(labels))
        order = np.lexsort((tie_breaks, -examples.weights, labels))
        places = places_in_groups(labels[order])
        # The largest classes give way first, and keep their commonest rows.
        kept = order[np.sort(np.argsort(places, kind="stable")[:MOST_NEIGHBOURS])]
        axes = np.ascontiguousarray(_principal_axes(vectors)[1][:, -NEIGHBOUR_DIMENSIONS:])
        sizes = np.bincount(labels[kept], minlength=examples.class_count)
        return Neighbours(axes, vectors[kept] @ axes, sizes)

    def scores(self, vectors: Floats) -> Floats:
        filled = np.flatnonzero(self.sizes)
        starts = (np.cumsum(self.sizes) - self.sizes)[filled]
        scores = np.zeros((len(vectors), len(self.sizes)), dtype=np.float32)
        queries = vectors @ self.axes * np.float32(self.sharpness)

        def score(block: slice) -> Floats:
            cosines = queries[block] @ self.rows.T
            sums = np.add.reduceat(np.exp(cosines, out=cosines), starts, axis=1)
            return np.log(sums) * (self.scale / self.sharpness)

        blocks = list(row_blocks(len(vectors), len(self.rows), 1 << 21))
        for block, answer in zip(blocks, in_threads(score, blocks), strict=True):
            scores[block, filled] = answer
        return scores

    def check(self) -> None:
        require(0 < len(self.rows) == self.sizes.sum(), "the neighbours do not match their classes")


def _principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The spread along each axis, ascending, and the axes as columns."""
    sample = rows[:: 1 + len(rows) // _SAMPLE_ROWS]
    spread, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    return np.maximum(spread, 0), axes


def _inputs(vectors: Floats, centre: Floats, whitening: Floats, bias_input: float) -> Floats:
    bias = np.full((len(vectors), 1), bias_input, dtype=np.float32)
    return np.hstack([unit_rows((vectors - centre) @ whitening), bias])
