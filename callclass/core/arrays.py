"""Array types, and the index arithmetic that stands in for loops over rows."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain, count, repeat
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from callclass.core.coded import Coded
from callclass.core.process import defer_numpy_tools

defer_numpy_tools()  # before any other file imports scipy

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    Sparse: TypeAlias = csr_array[Any]
else:

    class Sparse:
        """Stands for scipy's `csr_array`, so that an annotation does not import scipy."""


Array: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]
Item = TypeVar("Item", bound=Hashable)


def offsets_of(lengths: Ints) -> Ints:
    """Where each run starts when runs of these lengths lie end to end, and then the total."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def run_lengths(offsets: Ints) -> Ints:
    return offsets[1:] - offsets[:-1]


def owners(offsets: Ints) -> Ints:
    """The run that each position belongs to."""
    return np.arange(len(offsets) - 1).repeat(run_lengths(offsets))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def take_runs(offsets: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The positions that the chosen runs hold, and those runs' new offsets."""
    lengths = offsets[runs + 1] - offsets[runs]
    return ranges(offsets[runs], lengths), offsets_of(lengths)


def joined_runs(parts: Sequence[Ints]) -> Ints:
    """The offsets of several arrays' runs, once the arrays lie end to end."""
    return offsets_of(np.concatenate(list(map(np.diff, parts))))


def filter_runs(offsets: Ints, keep: Bools) -> Ints:
    """The offsets of the same runs once only the `keep` positions remain."""
    # A running count for every position is the largest temporary of a large input.
    kept_before = np.zeros(len(keep) + 1, dtype=np.int32 if len(keep) < 1 << 31 else np.int64)
    kept_before[1:] = keep
    np.add.accumulate(kept_before, out=kept_before)
    return kept_before.take(offsets).astype(np.int64)


def row_blocks(rows: int, width: int, cells: int = 1 << 20) -> Iterator[slice]:
    """Slices of `rows` that keep a dense block of this width near `cells` entries."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def run_blocks(offsets: Ints, size: int) -> Iterator[slice]:
    """Slices of whole runs, each holding about `size` positions. There is always one."""
    if offsets[-1] <= size:
        return iter([slice(0, len(offsets) - 1)])
    cuts = offsets[:-1].searchsorted(np.arange(size, offsets[-1], size)).tolist()
    runs = len(offsets) - 1
    starts = sorted({0, *cuts} - {runs}) or [0]
    return map(slice, starts, [*starts[1:], runs])


def run_sums(values: Array, offsets: Ints) -> Array:
    """The sum of each run, added up apart from the other runs."""
    filled = (offsets[1:] > offsets[:-1]).nonzero()[0]
    filled_sums: Array = np.add.reduceat(values, offsets[filled], dtype=values.dtype)
    if len(filled) == len(offsets) - 1:
        return filled_sums
    sums = np.zeros(len(offsets) - 1, dtype=values.dtype)
    sums[filled] = filled_sums
    return sums


def lengths_of(strings: Sequence[str]) -> Ints:
    return np.fromiter(map(len, strings), np.int64, len(strings))


def pick(items: Sequence[Item], indices: Ints) -> list[Item]:
    if len(indices) <= len(items):  # an array would touch them all
        return [items[index] for index in indices.tolist()]
    picked: list[Item] = np.fromiter(items, object, len(items)).take(indices).tolist()
    return picked


def numbered(items: Sequence[Item]) -> tuple[list[Item], Ints]:
    """The distinct items in order of appearance, and each item's index among them."""
    if isinstance(items, Coded):
        return cast(list[Item], items.values), items.codes
    index: defaultdict[Item, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(index.__getitem__, items), np.int32, len(items))
    return list(index), numbers


def renumbered(ids: Ints) -> tuple[Ints, Ints]:
    """The ids that occur, ascending, and each one's index among those. None is negative."""
    is_used = np.zeros(int(ids.max(initial=0)) + 1, dtype=np.bool_)
    is_used[ids] = True
    return np.flatnonzero(is_used), (is_used.cumsum(dtype=np.int32) - 1)[ids]


def pooled(lists: Sequence[list[str]]) -> tuple[list[str], list[Ints]]:
    """The distinct strings of several lists, and each list as indices of those."""
    strings, numbers = numbered(list(chain.from_iterable(lists)))
    return strings, np.split(numbers, np.cumsum(list(map(len, lists)))[:-1])


def ranked(strings: Sequence[str]) -> tuple[list[str], Ints]:
    """The strings in order, and where each now stands."""
    order = np.array(sorted(range(len(strings)), key=strings.__getitem__), dtype=np.int64)
    return pick(strings, order), np.argsort(order).astype(np.int32)


def look_up(index: Mapping[str, int], strings: Sequence[str]) -> Ints:
    """Each string's value in `index`, or -1."""
    return np.fromiter(map(index.get, strings, repeat(-1)), np.int32, len(strings))


def positions_of(strings: Sequence[str]) -> dict[str, int]:
    return dict(zip(strings, range(len(strings)), strict=True))


def places_in_groups(groups: Ints) -> Ints:
    """Each position's place, from 0, within its group. The groups ascend."""
    places = np.searchsorted(groups, groups)
    return np.subtract(np.arange(len(groups), dtype=np.int32), places, out=places)


def best_in_groups(groups: Ints, values: Floats, most: int) -> Ints:
    """The positions of each group's `most` highest values: by group, then highest first."""
    order = np.lexsort((-values, groups))
    return order[places_in_groups(groups[order]) < most]


def argmax_in_groups(groups: Ints, values: Floats) -> Ints:
    """The first position of each group's highest value. Groups are numbered from 0, with no gap."""
    highest = np.full(groups.max(initial=-1) + 1, -np.inf, values.dtype)
    np.maximum.at(highest, groups, values)
    tied = np.flatnonzero(~(values < highest[groups]))
    firsts = np.full(len(highest), len(groups))
    np.minimum.at(firsts, groups[tied], tied)
    return firsts


def unit_rows(vectors: Floats) -> Floats:
    """Rows of length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)[:, None]
    return scaled
