"""Routine: what many callers say beside their request, such as greetings and identity answers.

A phrase is a pair of words, or a whole piece of a call. It is routine as far as it recurs in calls
whose request is elsewhere. So a common request is not routine, nor are the words that open one.
"""

import numpy as np

from callclass.core.arrays import Floats, Ints, Keys, owners, run_lengths, run_sums
from callclass.core.frozen import frozen
from callclass.core.hashing import KeyIndex, scrambled
from callclass.model.turn_terms import TurnTerms

# A piece's pairs count from this mean share of the calls, by these log odds for a whole share.
USUAL_SHARE, SHARE_LOG_ODDS = 0.1, -30.0
SPARE_CALLS = 10  # added to the count, so that a few calls show nothing
# A piece that recurs word for word loses up to these log odds, and half if two other calls have it.
STOCK_LOG_ODDS, HALF_AT = -6.0, 2
# Callers seldom put a request in just the same words. Beyond this share of them, a piece loses as a
# pair does, however much it sounds like a request.
MOST_VERBATIM = 0.25


@frozen
class Routine:
    pairs: "_Phrases"
    wholes: "_Phrases"
    call_count: int

    @staticmethod
    def of(terms: TurnTerms, rows: Ints, said: Floats, asked: Floats) -> "Routine":
        """From each piece's call, and the probabilities that it counts and is the request."""
        pairs, pieces = _pairs(terms)
        return Routine(
            _Phrases.of(pairs, rows[pieces], said[pieces], asked[pieces]),
            _Phrases.of(_wholes(terms), rows, said, asked),
            int(rows[-1]) + 1 + SPARE_CALLS,
        )

    def log_odds(self, terms: TurnTerms) -> Floats:
        """What each piece loses, as a request, by being routine."""
        others, elsewhere = self.pairs.find(_pairs(terms)[0])
        offsets = terms.pair_offsets
        by_pairs = run_sums(others * elsewhere, offsets) / run_lengths(offsets).clip(1)
        verbatim = self.wholes.find(_wholes(terms))[0]
        excess = np.maximum(
            by_pairs / self.call_count - USUAL_SHARE, verbatim / self.call_count - MOST_VERBATIM
        )
        log_odds: Floats = SHARE_LOG_ODDS * excess.clip(0) + STOCK_LOG_ODDS * self.stock(terms)
        return log_odds

    def stock(self, terms: TurnTerms) -> Floats:
        """From 0 to 1: how far each piece recurs word for word, beside some other request."""
        others, elsewhere = self.wholes.find(_wholes(terms))
        stock: Floats = elsewhere * others / (others + HALF_AT)
        return stock


@frozen
class _Phrases:
    """Those that recur. Each array ends with a 0, for any other phrase."""

    index: KeyIndex
    others: Floats  # how many calls say it, beyond the first
    # The share of those whose request is another piece. It is squared, because a finder that knows
    # little often prefers another piece to the true request.
    elsewhere: Floats

    @staticmethod
    def of(keys: Keys, rows: Ints, said: Floats, asked: Floats) -> "_Phrases":
        """From an entry for each use of a phrase. A call counts once."""
        keys, phrases = np.unique(keys, return_inverse=True)
        width = rows.max(initial=0) + 1
        cells, cell_of_use = np.unique(phrases * width + rows, return_inverse=True)
        saying, asking = (
            np.bincount(cells // width, np.bincount(cell_of_use, weights).clip(0, 1))
            for weights in (said, asked)
        )
        recurs = saying > 1
        elsewhere = np.square(1 - (asking[recurs] / saying[recurs]).clip(0, 1))
        others = saying[recurs] - 1
        return _Phrases(KeyIndex(keys[recurs]), np.append(others, 0), np.append(elsewhere, 0))

    def find(self, keys: Keys) -> tuple[Floats, Floats]:
        places = self.index.find(keys)
        return self.others[places], self.elsewhere[places]


def _pairs(terms: TurnTerms) -> tuple[Keys, Ints]:
    """A hash of each pair of words, and the piece that it is in."""
    return terms.keys[len(terms.tokens.words) :], owners(terms.pair_offsets)


def _wholes(terms: TurnTerms) -> Keys:
    """A hash of each piece."""
    return terms.reduced(np.add, scrambled(terms.keys))
