"""The default features: tf-idf of words, word pairs and the letter n-grams inside words.

Each of those blocks is scaled to a fixed length. Squared lengths add up term by term, so a
word's letter n-grams are cut and weighed once, not once a row. Unknown terms count towards a
length as the rarest do, which makes an unfamiliar text score low in every class.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from callclass.arrays import Floats, Ints, Keys, Sparse, lengths_of, offsets_of, owners, run_sums
from callclass.features.matrices import Features, Spelling
from callclass.features.terms import Terms
from callclass.features.vocabulary import Located, Vocabulary, side_by_side
from callclass.hashing import KeyIndex, chain, distinct, sequence_keys
from callclass.stored import Arrays, Stored
from callclass.text.tokeniser import code_points

SHORTEST, LONGEST = 2, 5
LETTERS_READ = 32  # of any one word
FEW_ROWS, MANY_ROWS = 500, 10_000
# With few rows, and with many. The fewer there are, the more the letters matter.
WORD_LENGTH, PHRASE_LENGTH, LETTER_LENGTH = (0.4, 0.6), (0.6, 0.9), (1.4, 1.4)
IDF_POWER = 0.75, 0.5  # below 1, since Adagrad favours rare terms already


def for_size(rows: int, setting: tuple[float, float]) -> float:
    """A setting between its values for few rows and for many."""
    return float(np.interp(np.log(max(rows, 1)), np.log([FEW_ROWS, MANY_ROWS]), setting))


def letter_grams(words: list[str]) -> tuple[Keys, Ints]:
    """The hashes of each word's letter n-grams, with a space on either side, and their offsets."""
    lengths = lengths_of(words)
    if lengths.max(initial=0) > LETTERS_READ:
        return letter_grams([word[:LETTERS_READ] for word in words])
    codes = code_points(f" {'  '.join(words)} " + " " * LONGEST)
    offsets = offsets_of(lengths + 2)
    size = int(offsets[-1])
    room = np.repeat(offsets[1:], lengths + 2) - np.arange(size)
    sizes = np.arange(SHORTEST, LONGEST + 1)
    windows = np.empty((size, len(sizes)), dtype=np.uint64)
    keys = sequence_keys([codes[:size]])
    for column, length in enumerate(sizes.tolist()):
        windows[:, column] = keys = chain(keys, codes[length - 1 : size + length - 1])
    counts = np.maximum(lengths[:, None] + 3 - sizes, 0).sum(axis=1)
    return windows[room[:, None] >= sizes], offsets_of(counts)


@dataclass(frozen=True)
class Subwords:
    """Each idf array ends with the value for an unknown term."""

    term_idf: Floats
    gram_keys: Keys
    gram_idf: Floats
    lengths: Floats  # of the words, of each longer kind of term, and of the letters

    @staticmethod
    def fit(terms: Terms, rows_with_term: Ints, most_grams: int) -> "Subwords":
        """Learn idf from distinct texts, for at most `most_grams` letter n-grams."""
        singles = terms.grams[0]
        uses = np.bincount(singles.ids[0], minlength=len(terms.words))
        keys, offsets = letter_grams(terms.words)
        firsts, numbers = distinct(keys)
        gram_uses = np.bincount(numbers, uses[owners(offsets)], len(firsts))
        by_use = np.lexsort([keys[firsts], -gram_uses])[: min(most_grams, (gram_uses > 0).sum())]
        rows = len(terms)
        return Subwords(
            _idf(rows_with_term, rows),
            keys[firsts[by_use]],
            _idf(gram_uses[by_use], rows),
            np.array(
                [for_size(rows, length) for length in (WORD_LENGTH, PHRASE_LENGTH, LETTER_LENGTH)],
                dtype=np.float32,
            ),
        )

    def features(self, terms: Terms, vocabulary: Vocabulary) -> Features:
        blocks: list[Located] = []
        for start, block in zip(vocabulary.starts(), vocabulary.locate(terms), strict=False):
            own = np.append(self.term_idf[-1], self.term_idf[start : start + block.width])
            idf = own.take(block.columns + 1)
            weighted = block.values * idf
            weighted *= _scales(weighted * idf, block.offsets, self.lengths[1 if blocks else 0])
            blocks.append(replace(block, values=weighted))
        return Features(side_by_side(blocks), self._spelling(terms))

    def _spelling(self, terms: Terms) -> Spelling:
        keys, offsets = letter_grams(terms.words)
        columns = self._gram_index.find(keys)
        idf = self.gram_idf.take(columns)
        singles = terms.grams[0]
        squares = run_sums(idf * idf, offsets).take(singles.ids[0]) * singles.values
        values = singles.values * _scales(squares, singles.offsets, self.lengths[2])
        words: Sparse = csr_array(
            (values, singles.ids[0], singles.offsets.astype(np.int32)),
            shape=(len(terms), len(terms.words)),
        )
        return Spelling(words, Located(columns, idf, offsets, len(self.gram_keys)).matrix())

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @staticmethod
    def restore(stored: Stored, term_count: int) -> "Subwords":
        keys = stored.keys("gram_keys", None)
        term_idf = stored.floats("term_idf", term_count + 1)
        return Subwords(
            term_idf, keys, stored.floats("gram_idf", len(keys) + 1), stored.floats("lengths", 3)
        )

    @cached_property
    def _gram_index(self) -> KeyIndex:
        return KeyIndex(self.gram_keys)


def _idf(uses: Ints | Floats, rows: int) -> Floats:
    rarity = (rows + 1) / (np.minimum(np.append(uses, 1), rows) + 1)
    idf: Floats = ((1 + np.log(rarity)) ** for_size(rows, IDF_POWER)).astype(np.float32)
    return idf


def _scales(squares: Floats, offsets: Ints, length: float) -> Floats:
    """For each entry, the factor that brings its row to `length`."""
    scales = length / np.sqrt(np.maximum(run_sums(squares, offsets), 1e-12))
    return np.repeat(scales, np.diff(offsets))
