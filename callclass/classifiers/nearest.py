"""Nearest neighbour: a class scores as well as its most similar training row."""

from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np

from callclass.classifiers.base import Classifier, Examples
from callclass.classifiers.parameters import Settings
from callclass.core.arrays import Array, Floats, Ints, Sparse, owners, row_blocks
from callclass.core.frozen import frozen
from callclass.core.stored import Between, Shape, Size, require
from callclass.features.columns import equal_rows, without_unused_columns
from callclass.features.views import Features

# A cosine lead of 0.1 makes a class about five times as likely.
SHARPNESS = 16.0
# Below any real similarity, since term values are never negative.
NO_PROTOTYPE = -1.0
QUERY_ROWS, _MOST_CELLS = 2048, 1 << 25
_WIDE = 16  # columns, from which `reduceat` is slower than a loop


@frozen
class Nearest(Classifier):
    class_count: Annotated[int, Size("classes")]
    prototypes: Annotated[Sparse, Shape("terms", "prototypes")]
    labels: Annotated[Ints, Shape("prototypes"), Between(0, "classes")]  # ascending
    # What each prototype's inner products are divided by.
    lengths: Annotated[Floats, Shape("prototypes"), Between(1e-12, 1e12)]
    sharpness: Annotated[float, Between(0, 1e3)] = SHARPNESS
    absent_similarity: Annotated[float, Between(-1e3, 0)] = NO_PROTOTYPE

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        rows = _prototype_rows(examples)
        prototypes = examples.features.counts[rows]
        lengths = _lengths(prototypes)
        if settings.choice("similarity") == "inner":
            # One length for all keeps the inner product's order, on the cosine's scale.
            lengths[:] = lengths.mean()
        return cls(examples.class_count, prototypes.T.tocsr(), examples.labels[rows], lengths)

    def scores(self, features: Features) -> Floats:
        queries = features.counts
        scores = np.full((len(features), self.class_count), self.absent_similarity, np.float32)
        terms = min(queries.shape[1], queries.nnz)
        for rows in row_blocks(len(features), max(terms, _MOST_CELLS // QUERY_ROWS), _MOST_CELLS):
            self._raise_to_best(scores[rows].T, queries[rows])
        scores *= self.sharpness
        return scores

    def _raise_to_best(self, best: Floats, queries: Sparse) -> None:
        """`best` is classes x queries. Nearly every pair shares a word, so the work is dense."""
        by_term, labels, lengths, longest = self._in_order
        queries, used = without_unused_columns(queries)
        prototypes, query_lengths = by_term[used].T.tocsr(), _lengths(queries)
        count = len(query_lengths)
        kind: np.dtype[Any] = np.dtype(np.float32)
        if longest * query_lengths.max() < 255 and _is_whole(queries):
            # No product overflows a byte, and scipy is quickest at two bytes to a number.
            kind, prototypes = np.dtype(np.uint8), prototypes.astype(np.uint16)
        dense = np.zeros((len(used), count + count % 2), dtype=kind)
        dense[queries.indices, owners(queries.indptr)] = queries.data
        for block in row_blocks(len(labels), count * kind.itemsize, 1 << 21):
            products = (prototypes[block] @ dense.view(prototypes.dtype)).view(kind)[:, :count]
            # Of a class's prototypes with one length, only the best need be divided by it.
            starts, products = _run_maxima(products, labels[block], lengths[block])
            firsts, cosines = _run_maxima(
                products / lengths[block][starts, None], labels[block][starts]
            )
            classes = labels[block][starts[firsts]]
            best[classes] = np.maximum(best[classes], cosines / query_lengths)

    @cached_property
    def _in_order(self) -> tuple[Sparse, Ints, Floats, float]:
        """By label and then length. Last, the greatest true length if they are whole counts."""
        order = np.lexsort([self.lengths, self.labels])
        rows = self.prototypes.T.tocsr()[order].astype(np.float32)
        longest = float(_lengths(rows).max(initial=1)) if _is_whole(rows) else np.inf
        return rows.T.tocsr(), self.labels[order], self.lengths[order].astype(np.float32), longest

    def facts(self) -> dict[str, int | float]:
        return {"prototypes": len(self.labels)}

    def check(self) -> None:
        require((np.diff(self.labels) >= 0).all(), "labels is out of order")


def _is_whole(terms: Sparse) -> bool:
    return bool((terms.data == np.abs(np.rint(terms.data))).all())


def _run_maxima(rows: Array, *keys: Array) -> tuple[Ints, Array]:
    """Where each run of rows with equal keys starts, and its greatest value in each column."""
    changes = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    offsets = np.flatnonzero(np.concatenate([[True], changes, [True]]))
    if rows.shape[1] < _WIDE:
        return offsets[:-1], np.maximum.reduceat(rows, offsets[:-1])
    maxima = rows[offsets[:-1]]
    for run in np.flatnonzero(np.diff(offsets) > 1).tolist():
        np.maximum.reduce(rows[offsets[run] : offsets[run + 1]], out=maxima[run])
    return offsets[:-1], maxima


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
