"""The terms that a model knows, each with its column."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from scipy.sparse import csr_array, hstack

from callclass.arrays import Floats, Ints, Sparse, filter_runs, look_up, pick, positions_of
from callclass.features.terms import Terms
from callclass.hashing import KeyIndex, distinct, sequence_keys
from callclass.stored import Arrays, Stored, require, string_array


@dataclass(frozen=True)
class Located:
    """One length's entries with their columns within that length: -1 for an unknown term."""

    columns: Ints
    values: Floats
    offsets: Ints
    width: int

    def matrix(self) -> Sparse:
        values, columns, offsets = self.values, self.columns, self.offsets
        if columns.min(initial=0) < 0:
            known = columns >= 0
            places = np.flatnonzero(known)
            values, columns = values.take(places), columns.take(places)
            offsets = filter_runs(offsets, known)
        shape = (len(offsets) - 1, self.width)
        return csr_array((values, columns, offsets.astype(np.int32)), shape=shape)


def side_by_side(blocks: list[Located], rows: int) -> Sparse:
    """A matrix that keeps each row's entries in the order given, repeats and all."""
    if not blocks:
        return csr_array(np.zeros((rows, 0), dtype=np.float32))
    stacked: Sparse = hstack([block.matrix() for block in blocks], format="csr", dtype=np.float32)
    return stacked


@dataclass(frozen=True)
class Vocabulary:
    """Columns run through single words, then pairs and so on, each in alphabetical order."""

    words: list[str]  # every word seen in training, even if selection dropped its column
    grams: tuple[Ints, ...]  # for each length n: n x terms, indices of words

    def __len__(self) -> int:
        return sum(grams.shape[1] for grams in self.grams)

    @staticmethod
    def of(terms: Terms) -> "Vocabulary":
        used = np.zeros(len(terms.words), dtype=np.bool_)
        for grams in terms.grams:
            used[grams.ids.ravel()] = True
        words = sorted(set(pick(terms.words, np.flatnonzero(used))))
        numbers = look_up(positions_of(words), terms.words)
        kept = []
        for grams in terms.grams:
            ids = numbers.take(grams.ids)
            ids = ids.take(distinct(sequence_keys(ids))[0], axis=1)
            kept.append(ids.take(np.lexsort(ids[::-1]), axis=1))
        return Vocabulary(words, tuple(kept))

    def word_numbers(self, words: list[str]) -> Ints:
        """Each word's index in `self.words`, or -1. A batch's list is asked about often."""
        if not self._last_lookup or self._last_lookup[0][0] is not words:
            self._last_lookup[:] = [(words, look_up(self._word_index, words))]
        return self._last_lookup[0][1]

    def word_columns(self, words: list[str]) -> Ints:
        return self._gram_indexes[0].find(sequence_keys([self.word_numbers(words)]))

    def locate(self, terms: Terms, length: int) -> Located:
        width = self.grams[length - 1].shape[1]
        grams = terms.of_length(length)
        if length == 1:
            columns = self.word_columns(terms.words).take(grams.ids[0])
        else:
            keys = sequence_keys(self.word_numbers(terms.words).take(grams.ids))
            columns = self._gram_indexes[length - 1].find(keys)
        return Located(columns, grams.values, grams.offsets, width)

    def counts(self, terms: Terms) -> Sparse:
        blocks = [self.locate(terms, len(grams)) for grams in self.grams]
        matrix = side_by_side(blocks, len(terms)).copy()
        matrix.sum_duplicates()
        return matrix

    def select(self, columns: Ints) -> "Vocabulary":
        """Only these columns, which ascend."""
        starts = self.starts()
        parts = np.split(columns, np.searchsorted(columns, starts[1:-1]))
        kept = zip(self.grams, parts, starts, strict=False)
        return Vocabulary(
            self.words, tuple(g.take(part - start, axis=1) for g, part, start in kept)
        )

    def starts(self) -> list[int]:
        """The first column of each length, and then the number of columns."""
        return list(accumulate((grams.shape[1] for grams in self.grams), initial=0))

    def names(self) -> list[str]:
        return [
            " ".join(words)
            for grams in self.grams
            for words in zip(*(pick(self.words, ids) for ids in grams), strict=True)
        ]

    def arrays(self) -> Arrays:
        by_length = {f"grams{len(grams)}": grams for grams in self.grams}
        return {"words": string_array(self.words), **by_length}

    @staticmethod
    def restore(stored: Stored) -> "Vocabulary":
        words = stored.strings("words")
        grams: list[Ints] = []
        while (name := f"grams{len(grams) + 1}") in stored:
            grams.append(stored.ints(name, len(grams) + 1, None, below=len(words)))
        require(grams, "the vocabulary has no terms")
        return Vocabulary(words, tuple(grams))

    @cached_property
    def _last_lookup(self) -> list[tuple[list[str], Ints]]:
        return []

    @cached_property
    def _word_index(self) -> dict[str, int]:
        return positions_of(self.words)

    @cached_property
    def _gram_indexes(self) -> list[KeyIndex]:
        return [KeyIndex(sequence_keys(grams)) for grams in self.grams]
