"""The default view: tf-idf of words with their runs of letters, and of phrases (longer terms).

Each of those two blocks is scaled to a fixed length. Squared lengths add up word by word, so a
known word is cut into letters only in training, and a row costs what it would in a plain word
model. Unknown terms count towards a length as the rarest do, which makes an unfamiliar text
score low in every class.
"""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Self, TypeAlias

import numpy as np

from callclass.core.arrays import Floats, Ints, Sparse, owners, pick, run_lengths, run_sums
from callclass.core.frozen import frozen
from callclass.core.hashing import distinct
from callclass.core.sparse_rows import SparseRows
from callclass.core.stored import Between, FromHolder, Shape
from callclass.data.calls import Calls
from callclass.features.bag_keys import word_keys
from callclass.features.letters import Letters, letter_runs
from callclass.features.term_counts import TermCounts
from callclass.features.views import View
from callclass.features.vocabulary import Vocabulary, counted_rows
from callclass.text.terms import Terms

FEW_ROWS, MANY_ROWS = 500, 10_000
WORD_LENGTH = 1.5
# With few rows, and with many. The fewer there are, the less can be learnt from pairs.
PHRASE_LENGTH = 0.6, 0.9
IDF_POWER = 1.0, 0.5  # with many rows, Adagrad favours rare terms already
SHORTEST_SHARE = 0.02
MOST_DENSE_CLASSES = 512  # with more, a term has weights for only some
_TINY = 1e-12
# Calls x the words that the vocabulary lacks, and those words x runs of letters.
NewWords: TypeAlias = tuple[SparseRows, SparseRows] | None


def for_size(rows: int, setting: tuple[float, float]) -> float:
    """A setting between its values for few rows and for many."""
    return float(np.interp(np.log(max(rows, 1)), np.log([FEW_ROWS, MANY_ROWS]), setting))


@frozen
class SubwordRows:
    """In each matrix a row's columns ascend, so its sums do not depend on the other rows."""

    phrases: SparseRows  # calls x the vocabulary's terms of several words
    words: SparseRows  # calls x its words
    new: NewWords
    view: "SubwordView"

    def __getitem__(self, rows: Ints | slice) -> "SubwordRows":
        new = self.new and (self.new[0][rows], self.new[1])
        return SubwordRows(self.phrases[rows], self.words[rows], new, self.view)

    def all_words(self) -> tuple[Sparse, Sparse]:
        """Calls x words, known and new; and those words x `view.spellings`' columns."""
        from scipy.sparse import csr_array, vstack

        known = self.view.spellings
        if self.new is None:
            return self.words.tocsr(), known
        words, letters = self.new
        letters = replace(letters, indices=letters.indices + known.shape[0], width=known.shape[1])
        all_words = SparseRows.side_by_side([self.words, words], words.shape[0])
        return all_words.tocsr(), csr_array(vstack([known, letters.tocsr()], format="csr"))


