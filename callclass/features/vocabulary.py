"""The terms that a model knows, each with its column."""

from functools import cached_property
from itertools import accumulate
from typing import Annotated

import numpy as np

from callclass.core.arrays import Bools, Ints, Sparse, look_up, pick, positions_of
from callclass.core.frozen import frozen
from callclass.core.hashing import KeyIndex, distinct, sequence_keys
from callclass.core.sparse_rows import SparseRows
from callclass.core.stored import Between, Shape, require
from callclass.text.digits import has_long_number, zeros
from callclass.text.terms import NGrams, Terms


def counted_rows(columns: Ints, ngrams: NGrams, width: int) -> SparseRows:
    """Each row's total for each column, in their order."""
    return SparseRows.of_entries(columns, ngrams.values, ngrams.offsets, width).summed()


@frozen
class Vocabulary:
    """Columns run through single words, then pairs and so on, each in alphabetical order."""

    # Every word seen in training, even if selection dropped its column.
    words: Annotated[list[str], Shape("seen_words")]
    # For each length n: n x terms, indices of words.
    ngrams: tuple[Annotated[Ints, Shape(None, None), Between(0, "seen_words")], ...]
    # How many of the words, at the end and unsorted, came from an encoder and not from training.
    borrowed: int = 0

    def __len__(self) -> int:
        return self.starts[-1]

    @staticmethod
    def of(terms: Terms) -> "Vocabulary":
        return Vocabulary.numbering(terms)[0]

    @staticmethod
    def numbering(terms: Terms) -> "tuple[Vocabulary, list[Ints]]":
        """The vocabulary of these terms, and each term's column among those of its length."""
        used = np.zeros(len(terms.words), dtype=np.bool_)
        for ngrams in terms.ngrams:
            used[ngrams.ids.ravel()] = True
        words = sorted(set(pick(terms.words, np.flatnonzero(used))))
        numbers = look_up(positions_of(words), terms.words)
        kept, columns = [], list[Ints]()
        for ngrams in terms.ngrams:
            ids = numbers.take(ngrams.ids)
            firsts, places = distinct(sequence_keys(ids))
            ids = ids.take(firsts, axis=1)
            order = np.lexsort(ids[::-1])
            ranks = np.empty(len(order), dtype=np.int32)
            ranks[order] = np.arange(len(order))
            kept.append(ids.take(order, axis=1))
            columns.append(ranks.take(places))
        return Vocabulary(words, tuple(kept)), columns

    def word_numbers(self, terms: Terms) -> Ints:
        """Each word's index in the vocabulary, or -1. An unknown number is looked up as zeros."""
        numbers = look_up(self._word_index, terms.words)
        new = (numbers < 0).nonzero()[0].tolist()
        for place, word in zip(new, map(terms.words.__getitem__, new), strict=True):
            if not word.isalpha() and has_long_number(word):
                numbers[place] = self._word_index.get(zeros(word), -1)
        return numbers

    def were_trained(self, numbers: Ints) -> Bools:
        """Which of `word_numbers` are of words that training saw."""
        return (numbers >= 0) & (numbers < len(self.words) - self.borrowed)

    def word_columns(self, numbers: Ints) -> Ints:
        return self._column_of_word.take(numbers + 1)

    def columns(self, ids: Ints, numbers: Ints) -> Ints:
        """The column of each n-gram among those of its length, or -1."""
        if len(ids) == 1:
            columns: Ints = self.word_columns(numbers).take(ids[0])
            return columns
        return self._indexes[len(ids) - 2].find(sequence_keys(numbers.take(ids)))

    def counts(self, terms: Terms, numbers: Ints | None = None) -> Sparse:
        numbers = self.word_numbers(terms) if numbers is None else numbers
        blocks = []
        for known in self.ngrams:
            found = terms.of_length(len(known))
            blocks.append(counted_rows(self.columns(found.ids, numbers), found, known.shape[1]))
        return SparseRows.side_by_side(blocks, len(terms)).tocsr()

    def select(self, columns: Ints) -> "Vocabulary":
        """Only these columns, which ascend."""
        parts = np.split(columns, np.searchsorted(columns, self.starts[1:-1]))
        kept = zip(self.ngrams, parts, self.starts, strict=False)
        return Vocabulary(
            self.words, tuple(ids.take(part - start, axis=1) for ids, part, start in kept)
        )

    @cached_property
    def starts(self) -> list[int]:
        """The first column of each length, and then the number of columns."""
        return list(accumulate((ids.shape[1] for ids in self.ngrams), initial=0))

    def names(self) -> list[str]:
        return [
            " ".join(words)
            for ngrams in self.ngrams
            for words in zip(*(pick(self.words, ids) for ids in ngrams), strict=True)
        ]

    def sizes(self) -> dict[str, int]:
        return {"known_terms": len(self), "known_words": self.starts[1]}

    def check(self) -> None:
        lengths = [len(ids) for ids in self.ngrams]
        require(lengths and lengths == list(range(1, len(lengths) + 1)), "ngrams is out of order")

    @cached_property
    def _word_index(self) -> dict[str, int]:
        return positions_of(self.words)

    @cached_property
    def _column_of_word(self) -> Ints:
        """It starts with the entry for an unknown word."""
        columns = np.full(len(self.words) + 1, -1, dtype=np.int32)
        columns[self.ngrams[0][0] + 1] = np.arange(self.starts[1])
        return columns

    @cached_property
    def _indexes(self) -> list[KeyIndex]:
        return [KeyIndex(sequence_keys(ids)) for ids in self.ngrams[1:]]
