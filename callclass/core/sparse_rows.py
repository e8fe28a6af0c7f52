"""Sparse rows on numpy alone: to import scipy takes longer than to label ten thousand lines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from callclass.core.arrays import Floats, Ints, Sparse, filter_runs, ranges, row_blocks, run_lengths

_WEIGHTS_IN_CACHE = 1 << 16


@dataclass(frozen=True)
class SparseRows:
    """A matrix in CSR form, with scipy's names. It does what prediction needs; `tocsr` the rest."""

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

    def __matmul__(self, table: Floats) -> Floats:
        """A row's entries are added in order, so its sums do not depend on the other rows."""
        lengths = run_lengths(self.indptr)
        counts = np.bincount(lengths, minlength=1)
        # Rows of one length make a rectangle, which needs no loop. Small integers sort soonest.
        order = lengths.astype(np.min_scalar_type(len(counts))).argsort(kind="stable")
        starts, ends = self.indptr.take(order), counts.cumsum()
        sums = np.empty((len(order), table.shape[1]), np.result_type(self.data, table))
        sums[: ends[0]] = 0
        for length in (counts[1:].nonzero()[0] + 1).tolist():
            rows = slice(ends[length - 1], ends[length])
            entries = starts[rows] + np.arange(length)[:, None]
            values, columns = self.data.take(entries), self.indices.take(entries)
            for block in row_blocks(counts[length], length * table.shape[1], _WEIGHTS_IN_CACHE):
                weights = table.take(columns[:, block], axis=0)
                np.einsum("er,erc->rc", values[:, block], weights, out=sums[rows][block])
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return sums.take(places, axis=0)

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
