"""Nearest neighbour: a class scores as well as its most similar training row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from callclass.classifiers.base import Classifier, Dimensions, Examples
from callclass.classifiers.parameters import Settings
from callclass.core.arrays import Floats, Ints, Sparse, owners, row_blocks
from callclass.core.stored import Arrays, Stored, require, sparse_arrays
from callclass.features.columns import equal_rows, without_unused_columns
from callclass.features.views import Features

# A cosine lead of 0.1 makes a class about five times as likely.
SHARPNESS = 16.0
# Below any real similarity, since term values are never negative.
NO_PROTOTYPE = -1.0
QUERY_ROWS = 2048


@dataclass(frozen=True)
class Nearest(Classifier):
    prototypes: Sparse  # terms x prototypes
    labels: Ints  # ascending
    lengths: Floats  # what each prototype's inner products are divided by
    class_count: int
    sharpness: float = SHARPNESS

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        rows = _prototype_rows(examples)
        prototypes = examples.features.counts[rows]
        lengths = _lengths(prototypes)
        if settings.choice("similarity") == "inner":
            # One length for all keeps the inner product's order, on the cosine's scale.
            lengths[:] = lengths.mean()
        return cls(prototypes.T.tocsr(), examples.labels[rows], lengths, examples.class_count)

    def scores(self, features: Features) -> Floats:
        scores = np.full((len(features), self.class_count), NO_PROTOTYPE, dtype=np.float32)
        for start in range(0, len(features), QUERY_ROWS):
            rows = slice(start, start + QUERY_ROWS)
            self._raise_to_best(scores[rows], features.counts[rows])
        scores *= self.sharpness
        return scores

    def _raise_to_best(self, best: Floats, queries: Sparse) -> None:
        """Compare with a dense block of prototypes at a time.

        Common words make nearly every pair overlap, so a sparse product would be slower.
        """
        queries, used = without_unused_columns(queries)
        prototypes = self.prototypes[used].tocsc()
        query_lengths = _lengths(queries)[:, None]
        for block in row_blocks(len(self.labels), max(queries.shape)):
            products = queries @ prototypes[:, block].toarray(order="C")
            products /= self.lengths[block]
            classes, starts = np.unique(self.labels[block], return_index=True)
            if len(classes) < products.shape[1]:
                products = np.maximum.reduceat(products, starts, axis=1)
            products /= query_lengths
            best[:, classes] = np.maximum(best[:, classes], products)

    def facts(self) -> dict[str, int | float]:
        return {"prototypes": len(self.labels)}

    def arrays(self) -> Arrays:
        prototypes = sparse_arrays("prototypes", self.prototypes)
        sharpness = np.array([self.sharpness])
        return {
            **prototypes,
            "labels": self.labels,
            "lengths": self.lengths,
            "sharpness": sharpness,
        }

    @classmethod
    def restore(cls, stored: Stored, size: Dimensions) -> Self:
        labels = stored.ints("labels", None, below=size.classes)
        require((np.diff(labels) >= 0).all(), "labels is out of order")
        lengths = stored.floats("lengths", len(labels))
        require((lengths > 1e-12).all(), "lengths is not positive")
        prototypes = stored.sparse("prototypes", size.terms, len(labels))
        return cls(prototypes, labels, lengths, size.classes, stored.number("sharpness", 0, 1e3))


def _lengths(terms: Sparse) -> Floats:
    """Each row's Euclidean length; 1 for an empty row, whose cosines are then 0."""
    squares = np.bincount(owners(terms.indptr), np.square(terms.data, dtype=float), terms.shape[0])
    return np.sqrt(np.where(squares > 0, squares, 1)).astype(np.float32)


def _prototype_rows(examples: Examples) -> Ints:
    """A row for each distinct vector and the label it most often has, ordered by label.

    Otherwise one mislabelled call would tie with thousands that say the same words.
    """
    vectors = equal_rows(examples.features.counts)
    pairs = examples.labels.astype(np.int64) * len(examples) + vectors
    _, rows, pair_of_row = np.unique(pairs, return_index=True, return_inverse=True)
    calls = np.bincount(pair_of_row, examples.weights)
    most_calls = np.zeros(len(examples))
    np.maximum.at(most_calls, vectors[rows], calls)
    kept: Ints = rows[calls == most_calls[vectors[rows]]]
    return kept
