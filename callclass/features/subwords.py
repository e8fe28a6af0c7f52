"""The default view: tf-idf of words with their runs of letters, and of phrases (longer terms).

Each of those two blocks is scaled to a fixed length. Squared lengths add up word by word, so a
known word is cut into letters only in training, and a row costs what it would in a plain word
model. Unknown terms count towards a length as the rarest do, which makes an unfamiliar text
score low in every class.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from callclass.core.arrays import Floats, Ints, Sparse, owners, pick, run_lengths, run_sums
from callclass.core.hashing import distinct
from callclass.core.stored import Arrays, Stored, nested
from callclass.data.calls import Calls
from callclass.features.letters import Letters, letter_runs
from callclass.features.views import View
from callclass.features.vocabulary import Vocabulary, side_by_side, sparse_rows
from callclass.text.terms import Terms

FEW_ROWS, MANY_ROWS = 500, 10_000
WORD_LENGTH = 1.5
# With few rows, and with many. The fewer there are, the less can be learnt from pairs.
PHRASE_LENGTH = 0.6, 0.9
IDF_POWER = 1.0, 0.5  # with many rows, Adagrad favours rare terms already


def for_size(rows: int, setting: tuple[float, float]) -> float:
    """A setting between its values for few rows and for many."""
    return float(np.interp(np.log(max(rows, 1)), np.log([FEW_ROWS, MANY_ROWS]), setting))


@dataclass(frozen=True)
class SubwordRows:
    phrases: Sparse  # calls x the vocabulary's terms of several words
    words: Sparse  # calls x their own distinct words
    word_columns: Ints  # where each of those stands in the vocabulary, or -1
    new_words: Ints  # those that stand nowhere
    new_letters: "Sparse | None"  # new words x runs of letters, if there are any
    view: "SubwordView"

    def __getitem__(self, rows: Ints | slice) -> "SubwordRows":
        return replace(self, phrases=self.phrases[rows], words=self.words[rows])

    def in_column_order(self) -> "SubwordRows":
        """The same values, laid out alike however the terms of a row were ordered."""
        phrases, words = self.phrases.copy(), self.words.copy()
        phrases.sum_duplicates()
        words.sum_duplicates()
        return replace(self, phrases=phrases, words=words)

    def spellings(self) -> Sparse:
        """`view.spellings` for these calls' own words, of which a new one has only letters."""
        known, places = self.view.spellings, np.maximum(self.word_columns, 0)
        if self.new_letters is None:
            return known[places] if known.shape[0] else known
        places[self.new_words] = known.shape[0] + np.arange(len(self.new_words))
        blank: Sparse = csr_array((len(self.new_words), known.shape[0]), dtype=known.dtype)
        new = side_by_side([blank, self.new_letters], len(self.new_words))
        return csr_array(vstack([known, new], format="csr"))[places]


