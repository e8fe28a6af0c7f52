"""A bounded sample of a pool's distinct utterances, for work that compares every pair."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from callclass.arrays import Floats, Ints, numbered
from callclass.model.extractor import Extractor, Utterances
from callclass.text.tokens import Tokens

MOST_CALLS = 200_000
MOST_UTTERANCES = 30_000


@dataclass(frozen=True)
class Sample:
    """Utterances with at least one word. Those with the same tokens count as one."""

    rows: Ints  # where each stands in the pool, ascending
    tokens: Tokens
    calls: Floats  # how many of the sampled calls say each
    share: float  # of the pool's rows that were looked at
    known_calls: int  # of those, how many were left out as known

    def __len__(self) -> int:
        return len(self.rows)


def sample_pool(
    pool: Utterances,
    extractor: Extractor,
    known: Collection[str],
    seed: int,
    most: int = MOST_UTTERANCES,
) -> Sample:
    """Draw calls until `most` differ. `known` holds the `Tokens.strings` to leave out."""
    drawn = np.random.default_rng(seed).permutation(len(pool))[:MOST_CALLS]
    tokens = extractor.tokens(pool.take(drawn))
    spellings, said = numbered(tokens.strings())
    is_known = np.array([spelling in known for spelling in spellings], dtype=np.bool_)
    has_word = np.array([bool(spelling.strip("? ")) for spelling in spellings], dtype=np.bool_)
    wanted = np.flatnonzero(has_word & ~is_known)
    if len(wanted) > most:
        # Utterances are numbered as they first come up, so this keeps an even sample of calls.
        said, wanted = said[: np.argmax(said == wanted[most])], wanted[:most]
    in_pool_order = np.argsort(drawn[: len(said)])
    firsts = np.unique(said[in_pool_order], return_index=True)[1]
    places = in_pool_order[np.sort(firsts[wanted])]
    calls = np.bincount(said)[said[places]].astype(np.float64)
    known_calls = int((is_known & has_word)[said].sum())
    return Sample(
        drawn[places], tokens.take(places), calls, len(said) / max(1, len(pool)), known_calls
    )
