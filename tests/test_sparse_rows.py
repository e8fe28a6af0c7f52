"""`SparseRows` against scipy."""

import numpy as np
import pytest
from scipy.sparse import hstack

from callclass.core.arrays import offsets_of
from callclass.core.sparse_rows import SparseRows


def random_rows(seed, rows, width):
    """With empty rows, a long one, repeated columns and entries to drop."""
    random = np.random.default_rng(seed)
    offsets = offsets_of(random.choice([0, 1, 2, 3, 9, 300], rows))
    columns = random.integers(-1, width, offsets[-1])
    values = random.random(offsets[-1], np.float32) if seed % 2 else np.ones(offsets[-1], "f4")
    return SparseRows.of_entries(columns, values, offsets, width)


@pytest.mark.parametrize("rows", [0, 1, 200])
@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_scipy(seed, rows):
    blocks = [random_rows(seed + width, rows, width) for width in (0, 5, 1000)]
    joined = SparseRows.side_by_side(blocks, rows)
    expected = hstack([block.tocsr() for block in blocks], format="csr")
    table = np.random.default_rng(seed).random((1005, 70), np.float32)
    assert np.array_equal(joined.tocsr().toarray(), expected.toarray())
    assert np.allclose(joined @ table, expected @ table)
    expected.sum_duplicates()
    summed = joined.summed()
    assert np.array_equal(summed.indptr, expected.indptr)
    assert np.array_equal(summed.indices, expected.indices)
    assert np.allclose(summed.data, expected.data)


@pytest.mark.parametrize("classes", [2, 77])
def test_a_rows_product_is_exactly_that_of_the_row_alone(classes):
    rows = random_rows(1, 200, 1000)
    table = np.random.default_rng(0).random((1000, classes), np.float32)
    alone = [rows[row : row + 1] @ table for row in range(200)]
    assert np.array_equal(rows @ table, np.vstack(alone))
