"""Labelled calls, ready to train on."""

from dataclasses import replace

import numpy as np

from callclass.core.arrays import Floats, Ints, pick, renumbered
from callclass.core.errors import CallclassError
from callclass.core.feedback import listed, note
from callclass.core.frozen import frozen
from callclass.data.calls import Calls
from callclass.data.copies import original_rows
from callclass.data.labels import Labels
from callclass.data.splits import held_out_folds

_HEAVIEST = 1e9


@frozen
class Dataset:
    """Rows that say the same share one of `calls`."""

    calls: Calls  # distinct
    call_of_row: Ints
    labels: Labels
    weights: Floats  # how many calls a row stands for in fitting; 0 if it is only to be held out
    test_weights: Floats  # and when it is held out; 0 if it never is

    def __len__(self) -> int:
        return len(self.labels)

    @staticmethod
    def of(
        calls: Calls, labels: Labels, weights: Floats | None = None, origin: str = ""
    ) -> "tuple[Dataset, Ints]":
        """The rows that have a label and some weight, and where those stand among `calls`."""
        rows = labels.labelled_rows(origin)
        if weights is not None:
            weighed = rows[weights[rows] > 0]
            if not len(weighed):
                raise CallclassError(f"{origin}: every labelled row has the weight 0")
            if lost := pick(labels.names, np.flatnonzero(labels.take(weighed).counts() == 0)):
                note(f"{origin}: left out {listed(lost)}, whose rows all have the weight 0")
            rows = weighed
        counts = np.ones(len(rows)) if weights is None else _as_calls(weights[rows])
        distinct, call_of_row = (calls if len(rows) == len(calls) else calls.take(rows)).distinct()
        labels = labels.take(rows).without_unused()
        return Dataset(distinct, call_of_row, labels, counts, counts), rows

    @property
    def names(self) -> list[str]:
        return self.labels.names

    def row_calls(self) -> Calls:
        is_in_order = np.array_equal(self.call_of_row, np.arange(len(self.calls)))
        return self.calls if is_in_order else self.calls.take(self.call_of_row)

    def held_out_folds(self, count: int, seed: int) -> Ints:
        """-1 for a row that is never held out, such as its class's only one."""
        rows = self.test_weights > 0
        folds = np.full(len(self), -1, dtype=np.int32)
        folds[rows] = held_out_folds(self.labels.hardened().strata()[rows], count, seed)
        return folds

    def with_calls(self, calls: Calls) -> "Dataset":
        """Others in place of `self.calls`, of which some may be equal."""
        if calls is self.calls:
            return self
        distinct, numbers = calls.distinct()
        return replace(self, calls=distinct, call_of_row=numbers[self.call_of_row])

    def with_rows(
        self, calls: Calls, labels: Labels, weights: Floats, test_weights: Floats
    ) -> "Dataset":
        """With one more row for each of these calls. `labels` are for the old rows too."""
        return Dataset(
            self.calls.followed_by(calls),
            np.append(self.call_of_row, len(self.calls) + np.arange(len(calls))),
            labels,
            np.append(self.weights, weights),
            np.append(self.test_weights, test_weights),
        )

    def without_copies(self) -> "Dataset":
        """Copies as one row with their weight. Held out, a row would be known from its copies."""
        originals = original_rows(self.call_of_row, self.labels.ids)
        rows = np.flatnonzero(originals == np.arange(len(self)))
        if len(rows) == len(self):
            return self
        return replace(
            self.take(rows), weights=np.bincount(originals, self.weights)[rows].astype(float)
        )

    def take(self, rows: Ints) -> "Dataset":
        """Some of the rows, with only their calls. Every class stays, even if it is empty."""
        used, call_of_row = renumbered(self.call_of_row[rows])
        weights = self.weights[rows], self.test_weights[rows]
        return Dataset(self.calls.take(used), call_of_row, self.labels.take(rows), *weights)


def as_counts(weights: Floats) -> Floats:
    """Weights that average less than a call are shares, which smoothing and priors would swamp."""
    mean = weights.sum() / max(1, np.count_nonzero(weights))
    return weights / mean if 0 < mean < 1 else weights


def _as_calls(weights: Floats) -> Floats:
    weights = as_counts(weights)
    if weights.max() > _HEAVIEST:
        weights = weights * (_HEAVIEST / weights.max())
    return np.maximum(weights, 1 / _HEAVIEST)
