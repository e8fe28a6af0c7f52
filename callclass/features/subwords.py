"""The default features: tf-idf of words with their letter n-grams, and of word pairs.

Each of those two blocks is scaled to a fixed length. Squared lengths add up word by word, so a
word is cut into letters and scored once a batch, and a row costs what it would in a plain word
model. Unknown terms count towards a length as the rarest do, which makes an unfamiliar text
score low in every class.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from callclass.arrays import Floats, Ints, Keys, lengths_of, offsets_of, owners, run_sums
from callclass.features.matrices import Features, Spelling
from callclass.features.terms import Terms
from callclass.features.vocabulary import Located, Vocabulary, side_by_side
from callclass.hashing import KeyIndex, chain, distinct, sequence_keys
from callclass.stored import Arrays, Stored
from callclass.text.tokeniser import code_points

SHORTEST, LONGEST = 2, 5
LETTERS_READ = 32  # of any one word
FEW_ROWS, MANY_ROWS = 500, 10_000
WORD_LENGTH = 1.5
# With few rows, and with many. The fewer there are, the less can be learnt from pairs.
PHRASE_LENGTH = 0.6, 0.9
IDF_POWER = 1.0, 0.5  # with many rows, Adagrad favours rare terms already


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
    """Each idf array starts with the value for an unknown term, which has the column -1."""

    term_idf: Floats
    gram_keys: Keys
    gram_idf: Floats
    lengths: Floats  # of the words with their letters, and of each longer kind of term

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
            np.array([WORD_LENGTH, for_size(rows, PHRASE_LENGTH)], dtype=np.float32),
        )

    def widths(self, vocabulary: Vocabulary) -> tuple[int, int]:
        """The columns of `Features.terms`, and of `Spelling.grams`."""
        words = vocabulary.starts()[1]
        return len(vocabulary) - words, words + len(self.gram_keys)

    def features(self, terms: Terms, vocabulary: Vocabulary) -> Features:
        blocks = []
        for length, start in enumerate(vocabulary.starts()[1:-1], 2):
            block = vocabulary.locate(terms, length)
            own = np.append(self.term_idf[0], self.term_idf[1 + start : 1 + start + block.width])
            idf = own.take(block.columns + 1)
            weighted = block.values * idf
            weighted *= _scales(weighted * idf, block.offsets, self.lengths[1])
            blocks.append(replace(block, values=weighted))
        return Features(side_by_side(blocks, len(terms)), self._spelling(terms, vocabulary))

    def _spelling(self, terms: Terms, vocabulary: Vocabulary) -> Spelling:
        """A word's features are the word itself and its letter n-grams."""
        columns = vocabulary.word_columns(terms.words)
        idf = self.term_idf.take(columns + 1)
        blocks = [Located(columns, idf, np.arange(len(columns) + 1), vocabulary.starts()[1])]
        squares = idf * idf
        if len(self.gram_keys):
            keys, offsets = letter_grams(terms.words)
            columns = self._gram_index.find(keys)
            idf = self.gram_idf.take(columns + 1)
            blocks.append(Located(columns, idf, offsets, len(self.gram_keys)))
            squares += run_sums(idf * idf, offsets)
        singles = terms.grams[0]
        scales = _scales(
            squares.take(singles.ids[0]) * singles.values, singles.offsets, self.lengths[0]
        )
        words = Located(singles.ids[0], singles.values * scales, singles.offsets, len(terms.words))
        return Spelling(words.matrix(), side_by_side(blocks, len(terms.words)))

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @staticmethod
    def restore(stored: Stored, term_count: int) -> "Subwords":
        keys = stored.keys("gram_keys", None)
        term_idf = stored.floats("term_idf", term_count + 1)
        return Subwords(
            term_idf, keys, stored.floats("gram_idf", len(keys) + 1), stored.floats("lengths", 2)
        )

    @cached_property
    def _gram_index(self) -> KeyIndex:
        return KeyIndex(self.gram_keys)


def _idf(uses: Ints | Floats, rows: int) -> Floats:
    rarity = (rows + 1) / (np.minimum(np.append(1, uses), rows) + 1)
    idf: Floats = ((1 + np.log(rarity)) ** for_size(rows, IDF_POWER)).astype(np.float32)
    return idf


def _scales(squares: Floats, offsets: Ints, length: float) -> Floats:
    """For each entry, the factor that brings its row to `length`."""
    scales = length / np.sqrt(np.maximum(run_sums(squares, offsets), 1e-12))
    return np.repeat(scales, np.diff(offsets))
