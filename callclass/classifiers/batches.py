"""Minibatches of the default view, cut down to the columns that each one uses."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TypeVar, cast

import numpy as np

from callclass.classifiers.base import Examples
from callclass.core.arrays import Floats, Ints, Sparse, take_runs
from callclass.core.frozen import frozen
from callclass.core.sparse_rows import SparseRows
from callclass.features.subwords import SubwordRows, SubwordView

BATCH_ROWS, LEAST_BATCHES = 256, 4
GROUP_BATCHES, LEAST_GROUPS = 12, 3
_MOST_KEPT = 300  # up to this many batches are made once, and reordered for each pass
_MOST_HEAVY = 20_000  # rows
Item = TypeVar("Item")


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
        hidden = round(256 * share)  # of a byte's values, which are quicker to draw than floats
        is_kept = np.frombuffer(random.bytes(len(self._values)), np.uint8) >= hidden
        np.multiply(self._values, is_kept, out=self.rows.data)
        self.rows.data *= 256 / (256 - hidden)


@frozen
class Batch:
    phrases: Narrowed
    words: Narrowed  # of its group's words
    labels: Ints
    weights: Floats


@frozen
class Group:
    """Batches that follow each other."""

    batches: list[Batch]
    classes: Ints  # that compete
    letters: Ints  # the tied columns that its words use
    spellings: Sparse  # its words x those


class Batches:
    def __init__(
        self,
        examples: Examples,
        ties: Sparse,
        random: np.random.Generator,
        *,
        samples_classes: bool,
    ) -> None:
        """If it `samples_classes`, each group is one batch, in which only its own compete."""
        self._examples, self._ties, self._random = examples, ties, random
        self._samples_classes = samples_classes
        # A heavy row is visited several times a pass, so that no one step rests on it alone.
        weights = examples.weights.astype(np.float32)
        weights /= np.median(weights)
        self._visits = np.clip(np.ceil(np.sqrt(weights)), 1, BATCH_ROWS).astype(np.int16)
        self._weights = np.minimum(weights / self._visits, 1e6)
        self.visits = int(self._visits.sum())
        self.size = min(BATCH_ROWS, max(8, self.visits // LEAST_BATCHES))
        grouped = min(GROUP_BATCHES, max(1, len(self) // LEAST_GROUPS))
        self._group_rows = self.size * (1 if samples_classes else grouped)
        self.groups = -(-self.visits // self._group_rows)

    def __len__(self) -> int:
        return -(-self.visits // self.size)

    def class_probabilities(self) -> Floats:
        """The probability that a batch has each class."""
        visits = self._visits @ self._examples.membership()
        return -np.expm1(-np.maximum(visits, 1) / len(self))

    def passes(self, count: float) -> Iterator[Group]:
        """Any part of a pass comes first, so that the later steps see every row alike."""
        made: list[Group] = []
        is_small = len(self) <= _MOST_KEPT and self._examples.features.is_whole
        if is_small and not self._samples_classes:  # or a class would meet only the same rivals
            made = list(self._new_pass())

        def shuffled(items: list[Item]) -> list[Item]:
            return [items[place] for place in self._random.permutation(len(items))]

        def one_pass() -> Iterator[Group]:
            again = (replace(group, batches=shuffled(group.batches)) for group in shuffled(made))
            return again if made else self._new_pass()

        left, groups = round(count % 1 * len(self)), one_pass()
        while left > 0 and (group := next(groups, None)):
            yield replace(group, batches=group.batches[:left])
            left -= len(group.batches)
        for _ in range(int(count)):
            yield from one_pass()

    def _new_pass(self) -> Iterator[Group]:
        """Heavy rows' further visits are spread over all blocks, or the last would dominate."""
        heavy, block = self._heaviest
        visits = self._visits.copy()
        visits[heavy] = 1
        further = self._of_block(heavy, block, self._visits[heavy] - 1)
        further_per_group, owed = self.visits / visits.sum() - 1, 0.0
        for rows, features in self._examples.features.blocks(self._random):
            for group in self._of_block(rows, features[SubwordView], visits[rows]):
                due, owed = divmod(owed + further_per_group, 1)
                yield from [*islice(further, int(due)), group]

    @cached_property
    def _heaviest(self) -> tuple[Ints, SubwordRows]:
        features = self._examples.features
        rows = np.flatnonzero(self._visits > 1)[: 0 if features.is_whole else None]
        rows = rows[np.argsort(-self._visits[rows], kind="stable")[:_MOST_HEAVY]]
        return rows, features.take(rows)[SubwordView]

    def _of_block(self, rows: Ints, block: SubwordRows, visits: Ints) -> Iterator[Group]:
        (all_words, spellings), phrases = block.all_words(), block.phrases
        spellings = spellings @ self._ties
        labels, weights = self._examples.labels[rows], self._weights[rows]
        places = np.empty(max(phrases.width, *spellings.shape), dtype=np.int32)
        order = self._random.permutation(np.arange(len(rows)).repeat(visits))
        for chosen in _split(order, self._group_rows):
            words = Narrowed(all_words, chosen, places)
            batches = [
                Batch(
                    Narrowed(phrases, chosen[part], places),
                    Narrowed(words.rows, part, places),
                    labels[chosen[part]],
                    weights[chosen[part]],
                )
                for part in _split(np.arange(len(chosen)), self.size)
            ]
            letters = Narrowed(spellings, words.columns, places)
            classes: Ints = np.arange(self._examples.class_count)
            if self._samples_classes:
                classes = self._examples.classes_of(labels[chosen])
            # By columns, its products run through the letters' weights in order.
            yield Group(batches, classes, letters.columns, cast(Sparse, letters.rows.tocsc()))


def _split(rows: Ints, most: int) -> list[Ints]:
    """Into as few parts as will do, of even size."""
    return np.array_split(rows, -(-len(rows) // most)) if len(rows) else []
