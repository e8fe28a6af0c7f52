"""The words of turns and their pairs, as hashes that need no vocabulary."""

from functools import cached_property

import numpy as np

from callclass.core.arrays import Array, Floats, Ints, Keys, Sparse, owners, run_lengths
from callclass.core.frozen import frozen
from callclass.core.hashing import chain, sequence_keys
from callclass.features.bag_keys import word_keys
from callclass.text.terms import END, START, edged_pairs
from callclass.text.tokens import Tokens


@frozen
class TurnTerms:
    tokens: Tokens
    keys: Keys  # of each distinct word, and then of each pair as it is said
    pair_offsets: Ints

    @staticmethod
    def of(tokens: Tokens) -> "TurnTerms":
        hashes, pairs = word_keys([*tokens.words, START, END]).view(np.int64), edged_pairs(tokens)
        singles = sequence_keys([hashes])
        pair_keys = chain(singles.take(pairs.ids[0]), hashes.take(pairs.ids[1]))
        return TurnTerms(tokens, np.append(singles[:-2], pair_keys), pairs.offsets)

    @cached_property
    def counts(self) -> Ints:
        """How many terms each turn has."""
        return run_lengths(self.tokens.offsets + self.pair_offsets)

    @property
    def scales(self) -> Floats:
        """The value of each turn's terms, which gives it the length 1."""
        scales: Floats = 1 / np.sqrt(self.counts.clip(1))
        return scales

    def reduced(self, operation: np.ufunc, values: Array) -> Array:
        """From a value for each of the `keys`, one for each turn. With no terms, it is 0."""
        of_words, of_pairs = np.split(values, [len(self.tokens.words)])
        filled, totals = np.flatnonzero(self.counts), np.zeros(len(self.tokens), values.dtype)
        totals[filled] = operation(
            operation.reduceat(of_words.take(self.tokens.ids), self.tokens.offsets[filled]),
            operation.reduceat(of_pairs, self.pair_offsets[filled]),
        )
        return totals

    @cached_property
    def matrix(self) -> tuple[Keys, Sparse]:
        """For training: the terms that are said more than once, and turns x those."""
        from scipy.sparse import csr_array

        of_words, of_pairs = np.split(self.keys, [len(self.tokens.words)])
        said = np.append(of_words.take(self.tokens.ids), of_pairs)
        turns = np.append(owners(self.tokens.offsets), owners(self.pair_offsets))
        keys, columns, uses = np.unique(said, return_inverse=True, return_counts=True)
        shape = len(self.tokens), len(keys)
        matrix: Sparse = csr_array((self.scales[turns], (turns, columns)), shape=shape)
        return keys[uses > 1], matrix[:, np.flatnonzero(uses > 1)]
