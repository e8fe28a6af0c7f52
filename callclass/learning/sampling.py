"""A bounded sample of a pool's distinct calls, for work that compares every pair."""

from collections.abc import Collection

import numpy as np

from callclass.core.arrays import Floats, Ints, numbered
from callclass.core.frozen import frozen
from callclass.data.calls import Calls
from callclass.text.recipe import Recipe
from callclass.text.tokens import Tokens

MOST_CALLS = 200_000
MOST_DISTINCT = 30_000


@frozen
class Sample:
    """Calls with at least one word. Those with the same tokens count as one."""

    rows: Ints  # where each stands in the pool, ascending
    tokens: Tokens
    counts: Floats  # how many of the sampled calls say each
    share: float  # of the pool's rows that were looked at
    known_calls: int  # of those, how many were left out as known

    def __len__(self) -> int:
        return len(self.rows)


def has_words(spelling: str) -> bool:
    """Of one of `Tokens.strings`."""
    return bool(spelling.strip("? "))


def sample_pool(
    pool: Calls, recipe: Recipe, known: Collection[str], seed: int, most: int = MOST_DISTINCT
) -> Sample:
    """Draw calls until `most` differ. `known` holds the `Tokens.strings` to leave out."""
    drawn = np.random.default_rng(seed).permutation(len(pool))[:MOST_CALLS]
    tokens = pool.take(drawn).tokens(recipe)
    spellings, numbers = numbered(tokens.strings())
    is_known = np.array([spelling in known for spelling in spellings], dtype=np.bool_)
    is_worded = np.array(list(map(has_words, spellings)), dtype=np.bool_)
    wanted = np.flatnonzero(is_worded & ~is_known)
    if len(wanted) > most:
        # Calls are numbered as they first come up, so this keeps an even sample of calls.
        numbers, wanted = numbers[: np.argmax(numbers == wanted[most])], wanted[:most]
    in_pool_order = np.argsort(drawn[: len(numbers)])
    firsts = np.unique(numbers[in_pool_order], return_index=True)[1]
    places = in_pool_order[np.sort(firsts[wanted])]
    counts = np.bincount(numbers)[numbers[places]].astype(np.float64)
    known_calls = int((is_known & is_worded)[numbers].sum())
    share = len(numbers) / max(1, len(pool))
    return Sample(drawn[places], tokens.take(places), counts, share, known_calls)
