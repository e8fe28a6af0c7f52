"""Which rows are whole calls, and samples and blocks of those that fit in memory."""

from collections.abc import Iterator

import numpy as np

from callclass.core.arrays import Bools, Ints, lengths_of, offsets_of, run_blocks, run_lengths
from callclass.data.calls import Calls
from callclass.model.pieces import NEVER_CUT, Cutter

LONG_SHARE = 0.1  # where fewer texts are long, they are utterances like the others
MOST_CALLS, MOST_CHARACTERS = 2000, 4_000_000  # that the finder learns from
BLOCK_TURNS, TURNS_A_ROW = 200_000, 50  # the second allows for a long text's sentences


def are_calls(calls: Calls) -> Bools:
    """Which rows have turns, or are transcripts without them."""
    is_text = ~calls.has_turns
    is_long = Cutter().is_call(calls) & is_text
    if 2 * is_long.sum() > is_text.sum():  # the others are then short transcripts
        is_long = Cutter(NEVER_CUT).is_call(calls) & is_text
    are_calls: Bools = calls.has_turns | (is_long & (is_long.sum() > LONG_SHARE * is_text.sum()))
    return are_calls


def sampled_rows(calls: Calls, rows: Ints, seed: int) -> Ints:
    """As many of these rows, in a random order, as the finder can use."""
    rows = np.random.default_rng(seed).permutation(rows)[:MOST_CALLS]
    sizes = lengths_of(calls.take(rows).texts).cumsum()
    return rows[: 1 + sizes.searchsorted(MOST_CHARACTERS)]


def sampled_calls(calls: Calls, seed: int) -> Calls:
    """The same, of the rows that are calls."""
    return calls.take(sampled_rows(calls, np.flatnonzero(are_calls(calls)), seed))


def in_blocks(calls: Calls, rows: Ints) -> Iterator[Ints]:
    """Some of the rows at a time, so that their pieces take little memory."""
    offsets = offsets_of(run_lengths(calls.offsets)[rows] + TURNS_A_ROW)
    return (rows[block] for block in run_blocks(offsets, BLOCK_TURNS) if len(rows))
