"""The default's finished weights, features x classes: dense, or sparse if classes are many."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array, vstack

from callclass.core.arrays import Floats, Sparse, filter_runs, row_blocks
from callclass.core.rounding import round_in_place
from callclass.core.sparse_rows import SparseRows

Table: TypeAlias = Floats | Sparse
MOST_SPARSE = 3 << 20  # weights in one sparse table


def dense(table: Table) -> Floats:
    return table if isinstance(table, np.ndarray) else table.toarray()


def combined(rows: Sparse, table: Table) -> Table:
    """`rows @ table` as a table of the same kind."""
    if isinstance(table, np.ndarray):
        return rows @ table
    blocks = list(row_blocks(rows.shape[0], table.shape[1], MOST_SPARSE)) or [slice(0, 0)]
    parts = [largest(rows[block] @ table, MOST_SPARSE // len(blocks)) for block in blocks]
    return stacked(parts)


def stacked(parts: Sequence[Table]) -> Table:
    """Each below the last. It is dense if they all are."""
    if len(arrays := [part for part in parts if isinstance(part, np.ndarray)]) == len(parts):
        return np.vstack(arrays)
    return csr_array(vstack([csr_array(part) for part in parts], format="csr"))


def largest(matrix: Sparse, most: int) -> Sparse:
    """With only so many entries, those furthest from zero."""
    if matrix.nnz <= most:
        return matrix
    is_kept = np.zeros(matrix.nnz, dtype=np.bool_)
    is_kept[np.argpartition(np.abs(matrix.data), -most)[-most:]] = True
    offsets = filter_runs(matrix.indptr, is_kept).astype(np.int32)
    return SparseRows(
        matrix.data[is_kept], matrix.indices[is_kept], offsets, matrix.shape[1]
    ).tocsr()


def round_table_in_place(table: Table) -> Table:
    if isinstance(table, np.ndarray):
        return round_in_place(table)
    round_in_place(table.data)
    table.eliminate_zeros()
    table.sort_indices()
    return table
