"""Cosine neighbours among dense rows, found a block at a time."""

import numpy as np
from scipy.sparse import csr_array

from callclass.core.arrays import Floats, Ints, Sparse, owners, row_blocks

BLOCK_CELLS = 1 << 23


def nearest_centres(vectors: Floats, centres: Floats) -> Ints:
    blocks = row_blocks(len(vectors), len(centres), BLOCK_CELLS)
    return np.concatenate([(vectors[rows] @ centres.T).argmax(axis=1) for rows in blocks])


def neighbour_graph(vectors: Floats, count: int) -> Sparse:
    """A matrix that averages over each unit row's `count` nearest and those it is nearest to.

    The time is quadratic in rows, so callers bound them.
    """
    size = len(vectors)
    count = min(count, size)
    columns = np.empty((size, count), dtype=np.int32)
    similarities = np.empty((size, count), dtype=np.float32)
    for rows in row_blocks(size, size, BLOCK_CELLS):
        block = vectors[rows] @ vectors.T
        np.fill_diagonal(block[:, rows], -1)
        columns[rows] = _largest(block, count)
        similarities[rows] = np.take_along_axis(block, columns[rows], axis=1)
    # The floor keeps a row that resembles nothing from dividing by zero.
    weights = np.maximum(similarities, 1e-6).ravel()
    edges = csr_array((weights, columns.ravel(), np.arange(size + 1) * count), shape=(size, size))
    graph: Sparse = edges + edges.T
    graph.data /= graph.sum(axis=1)[owners(graph.indptr)]
    return graph


def _largest(block: Floats, count: int, depth: int = 16) -> Ints:
    """The columns of each row's `count` largest values, in no order.

    Those lie in the `count` stripes with the largest maxima, and maxima are far cheaper to
    find than a partition of the whole row.
    """
    rows, width = block.shape
    stripes = width // depth
    if stripes <= count:
        return np.argpartition(block, -count, axis=1)[:, -count:]
    maxima = block[:, : stripes * depth].reshape(rows, depth, stripes).max(axis=1)
    best = np.argpartition(maxima, -count, axis=1)[:, -count:]
    in_best = (best[:, :, None] + stripes * np.arange(depth)).reshape(rows, -1)
    left_over = np.tile(np.arange(stripes * depth, width), (rows, 1))
    columns = np.hstack([in_best, left_over])
    chosen = np.argpartition(np.take_along_axis(block, columns, axis=1), -count, axis=1)
    return np.take_along_axis(columns, chosen[:, -count:], axis=1)
