"""Minibatches of the default view, cut down to the columns that each one uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from callclass.classifiers.base import Examples
from callclass.core.arrays import Floats, Ints, Sparse, take_runs
from callclass.core.sparse_rows import SparseRows
from callclass.features.subwords import SubwordRows, SubwordView

BATCH_ROWS, LEAST_BATCHES = 256, 4
_MOST_KEPT = 300  # up to this many batches are made once, and reordered for each pass
_MOST_HEAVY = 20_000  # rows


class Narrowed:
    """Some rows of a matrix, with only the `columns` that they use."""

    def __init__(self, matrix: Sparse | SparseRows, rows: Ints, places: Ints) -> None:
        """`places` is working space as wide as the matrix, which the cost then ignores."""
        entries, offsets = take_runs(matrix.indptr, rows)
        used, self._values = matrix.indices.take(entries).astype(np.intp), matrix.data.take(entries)
        counting = np.arange(len(used), dtype=np.int32)
        places[used] = counting
        self.columns: Ints = np.sort(used.compress(places.take(used) == counting))
        places[self.columns] = counting[: len(self.columns)]
        arrays = self._values.copy(), places.take(used), offsets.astype(np.int32)
        self.rows = SparseRows(*arrays, len(self.columns)).tocsr()
        self.transposed = self.rows.T  # it shares the values

    def drop_out(self, share: float, random: np.random.Generator) -> None:
        """Hide this share of the entries, until the next call."""
        is_kept = random.random(len(self._values), dtype=np.float32) >= share
        np.multiply(self._values, is_kept / np.float32(1 - share), out=self.rows.data)


@dataclass(frozen=True)
class Batch:
    phrases: Narrowed
    words: Narrowed
    spellings: Narrowed  # of those words
    labels: Ints
    weights: Floats


class Batches:
    def __init__(self, examples: Examples, random: np.random.Generator) -> None:
        self._examples, self._random = examples, random
        # A heavy row is visited several times a pass, so that no one step rests on it alone.
        weights = examples.weights.astype(np.float32)
        weights /= np.median(weights)
        self._visits = np.clip(np.ceil(np.sqrt(weights)), 1, BATCH_ROWS).astype(np.int16)
        self._weights = np.minimum(weights / self._visits, 1e6)
        self.visits = int(self._visits.sum())
        self.size = min(BATCH_ROWS, max(8, self.visits // LEAST_BATCHES))

    def __len__(self) -> int:
        return -(-self.visits // self.size)

    def class_probabilities(self) -> Floats:
        """The probability that a batch has each class."""
        visits = self._visits @ self._examples.membership()
        return -np.expm1(-np.maximum(visits, 1) / len(self))

    def passes(self, count: float, *, may_repeat: bool) -> Iterator[Batch]:
        """Any part of a pass comes first, so that the later steps see every row alike."""
        made: list[Batch] = []
        if may_repeat and len(self) <= _MOST_KEPT and self._examples.features.is_whole:
            made = list(self._new_pass())

        def one_pass() -> Iterator[Batch]:
            again = map(made.__getitem__, self._random.permutation(len(made)))
            return again if made else self._new_pass()

        yield from islice(one_pass(), round(count % 1 * len(self)))
        for _ in range(int(count)):
            yield from one_pass()

    def _new_pass(self) -> Iterator[Batch]:
        """Heavy rows' further visits are spread over all blocks, or the last would dominate."""
        heavy, block = self._heaviest
        visits = self._visits.copy()
        visits[heavy] = 1
        further = self._of_block(heavy, block, self._visits[heavy] - 1)
        further_per_batch, owed = self.visits / visits.sum() - 1, 0.0
        for rows, features in self._examples.features.blocks(self._random):
            for batch in self._of_block(rows, features[SubwordView], visits[rows]):
                due, owed = divmod(owed + further_per_batch, 1)
                yield from [*islice(further, int(due)), batch]

    @cached_property
    def _heaviest(self) -> tuple[Ints, SubwordRows]:
        features = self._examples.features
        rows = np.flatnonzero(self._visits > 1)[: 0 if features.is_whole else None]
        rows = rows[np.argsort(-self._visits[rows], kind="stable")[:_MOST_HEAVY]]
        return rows, features.take(rows)[SubwordView]

    def _of_block(self, rows: Ints, block: SubwordRows, visits: Ints) -> Iterator[Batch]:
        all_words, spellings = block.all_words()
        places = np.empty(max(block.phrases.shape[1], *spellings.shape), dtype=np.int32)
        order = self._random.permutation(np.arange(len(rows)).repeat(visits))
        for chosen in np.array_split(order, -(-len(order) // self.size)) if len(order) else []:
            words = Narrowed(all_words, chosen, places)
            yield Batch(
                Narrowed(block.phrases, chosen, places),
                words,
                Narrowed(spellings, words.columns, places),
                self._examples.labels[rows[chosen]],
                self._weights[rows[chosen]],
            )
