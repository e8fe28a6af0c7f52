"""Tables of weights, features x classes, with one running sum of squared gradients a feature.

Each `take` is followed by a `step` for the same cells.
"""

import numpy as np

from callclass.classifiers.weight_tables import MOST_SPARSE, largest
from callclass.core.arrays import Floats, Ints, Sparse, owners, take_runs

_TINY = 1e-12


class DenseTable:
    def __init__(self, weights: Floats, squares: Floats) -> None:
        self.weights, self.squares = weights, squares

    def take(self, features: Ints, classes: Ints) -> Floats:
        self._taken = self.weights.take(features, axis=0)
        return self._taken

    def step(self, features: Ints, gradient: Floats, rate: Floats | float) -> None:
        gradient *= _step_sizes(self.squares, features, gradient, rate)[:, None]
        self._taken -= gradient
        # Rows are put back sooner as single items.
        row = np.dtype((np.void, self.weights.itemsize * self.weights.shape[1]))
        self.weights.view(row).put(features, self._taken.view(row))

    def finished(self, scale: float, features: Ints | None = None) -> Floats:
        self.weights *= scale
        return self.weights if features is None else self.weights.take(features, axis=0)


class SparseTable:
    """For many classes: a class has weights only for features that its rows have."""

    def __init__(self, by_class: Sparse, squares: Floats) -> None:
        """`by_class`, classes x features, has an entry wherever there may be a weight."""
        self._table, self.squares = by_class.copy(), squares
        self._table.data[:] = 0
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
        sizes = _step_sizes(self.squares, features, gradient, rate)
        self._table.data[self._entries] -= gradient.take(self._cells) * sizes.take(self._rows)

    def finished(self, scale: float, features: Ints | None = None) -> Sparse:
        weights = self._table.T.tocsr() * scale
        return weights if features is None else largest(weights[features], MOST_SPARSE)


class WordTable(DenseTable):
    """Some words with their letters added in, which stands in for the letters for a few steps.

    That saves most of the work: a word has some twenty runs of letters, and the common words come
    in every batch. A word moves about as far as its letters would move it. If each has a value x
    and a running sum s, and the word's squared gradients come to G, their step sizes add up to
    sum(x / sqrt(s / x^2 + G)). Its own, gain / sqrt(squares + G), is the same for no or a large G.
    """

    def __init__(
        self, letters: DenseTable | SparseTable, columns: Ints, spellings: Sparse, classes: Ints
    ) -> None:
        """`spellings` is the words x these `columns` of the letters."""
        self._letters, self._columns, self._spellings = letters, columns, spellings
        self._squared_spellings = spellings.power(2)
        # A word that the vocabulary lacks may have no known letters either.
        self._gains = np.maximum(spellings @ np.ones(len(columns), np.float32), _TINY)
        first_sizes = self._squared_spellings @ (1 / np.sqrt(letters.squares.take(columns)))
        self._first_squares = np.square(self._gains / np.maximum(first_sizes, _TINY))
        self._first_weights = spellings @ letters.take(columns, classes)
        super().__init__(self._first_weights.copy(), self._first_squares.copy())

    def step(self, features: Ints, gradient: Floats, rate: Floats | float) -> None:
        super().step(features, gradient, rate * self._gains.take(features))

    def step_letters(self, rate: float) -> None:
        """By the one gradient that would have taken each word as far as it has come."""
        gradient = self._first_weights - self.weights
        gradient *= (np.sqrt(self.squares) / (rate * self._gains))[:, None]
        # Gradients that cancelled out must still slow the letters down.
        cancelled = self.squares - self._first_squares - _squared_lengths(gradient)
        self._letters.squares[self._columns] += cancelled.clip(0) @ self._squared_spellings
        self._letters.step(self._columns, self._spellings.T @ gradient, rate)


def _step_sizes(squares: Floats, features: Ints, gradient: Floats, rate: Floats | float) -> Floats:
    """For each feature, once the gradient has been added to the running sums."""
    squares[features] = totals = squares.take(features) + _squared_lengths(gradient)
    sizes: Floats = rate / np.sqrt(totals)
    return sizes


def _squared_lengths(rows: Floats) -> Floats:
    lengths: Floats = np.einsum("ij,ij->i", rows, rows)
    return lengths
