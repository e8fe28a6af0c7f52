"""Hash tables over 64-bit keys, probed for a whole array at a time."""

from collections.abc import Iterable

import numpy as np

from callclass.core.arrays import Ints, Keys

# Model files hold keys made with this odd constant, so it can never change.
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_NO_SYMBOLS = np.full(1, MULTIPLIER)


def chain(keys: Keys, symbols: Ints) -> Keys:
    """The key of each sequence once one more symbol follows it."""
    chained = np.add(keys, symbols, dtype=np.uint64, casting="unsafe")
    chained *= MULTIPLIER
    return chained


def sequence_keys(positions: Iterable[Ints]) -> Keys:
    """One key for each column of equally long rows of symbols."""
    keys = _NO_SYMBOLS
    for symbols in positions:
        keys = chain(keys, symbols)
    return keys


def scrambled(keys: Keys) -> Keys:
    """A one-to-one mix, after which sums of keys no longer cancel."""
    mixed: Keys = keys >> np.uint64(32)
    mixed ^= keys
    mixed *= MULTIPLIER
    return mixed


def _slots(keys: Keys, bits: int) -> Ints:
    mixed = scrambled(keys)
    mixed >>= 64 - bits
    return mixed.view(np.int64)


def distinct(keys: Keys) -> tuple[Ints, Ints]:
    """One position for each distinct key, ascending, and each key's index among those."""
    bits = max(10, len(keys).bit_length())
    table = np.empty(1 << bits, dtype=np.int32)
    pending = positions = np.arange(len(keys), dtype=np.int32)
    chosen = np.empty(len(keys), dtype=np.int32)
    remaining = salted = keys
    while len(pending):
        # Every key writes its position to a slot. Those that read back an equal key are done.
        slots = _slots(salted, bits)
        table[slots] = pending
        winners = table.take(slots)
        chosen[pending] = winners
        lost = (keys.take(winners) != remaining).nonzero()[0]
        pending, remaining, salted = pending[lost], remaining[lost], salted[lost] * MULTIPLIER
    firsts = (chosen == positions).nonzero()[0]
    table[firsts] = np.arange(len(firsts))
    return firsts, table.take(chosen)


class KeyIndex:
    """Finds keys in a fixed array of them, by linear probing."""

    def __init__(self, keys: Keys) -> None:
        self._bits = len(keys).bit_length() + 3
        # Slots count from 1, and 0 is empty: numpy is ten times slower with negative indices.
        self._keys = np.append(np.uint64(0), keys)
        slots = _slots(keys, self._bits)
        order = slots.argsort()
        steps = np.arange(len(keys))
        places = np.maximum.accumulate(slots[order] - steps) + steps
        self._table = np.zeros((1 << self._bits) + len(keys) + 1, dtype=np.int32)
        self._table[places] = order + 1

    def find(self, keys: Keys) -> Ints:
        """Each key's position, or -1."""
        slots = _slots(keys, self._bits)
        found = self._table.take(slots)
        pending = ((self._keys.take(found) != keys) & (found > 0)).nonzero()[0]
        while len(pending):
            slots[pending] += 1
            found[pending] = probed = self._table.take(slots[pending])
            pending = pending[(self._keys.take(probed) != keys[pending]) & (probed > 0)]
        return found - 1
