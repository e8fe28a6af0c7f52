"""Tables of weights, features x classes, with one running sum of squared gradients a feature."""

import numpy as np

from callclass.core.arrays import Floats, Ints, Sparse, owners, take_runs


class DenseTable:
    """Each `take` is followed by a `step` for the same cells."""

    def __init__(self, features: int, classes: int, squares: float) -> None:
        self._weights = np.zeros((features, classes), dtype=np.float32)
        self._squares = np.full(features, squares, dtype=np.float32)

    def take(self, features: Ints, classes: Ints) -> Floats:
        self._taken = self._weights.take(features, axis=0)
        return self._taken

    def step(self, features: Ints, gradient: Floats, rate: float) -> None:
        gradient *= _rates(self._squares, features, gradient, rate)[:, None]
        self._taken -= gradient
        # Rows are put back sooner as single items.
        row = np.dtype((np.void, self._weights.itemsize * self._weights.shape[1]))
        self._weights.view(row).put(features, self._taken.view(row))

    def finished(self, scale: float) -> Floats:
        self._weights *= scale
        return self._weights


class SparseTable:
    """For many classes: a class has weights only for features that its rows have."""

    def __init__(self, by_class: Sparse, squares: float) -> None:
        """`by_class`, classes x features, has an entry wherever there may be a weight."""
        self._table = by_class.copy()
        self._table.data[:] = 0
        self._squares = np.full(by_class.shape[1], squares, dtype=np.float32)
        self._places = np.full(by_class.shape[1], -1, dtype=np.int32)

    def take(self, features: Ints, classes: Ints) -> Floats:
        entries, offsets = take_runs(self._table.indptr, classes)
        self._places[features] = np.arange(len(features))
        rows = self._places.take(self._table.indices.take(entries))
        self._places[features] = -1
        found = np.flatnonzero(rows >= 0)
        self._entries, self._rows = entries.take(found), rows.take(found)
        self._cells = self._rows * len(classes) + owners(offsets).take(found)
        taken = np.zeros((len(features), len(classes)), dtype=np.float32)
        taken.put(self._cells, self._table.data.take(self._entries))
        return taken

    def step(self, features: Ints, gradient: Floats, rate: float) -> None:
        rates = _rates(self._squares, features, gradient, rate)
        self._table.data[self._entries] -= gradient.take(self._cells) * rates.take(self._rows)

    def finished(self, scale: float) -> Sparse:
        return self._table.T.tocsr() * scale


def _rates(squares: Floats, features: Ints, gradient: Floats, rate: float) -> Floats:
    """Add the gradient to the running sums, and give each feature's step size."""
    squares[features] = totals = squares.take(features) + np.einsum("ij,ij->i", gradient, gradient)
    rates: Floats = rate / np.sqrt(totals)
    return rates
