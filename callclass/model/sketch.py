"""What a model keeps of its training texts, to notice a file that overlaps them.

Many callers say "I want to pay my bill", so finding that in two files shows nothing. Only the
unusual texts are compared: those that are least probable, given how common their words are.
"""

import zlib
from typing import Annotated

import numpy as np

from callclass.core.arrays import Floats, Ints, Keys, run_sums
from callclass.core.frozen import frozen
from callclass.core.hashing import scrambled
from callclass.core.stored import Between, Shape, require
from callclass.text.tokens import Tokens

# A text is unusual if it is among this share of the distinct ones, or has this many bits.
UNUSUAL_SHARE, UNUSUAL_SURPRISAL = 0.25, 64
MOST_TEXTS = 700_000  # which set half of the most bits
BITS_A_TEXT, MOST_BITS = 64, 1 << 20
WORD_BUCKETS = 1024
TOLERATED_SHARE, RISK = 0.1, 0.001  # of rows that were trained on; of a false alarm


@frozen
class Sketch:
    """A Bloom filter with one hash."""

    bits: Annotated[Keys, Shape(None)]  # 64 in each
    surprisals: Annotated[Floats, Shape(WORD_BUCKETS)]  # in whole bits, of the words by their hash
    least_surprisal: Annotated[float, Between(1, 1e15)]  # of an unusual text
    rows: Annotated[int, Between(0, 1 << 40)]  # that had one
    novelty: Annotated[float, Between(0, 1)]  # how often an unusual text is a new one, by nature

    @staticmethod
    def of(texts: Tokens, text_of_row: Ints) -> "Sketch":
        hashes = _word_hashes(texts)
        counts = 1 + np.bincount(hashes % WORD_BUCKETS, texts.uses(), WORD_BUCKETS)
        surprisals = np.rint(np.log2(counts.sum() / counts)).astype(np.float32)
        of_texts = _sums(surprisals[hashes % WORD_BUCKETS], texts)
        falling = np.sort(of_texts)[::-1]
        unusual = min(falling[int(UNUSUAL_SHARE * len(falling))], UNUSUAL_SURPRISAL)
        least = float(falling[MOST_TEXTS:].max(initial=max(1, unusual)))
        keys, uses = _keys(hashes, texts, text_of_row[of_texts[text_of_row] >= least])
        is_set = np.zeros(min(BITS_A_TEXT * max(1, len(keys)), MOST_BITS), dtype=np.bool_)
        is_set[keys % len(is_set)] = True
        bits, rows = np.packbits(is_set).view("<u8"), int(uses.sum())
        return Sketch(bits, surprisals, least, rows, _novelty(uses, rows))

    def check(self) -> None:
        require(len(self.bits), "its sketch is empty")

    def overlap(self, texts: Tokens, text_of_row: Ints) -> float:
        """About what share of these rows were trained on. 0 unless it is clearly too many."""
        from scipy.special import bdtrc

        hashes = _word_hashes(texts)
        is_unusual = _sums(self.surprisals[hashes % WORD_BUCKETS], texts) >= self.least_surprisal
        keys, uses = _keys(hashes, texts, text_of_row[is_unusual[text_of_row]])
        is_set = np.unpackbits(self.bits.view(np.uint8))
        found = int(is_set[keys % len(is_set)].sum())
        # The share of new texts that are not found. Training may have had its repeats removed.
        unseen = min(self.novelty, _novelty(uses, self.rows)) * (1 - is_set.mean())
        if not found or bdtrc(found - 1, len(keys), 1 - unseen * (1 - TOLERATED_SHARE)) > RISK:
            return 0.0
        return float(1 - (1 - found / len(keys)) / unseen)


def _word_hashes(texts: Tokens) -> Ints:
    encoded = (word.encode(errors="replace") for word in texts.words)
    return np.fromiter(map(zlib.crc32, encoded), np.uint32, len(texts.words))


def _sums(by_word: Ints | Floats, texts: Tokens) -> Floats:
    sums = [run_sums(by_word.take(block.ids), block.offsets) for block in texts.blocks()]
    return np.concatenate(sums)


def _keys(hashes: Ints, texts: Tokens, chosen: Ints) -> tuple[Keys, Ints]:
    """The distinct keys of the chosen texts, whatever their words' order, and each key's uses."""
    sums = _sums(hashes, texts).astype(np.uint64)
    return np.unique(scrambled(sums[chosen]) >> np.uint64(32), return_counts=True)


def _novelty(uses: Ints, rows: int) -> float:
    """The probability that a text is new after so many rows, judged by a sample's repeats.

    Good-Turing's estimate is for the sample's own size. It is carried on as a power law, with the
    slope that it has there.
    """
    once, twice, sampled = (uses == 1).sum(), (uses == 2).sum(), uses.sum()
    if not once:
        return 0.0
    return float(once / sampled * max(1, rows / sampled) ** (-2 * twice / once))
