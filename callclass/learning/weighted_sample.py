"""A sample of distinct calls that depends on what they say, and not on their order."""

import zlib

import numpy as np

from callclass.core.arrays import (
    Floats,
    Ints,
    Keys,
    best_in_groups,
    numbered,
    places_in_groups,
    run_sums,
)
from callclass.core.frozen import frozen
from callclass.core.hashing import scrambled, sequence_keys
from callclass.data.calls import UNNAMED, Calls
from callclass.text.recipe import Recipe


@frozen
class WeightedSample:
    """Calls with the same tokens count as one."""

    calls: Calls
    counts: Floats  # how many calls each stands for, in units of `scale`
    scale: float
    place_of_row: Ints  # in the sample, or -1

    def reworded(self, calls: Calls, recipe: Recipe) -> "tuple[WeightedSample, Ints]":
        """With these in place of its calls, of which some may merge; and each one's old place."""
        if calls is self.calls:
            return self, np.arange(len(calls))
        new = weighted_sample(calls, self.counts, recipe, len(calls), 0)
        sources = np.unique(new.place_of_row, return_index=True)[1][-len(new.calls) :]
        places = np.append(new.place_of_row, -1)[self.place_of_row]
        return WeightedSample(new.calls, new.counts, self.scale * new.scale, places), sources


def weighted_sample(
    calls: Calls, weights: Floats, recipe: Recipe, most: int, seed: int
) -> WeightedSample:
    """By priority sampling, which always keeps a text that many say."""
    by_caller, by_all = _content_keys(calls)
    order = np.lexsort([weights, by_all, by_caller])
    order = order[weights[order] > 0]
    is_first = np.append(True, np.diff(by_all[order]) != 0)[: len(order)]
    distinct, firsts = np.cumsum(is_first) - 1, order[is_first]
    totals: Floats = np.bincount(distinct, weights[order]).astype(np.float64)
    priorities = totals / (1 - np.random.default_rng(seed).random(len(totals)))
    threshold = np.sort(priorities)[-most - 1] if len(totals) > most else 0.0
    kept = np.flatnonzero(priorities > threshold)
    drawn, totals = calls.take(firsts[kept]), np.maximum(totals[kept], threshold)
    numbers = numbered(drawn.keeping(drawn.may_be_callers()).tokens(recipe).strings())[1]
    counts = np.bincount(numbers, totals) / (threshold or totals.min(initial=1))
    places, place_of_row = np.full(len(firsts), -1), np.full(len(calls), -1)
    places[kept] = numbers
    place_of_row[order] = places[distinct]
    scale = float(weights[order].sum() / counts.sum()) if len(counts) else 1.0
    return WeightedSample(
        drawn.take(best_in_groups(numbers, totals, 1)), counts, scale, place_of_row
    )


def _content_keys(calls: Calls) -> tuple[Keys, Keys]:
    """A hash of each row's caller, and one of all that it holds."""
    said = _hashes(calls.segments.readable())
    # A voice's number depends on the other rows.
    parts = said, calls.turns, calls.speakers.clip(None, UNNAMED), calls.log_scores.view(np.int32)
    whole = run_sums(scrambled(sequence_keys(parts)), calls.offsets)
    is_callers = calls.may_be_callers()
    places = places_in_groups(calls.rows[is_callers])
    by_caller = np.zeros(len(calls), dtype=np.uint64)
    np.add.at(
        by_caller, calls.rows[is_callers], scrambled(sequence_keys([said[is_callers], places]))
    )
    return by_caller, sequence_keys([whole, *map(_hashes, calls.contexts)])


def _hashes(texts: list[str]) -> Ints:
    """Python's own differ from run to run."""
    encoded = (text.encode(errors="surrogatepass") for text in texts)
    sums = (zlib.crc32(text) << 31 ^ zlib.adler32(text) for text in encoded)
    return np.fromiter(sums, np.int64, len(texts))