@dataclass(frozen=True)
class SubwordView(View[SubwordRows]):
    name = "subwords"
    vocabulary: Vocabulary
    letters: Letters
    idf: Floats  # for an unknown term, then for each column
    lengths: Floats  # of the words with their letters, and of each kind of phrase
    word_squares: Floats  # the squared length of an unknown word alone, then of each known one

    @classmethod
    def fit(cls, terms: Terms, vocabulary: Vocabulary, uses: Ints, most_runs: int) -> Self:
        """Learn idf from distinct texts. `uses` counts the rows that have each term."""
        word_uses = np.bincount(terms.ngrams[0].ids[0], minlength=len(terms.words))
        keys, offsets = letter_runs(terms.words)
        firsts, numbers = distinct(keys)
        run_uses = np.bincount(numbers, word_uses[owners(offsets)], len(firsts))
        by_use = np.lexsort([keys[firsts], -run_uses])[: min(most_runs, (run_uses > 0).sum())]
        rows = len(terms)
        letters = Letters(keys[firsts[by_use]], _idf(run_uses[by_use], rows))
        lengths = np.array([WORD_LENGTH, for_size(rows, PHRASE_LENGTH)], dtype=np.float32)
        return cls.of(vocabulary, letters, _idf(uses, rows), lengths)

    @classmethod
    def of(cls, vocabulary: Vocabulary, letters: Letters, idf: Floats, lengths: Floats) -> Self:
        squares = np.square(idf[: 1 + vocabulary.starts[1]])
        squares[1:] += letters.of_words(pick(vocabulary.words, vocabulary.ngrams[0][0]))[1]
        return cls(vocabulary, letters, idf, lengths, squares)

    def transform(self, calls: Calls, terms: Terms, numbers: Ints) -> SubwordRows:
        singles, columns = terms.ngrams[0], self.vocabulary.word_columns(numbers)
        squares = self.word_squares.take(columns + 1)
        uses = np.bincount(singles.ids[0], minlength=len(columns))
        new_words, new_letters = ((columns < 0) & (uses > 0)).nonzero()[0], None
        if len(new_words):
            new_letters, own = self.letters.of_words(pick(terms.words, new_words))
            squares[new_words] += own
        squares = squares.take(singles.ids[0]) * singles.values
        values = singles.values * _scales(squares, singles.offsets, self.lengths[0])
        words = sparse_rows(singles.ids[0], values, singles.offsets, len(columns))
        phrases = [self._phrases(terms, numbers, n) for n in range(2, len(self._idf_by_length) + 1)]
        phrase_rows = side_by_side(phrases, len(terms))
        return SubwordRows(phrase_rows, words, columns, new_words, new_letters, self)

    def _phrases(self, terms: Terms, numbers: Ints, length: int) -> Sparse:
        own, known_idf = terms.of_length(length), self._idf_by_length[length - 1]
        columns = self.vocabulary.columns(own.ids, numbers)
        idf = known_idf.take(columns + 1)
        values = own.values * idf
        values *= _scales(values * idf, own.offsets, self.lengths[1])
        return sparse_rows(columns, values, own.offsets, len(known_idf) - 1)

    @cached_property
    def spellings(self) -> Sparse:
        """For training: each known word as itself and its runs of letters."""
        words = pick(self.vocabulary.words, self.vocabulary.ngrams[0][0])
        places = np.arange(len(words) + 1, dtype=np.int32)
        own = sparse_rows(places[:-1], self.idf[places[1:]], places, len(words))
        return side_by_side([own, self.letters.of_words(words)[0]], len(words))

    @cached_property
    def _idf_by_length(self) -> list[Floats]:
        parts = np.split(self.idf[1:], self.vocabulary.starts[1:-1])
        return [np.append(self.idf[0], part) for part in parts]

    def widths(self) -> dict[str, int]:
        words, letters = self.vocabulary.starts[1], len(self.letters.keys)
        return {"words": words, "phrases": len(self.vocabulary) - words, "letters": letters}

    def arrays(self) -> Arrays:
        own = {"idf": self.idf, "lengths": self.lengths, "word_squares": self.word_squares}
        return {**own, **nested("letters", self.letters.arrays())}

    @classmethod
    def restore(cls, stored: Stored, vocabulary: Vocabulary) -> Self:
        return cls(
            vocabulary,
            Letters.restore(stored.part("letters")),
            stored.floats("idf", len(vocabulary) + 1),
            stored.floats("lengths", 2),
            stored.floats("word_squares", vocabulary.starts[1] + 1),
        )


def _idf(uses: Ints | Floats, rows: int) -> Floats:
    rarity = (rows + 1) / (np.minimum(np.append(1, uses), rows) + 1)
    idf: Floats = ((1 + np.log(rarity)) ** for_size(rows, IDF_POWER)).astype(np.float32)
    return idf


def _scales(squares: Floats, offsets: Ints, length: float) -> Floats:
    """For each entry, the factor that brings its row to `length`."""
    scales: Floats = length / np.sqrt(np.maximum(run_sums(squares, offsets), 1e-12))
    return scales.repeat(run_lengths(offsets))
