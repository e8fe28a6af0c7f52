"""Array types, and the index arithmetic that stands in for loops over rows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]
Sparse: TypeAlias = "csr_array[Any]"


def offsets_of(lengths: Ints) -> Ints:
    """Where each run starts when runs of these lengths lie end to end, and then the total."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners(offsets: Ints) -> Ints:
    """The run that each position belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def take_runs(offsets: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The positions that the chosen runs hold, and those runs' new offsets."""
    lengths = offsets[runs + 1] - offsets[runs]
    return ranges(offsets[runs], lengths), offsets_of(lengths)


def filter_runs(offsets: Ints, keep: Bools) -> Ints:
    """The offsets of the same runs once only the `keep` positions remain."""
    return offsets_of(keep.view(np.uint8))[offsets]


def row_blocks(rows: int, width: int, cells: int = 1 << 20) -> Iterator[slice]:
    """Slices of `rows` that keep a dense block of this width near `cells` entries."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))
