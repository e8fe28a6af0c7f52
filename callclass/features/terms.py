"""Word n-grams with values: the features of a batch before a vocabulary numbers them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from callclass.arrays import (
    Bools,
    Floats,
    Ints,
    filter_runs,
    joined_runs,
    offsets_of,
    owners,
    pooled,
    ranked,
    take_runs,
)
from callclass.hashing import distinct, sequence_keys
from callclass.text.recipe import MAX_NGRAMS
from callclass.text.tokeniser import spaceless
from callclass.text.tokens import Tokens

# Pairs with these marks say which word opens a text and which closes it.
START, END = "<s>", "</s>"


@dataclass(frozen=True)
class Grams:
    """The n-grams of one length, row by row. One may occur several times in a row."""

    ids: Ints  # n x entries, indices of words
    values: Floats
    offsets: Ints

    def where(self, keep: Bools) -> "Grams":
        ids = self.ids.compress(keep, axis=1)
        return Grams(ids, self.values[keep], filter_runs(self.offsets, keep))

    def take(self, rows: Ints) -> "Grams":
        positions, offsets = take_runs(self.offsets, rows)
        return Grams(self.ids.take(positions, axis=1), self.values[positions], offsets)

    def merged(self) -> "Grams":
        """One entry for each distinct n-gram of a row, with the sum of its values."""
        firsts, numbers = distinct(sequence_keys([owners(self.offsets), *self.ids]))
        sums = np.bincount(numbers, self.values, len(firsts)).astype(np.float32)
        return Grams(self.ids.take(firsts, axis=1), sums, np.searchsorted(firsts, self.offsets))


@dataclass(frozen=True)
class Terms:
    words: list[str]
    grams: tuple[Grams, ...]  # single words, then pairs, and so on

    def __len__(self) -> int:
        return len(self.grams[0].offsets) - 1

    @staticmethod
    def of(tokens: Tokens, longest: int, *, extras: bool) -> "Terms":
        """Count n-grams up to `longest` words.

        The `extras` are pairs with START and END, and runs of one token more in scripts without
        spaces, where a token is only a character.
        """
        extras = extras and longest > 1
        grams = [
            _edged_pairs(tokens)
            if extras and length == 2
            else _windows(tokens.ids, tokens.offsets, length)
            for length in range(1, longest + 1)
        ]
        if extras and longest < MAX_NGRAMS and (is_character := spaceless(tokens.words)).any():
            runs = _windows(tokens.ids, tokens.offsets, longest + 1)
            grams.append(runs.where(np.logical_and.reduce(is_character.take(runs.ids))))
        return Terms([*tokens.words, START, END] if extras else tokens.words, tuple(grams))

    @staticmethod
    def joined(parts: "Sequence[Terms]") -> "Terms":
        if len(parts) == 1:
            return parts[0]
        words, numbers = pooled([part.words for part in parts])
        joined = []
        for length in range(1, max(len(part.grams) for part in parts) + 1):
            own = [part.of_length(length) for part in parts]
            ids = np.hstack([n.take(grams.ids) for n, grams in zip(numbers, own, strict=True)])
            values = np.concatenate([grams.values for grams in own])
            joined.append(Grams(ids, values, joined_runs([grams.offsets for grams in own])))
        return Terms(words, tuple(joined))

    def of_length(self, length: int) -> Grams:
        if length <= len(self.grams):
            return self.grams[length - 1]
        return counted_once(np.zeros((length, 0), dtype=np.int32), 0 * self.grams[0].offsets)

    def take(self, rows: Ints) -> "Terms":
        return Terms(self.words, tuple(grams.take(rows) for grams in self.grams))

    def with_sorted_words(self) -> "Terms":
        words, ranks = ranked(self.words)
        renumbered = (replace(grams, ids=ranks.take(grams.ids)) for grams in self.grams)
        return Terms(words, tuple(renumbered))

    def merged(self) -> "Terms":
        return Terms(self.words, tuple(grams.merged() for grams in self.grams))

    def binary(self) -> "Terms":
        merged = self.merged().grams
        return Terms(self.words, tuple(replace(g, values=np.ones_like(g.values)) for g in merged))

    def inner(self, grams: Grams) -> Bools:
        """Which entries have neither START nor END."""
        is_edge = np.array([word in (START, END) for word in self.words], dtype=np.bool_)
        inner: Bools = ~(is_edge[grams.ids[0]] | is_edge[grams.ids[-1]])
        return inner

    def without_extras(self, longest: int) -> "Terms":
        grams = [self.grams[0], *(longer.where(self.inner(longer)) for longer in self.grams[1:])]
        if len(grams) > longest > 1:
            is_run = np.logical_and.reduce(spaceless(self.words).take(grams[longest].ids))
            grams[longest] = grams[longest].where(~is_run)
        return Terms(self.words, tuple(grams))


def counted_once(ids: Ints, offsets: Ints) -> Grams:
    return Grams(ids, np.ones(ids.shape[1], dtype=np.float32), offsets)


def _windows(ids: Ints, offsets: Ints, length: int) -> Grams:
    if length == 1:
        return counted_once(ids[None], offsets)
    rows = owners(offsets)
    starts = np.flatnonzero(rows[length - 1 :] == rows[: 1 - length])
    columns = np.stack([ids.take(starts + place) for place in range(length)])
    return counted_once(columns, offsets_of(np.maximum(np.diff(offsets) - length + 1, 0)))


def _edged_pairs(tokens: Tokens) -> Grams:
    lengths = np.diff(tokens.offsets)
    filled = np.flatnonzero(lengths)
    left = np.insert(tokens.ids, tokens.offsets[filled], len(tokens.words))
    right = np.insert(tokens.ids, tokens.offsets[filled + 1], len(tokens.words) + 1)
    return counted_once(np.stack([left, right]), offsets_of(lengths + (lengths > 0)))
