"""Rows' labels, whether single, several or soft."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from callclass.core.arrays import (
    Bools,
    Floats,
    Ints,
    best_in_groups,
    joined_runs,
    numbered,
    offsets_of,
    owners,
    pick,
    positions_of,
    renumbered,
    run_lengths,
    take_runs,
)
from callclass.core.errors import CallclassError
from callclass.core.feedback import counted, note
from callclass.core.frozen import frozen
from callclass.records.label_cells import list_cell
from callclass.text.tokeniser import folded

UNLABELLED = -1


@frozen
class Labels:
    """A sparse matrix of rows by classes, in which equal rows are stored once, as a label set.

    A single label is a set of one class, and a list is a set of any size. A soft label has shares
    that add up to 1, and one more column for "none of the classes". Where all labels are single,
    set number i is class i.
    """

    names: list[str]  # of the classes
    ids: Ints  # each row's set, or UNLABELLED
    offsets: Ints  # where each set starts in the next two
    classes: Ints
    shares: Floats
    is_multi_label: bool = False
    is_soft: bool = False  # for some rows, however sure

    def __len__(self) -> int:
        return len(self.ids)

    @staticmethod
    def single(names: list[str], classes: Ints) -> "Labels":
        offsets = np.arange(len(names) + 1)
        return Labels(names, classes, offsets, offsets[:-1], np.ones(len(names)))

    @staticmethod
    def of_rows(
        names: list[str], rows: Iterable[Iterable[int] | None], *, is_multi_label: bool = False
    ) -> "Labels":
        """From each row's classes. None is no label."""
        met, numbers = numbered([None if row is None else tuple(sorted({*row})) for row in rows])
        sets = sorted(classes for classes in met if classes is not None)
        is_multi_label = is_multi_label or any(len(classes) != 1 for classes in sets)
        sets = sets if is_multi_label else [(number,) for number in range(len(names))]
        places: dict[object, int] = {classes: place for place, classes in enumerate(sets)}
        ids = np.array([places.get(classes, UNLABELLED) for classes in met], dtype=np.int32)
        offsets = offsets_of(np.array(list(map(len, sets)), dtype=np.int64))
        flat = np.fromiter(chain.from_iterable(sets), np.int64)
        return Labels(names, ids[numbers], offsets, flat, np.ones(len(flat)), is_multi_label)

    @property
    def set_count(self) -> int:
        return len(self.offsets) - 1

    def with_ids(self, ids: Ints) -> "Labels":
        """Other rows, of the same sets."""
        return replace(self, ids=ids)

    def take(self, rows: Ints | Bools | slice) -> "Labels":
        return self.with_ids(self.ids[rows])

    def entries(self) -> tuple[Ints, Ints, Floats]:
        """The row, class and share of each cell that is not zero. Every row must have a label."""
        places, offsets = take_runs(self.offsets, self.ids)
        return owners(offsets), self.classes[places], self.shares[places]

    def dense(self) -> Bools:
        """Rows x classes, with the column for none of them."""
        matrix = np.zeros((len(self), len(self.names) + 1), dtype=np.bool_)
        matrix[self.entries()[:2]] = True
        return matrix

    def counts(self) -> Ints:
        """The rows that have each class."""
        rows = np.zeros(self.set_count + 1, dtype=np.int64)  # the last is for UNLABELLED
        np.add.at(rows, self.ids, 1)  # `bincount` would first copy them as 64 bits
        totals = np.bincount(self.classes, rows[owners(self.offsets)], len(self.names))
        return totals.astype(np.int64)

    def strata(self) -> Ints:
        """What to divide rows by: each one's rarest class, or one more if it has none."""
        sets, rarest = owners(self.offsets), np.full(self.set_count + 1, len(self.names), np.int32)
        chosen = best_in_groups(sets, -1.0 * self.counts()[self.classes], 1)
        rarest[sets[chosen]], rarest[UNLABELLED] = self.classes[chosen], UNLABELLED
        return rarest.take(self.ids)

    def sets(self) -> list[list[int]]:
        return [self.classes[start:end].tolist() for start, end in pairwise(self.offsets.tolist())]

    def cells(self) -> list[str]:
        """Each set as a file would hold it."""
        if not self.is_multi_label:
            return self.names
        return [list_cell(self.names[number] for number in classes) for classes in self.sets()]

    def labelled_rows(self, origin: str) -> Ints:
        """The rows that have a label. There must be one, and a note counts the others."""
        rows = np.flatnonzero(self.ids != UNLABELLED)
        if not len(rows):
            raise CallclassError(f"{origin}: there is no row with a label")
        if len(rows) < len(self):
            note(f"{origin}: left out {counted(len(self) - len(rows), 'row')} with no label")
        return rows

    def without_unused(self) -> "Labels":
        """With only the sets and classes that some row has. Every row must have a label."""
        used, ids = renumbered(self.ids)
        places, offsets = take_runs(self.offsets, used)
        kept, classes = renumbered(self.classes[places])
        names, shares = pick(self.names, kept), self.shares[places]
        return Labels(names, ids, offsets, classes, shares, self.is_multi_label, self.is_soft)

    def renamed(self, names: list[str], new_classes: Ints) -> "Labels":
        """With each class as one of these, or as the column for none of them."""
        return replace(self, names=names, classes=new_classes[self.classes])

    def followed_by_soft(self, probabilities: Floats) -> "Labels":
        """More rows, each given for all the classes and for none of them."""
        rows, classes = np.nonzero(probabilities)
        return Labels(
            self.names,
            np.append(self.ids, self.set_count + np.arange(len(probabilities))),
            joined_runs([self.offsets, offsets_of(np.bincount(rows))]),
            np.append(self.classes, classes),
            np.append(self.shares, probabilities[rows, classes]),
            self.is_multi_label,
            is_soft=True,
        )

    def hardened(self) -> "Labels":
        """With each soft label as its likeliest class."""
        if not self.is_soft:
            return self
        shares = np.where(self.classes < len(self.names), self.shares, -1)
        is_best = shares == np.maximum.reduceat(shares, self.offsets[:-1]).repeat(
            run_lengths(self.offsets)
        )
        best = np.minimum.reduceat(np.where(is_best, self.classes, 1 << 30), self.offsets[:-1])
        return Labels.single(self.names, np.minimum(best, len(self.names) - 1)[self.ids])


def on_one_table(parts: Sequence[Labels]) -> list[Labels]:
    """The same rows, with classes and sets in common, so that their ids can be compared."""
    names = {label_key(name): name for name in parts[0].names}
    for part in parts[1:]:
        names |= {label_key(name): name for name in part.names if label_key(name) not in names}
    every_name, sets = list(names.values()), []
    for part in parts:
        sets += part.renamed(every_name, matching(every_name, part.names)).sets()
    is_multi_label = any(part.is_multi_label for part in parts)
    table = Labels.of_rows(every_name, sets, is_multi_label=is_multi_label)
    new_ids = np.split(table.ids, np.cumsum([part.set_count for part in parts])[:-1])
    return [
        table.with_ids(np.append(ids, np.int32(UNLABELLED)).take(part.ids))
        for part, ids in zip(parts, new_ids, strict=True)
    ]


def label_key(label: str) -> str:
    """Labels that differ only in case, surrounding spaces or Unicode form are one class."""
    return folded(label).strip()


def matching(names: Sequence[str], others: Sequence[str]) -> Ints:
    """Where each of `others` stands among `names`, or -1."""
    index = positions_of(list(map(label_key, names)))
    return np.array([index.get(label_key(name), -1) for name in others], dtype=np.int32)
