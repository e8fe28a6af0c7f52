"""Sparse rows as they are built. To make a scipy array takes longer than most steps on a line."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from callclass.core.arrays import Floats, Ints, Sparse, filter_runs, ranges, run_lengths
from callclass.core.frozen import frozen

Table = TypeVar("Table", Floats, Sparse)


@frozen
class SparseRows:
    """A matrix in CSR form, with scipy's names. `tocsr` gives the rest of scipy's methods."""

    data: Floats
    indices: Ints
    indptr: Ints
    width: int

    @staticmethod
    def of(matrix: Sparse) -> "SparseRows":
        return SparseRows(matrix.data, matrix.indices, matrix.indptr, matrix.shape[1])

    @staticmethod
    def of_entries(columns: Ints, values: Floats, offsets: Ints, width: int) -> "SparseRows":
        """Each row's entries in the order given, less those in the column -1."""
        is_known = columns >= 0
        if np.count_nonzero(is_known) < len(is_known):
            places = is_known.nonzero()[0]
            values, columns = values.take(places), columns.take(places)
            offsets = filter_runs(offsets, is_known)
        indices = columns.astype(np.int32, copy=False)
        return SparseRows(values, indices, offsets.astype(np.int32), width)

    @staticmethod
    def side_by_side(blocks: "Sequence[SparseRows]", rows: int) -> "SparseRows":
        if len(blocks) == 1:
            return blocks[0]
        indptr = sum((block.indptr for block in blocks), np.zeros(rows + 1, np.int32))
        data, indices = np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32)
        starts, width = indptr[:-1], 0
        for block in blocks:
            lengths = run_lengths(block.indptr)
            places = ranges(starts, lengths)
            data[places], indices[places] = block.data, block.indices + width
            starts, width = starts + lengths, width + block.width
        return SparseRows(data, indices, indptr, width)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.indptr) - 1, self.width

    def tocsr(self) -> Sparse:
        """It shares the arrays."""
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), shape=self.shape)

    def __getitem__(self, rows: Ints | slice) -> "SparseRows":
        return SparseRows.of(self.tocsr()[rows])

    def __matmul__(self, table: Table) -> Table:
        """A row's entries are added in order, so its sums do not depend on the other rows."""
        sums: Table = self.tocsr() @ table
        return sums

    def summed(self) -> "SparseRows":
        """With each row's columns in ascending order, and one entry for each. It shares nothing."""
        rows = self.shape[0]
        kind = np.uint32 if rows * self.width < 1 << 32 else np.uint64
        starts = (np.arange(rows, dtype=kind) * self.width).repeat(run_lengths(self.indptr))
        cells, values = np.add(starts, self.indices, dtype=kind, casting="unsafe"), self.data
        if (values != values[:1]).any():  # equal values need not move
            values = values.take(cells.argsort(kind="stable"))
        cells.sort()
        is_first = np.ones(len(cells), dtype=np.bool_)
        np.not_equal(cells[1:], cells[:-1], out=is_first[1:])
        repeats, sums = (~is_first).nonzero()[0], values[is_first]
        np.add.at(sums, repeats - np.arange(1, len(repeats) + 1), values.take(repeats))
        indices = np.subtract(cells, starts, out=cells)[is_first].astype(np.int32)
        indptr = self.indptr - repeats.searchsorted(self.indptr).astype(np.int32)
        return SparseRows(sums, indices, indptr, self.width)