@frozen
class SubwordView(View[SubwordRows]):
    name = "subwords"
    vocabulary: Annotated[Vocabulary, FromHolder]
    letters: Letters
    idf: Annotated[Floats, Shape("known_terms+1")]  # for an unknown term, then for each column
    # Of the words with their letters, and of each kind of phrase.
    lengths: Annotated[Floats, Shape(2)]
    word_squares: Annotated[Floats, Shape("known_words")]  # the squared length of each known word
    # A text whose distinct words' squares add up to less is shorter than most, and is not scaled
    # up as far: one weak word must not weigh as much as a sentence.
    least_squares: Annotated[float, Between(0, 1e12)] = 0.0

    @classmethod
    def fit(cls, kept: TermCounts, every: TermCounts, most_runs: int, sample: Terms) -> Self:
        """The `kept` terms get columns, and so do the commonest runs of `every` word."""
        words, rows = every.vocabulary.words, every.calls
        keys, offsets = letter_runs(words)
        firsts, numbers = distinct(keys)
        run_uses = np.bincount(numbers, every.word_uses(words)[owners(offsets)], len(firsts))
        by_use = np.lexsort([keys[firsts], -run_uses])[: min(most_runs, (run_uses > 0).sum())]
        letters = Letters(keys[firsts[by_use]], _idf(run_uses[by_use], rows))
        lengths = np.array([WORD_LENGTH, for_size(rows, PHRASE_LENGTH)], dtype=np.float32)
        view = cls.of(kept.vocabulary, letters, _idf(kept.uses, rows), lengths)
        squares = view._words(sample, kept.vocabulary.word_numbers(sample))[2][1]
        return replace(view, least_squares=float(np.quantile(squares, SHORTEST_SHARE)))

    @classmethod
    def of(cls, vocabulary: Vocabulary, letters: Letters, idf: Floats, lengths: Floats) -> Self:
        squares = np.square(idf[1 : 1 + vocabulary.starts[1]])
        squares += letters.of_words(pick(vocabulary.words, vocabulary.ngrams[0][0]))[1]
        return cls(vocabulary, letters, idf, lengths, squares)

    def borrowing(self, words: list[str]) -> Self:
        """With a column for each of these new words. They weigh as unknown ones did."""
        old = self.vocabulary
        singles = np.append(old.ngrams[0], len(old.words) + np.arange(len(words), dtype=np.int32))
        vocabulary = Vocabulary(old.words + words, (singles[None], *old.ngrams[1:]), len(words))
        idf = np.insert(self.idf, 1 + old.starts[1], np.full(len(words), self.idf[0]))
        squares = self.of(vocabulary, self.letters, idf, self.lengths).word_squares
        return replace(self, vocabulary=vocabulary, idf=idf, word_squares=squares)

    def transform(self, calls: Calls, terms: Terms, numbers: Ints) -> SubwordRows:
        words, new, squares = self._words(terms, numbers)
        scales = self.word_scales(*squares)
        for counts in [words, new[0]] if new else [words]:
            _weigh_in_place(counts, scales.repeat(run_lengths(counts.indptr)))
        phrases = [self._phrases(terms, numbers, n) for n in range(2, len(self.idf_by_length) + 1)]
        return SubwordRows(SparseRows.side_by_side(phrases, len(terms)), words, new, self)

    def word_scales(self, squares: Floats, distinct_squares: Floats) -> Floats:
        """From the squared length of each row's words, and the same if none were repeated."""
        shortness = np.maximum(self.least_squares / np.maximum(distinct_squares, _TINY), 1)
        return _scales(self.lengths[0], squares * shortness)

    def phrase_scales(self, squares: Floats) -> Floats:
        return _scales(self.lengths[1], squares)

    def new_words(self, words: list[str], ids: Ints) -> tuple[Ints, SparseRows, Floats]:
        """These of the words in an order that no other changes, their letters and their squares."""
        ids = ids[np.argsort(word_keys(pick(words, ids)))]
        letters, squares = self.letters.of_words(pick(words, ids))
        return ids, letters, squares + self.idf[0] ** 2

    def _words(self, terms: Terms, numbers: Ints) -> tuple[SparseRows, NewWords, Floats]:
        """Counts of the known words, of the new ones with their letters, and `_squares`."""
        singles = terms.ngrams[0]
        columns = self.vocabulary.columns(singles.ids, numbers)
        words = counted_rows(columns, singles, len(self.word_squares))
        squares = _squares(words, self.word_squares)
        if columns.min(initial=0) == 0:
            return words, None, squares
        unknown = np.bincount(singles.ids[0].compress(columns < 0)).nonzero()[0]
        used, letters, new_squares = self.new_words(terms.words, unknown)
        places = np.full(len(numbers), -1, dtype=np.int32)
        places[used] = np.arange(len(used))
        new = counted_rows(places.take(singles.ids[0]), singles, len(used))
        return words, (new, letters), squares + _squares(new, new_squares)

    def _phrases(self, terms: Terms, numbers: Ints, length: int) -> SparseRows:
        ngrams, known_idf = terms.of_length(length), self.idf_by_length[length - 1]
        columns = self.vocabulary.columns(ngrams.ids, numbers)
        counts = counted_rows(columns, ngrams, len(known_idf))
        idf = known_idf.take(counts.indices)
        squares = run_sums(counts.data * idf * idf, counts.indptr)
        squares += run_sums(ngrams.values * (columns < 0), ngrams.offsets) * self.idf[0] ** 2
        scales = self.phrase_scales(squares)
        _weigh_in_place(counts, idf * scales.repeat(run_lengths(counts.indptr)))
        return counts

    @cached_property
    def spellings(self) -> Sparse:
        """For training: each known word as itself and its runs of letters."""
        words = pick(self.vocabulary.words, self.vocabulary.ngrams[0][0])
        places = np.arange(len(words) + 1, dtype=np.int32)
        identity = SparseRows(self.idf[places[1:]], places[:-1], places, len(words))
        letters = self.letters.of_words(words)[0]
        return SparseRows.side_by_side([identity, letters], len(words)).tocsr()

    @cached_property
    def idf_by_length(self) -> list[Floats]:
        return np.split(self.idf[1:], self.vocabulary.starts[1:-1])

    def with_columns(self, rows: SubwordRows, more: SparseRows) -> SubwordRows:
        return replace(rows, phrases=SparseRows.side_by_side([rows.phrases, more], more.shape[0]))

    def with_sizes(self, sizes: dict[str, int]) -> dict[str, int]:
        words, letters = self.vocabulary.starts[1], len(self.letters.keys)
        return sizes | {"words": words, "phrases": len(self.vocabulary) - words, "letters": letters}


def _idf(uses: Ints | Floats, rows: int) -> Floats:
    rarity = (rows + 1) / (np.minimum(np.append(1, uses), rows) + 1)
    idf: Floats = ((1 + np.log(rarity)) ** for_size(rows, IDF_POWER)).astype(np.float32)
    return idf


def _scales(length: float, squares: Floats) -> Floats:
    """What brings each row to this length. One with no terms gets 0."""
    scales: Floats = length / np.sqrt(np.maximum(squares, _TINY)) * (squares > 0)
    return scales


def _squares(counts: SparseRows, of_column: Floats) -> Floats:
    """Each row's squared length; and below that, the same if no word were repeated."""
    squares = of_column.take(counts.indices)
    return np.array(
        [run_sums(values, counts.indptr) for values in (squares * counts.data, squares)]
    )


def _weigh_in_place(counts: SparseRows, factors: Floats) -> None:
    """A term that occurs k times weighs the root of k, as it adds k to the squared length."""
    np.sqrt(counts.data, out=counts.data)
    np.multiply(counts.data, factors, out=counts.data)
