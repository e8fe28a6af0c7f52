"""Word n-grams with values: the features of a batch before a vocabulary numbers them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from callclass.core.arrays import (
    Bools,
    Floats,
    Ints,
    filter_runs,
    joined_runs,
    offsets_of,
    owners,
    pooled,
    run_lengths,
    take_runs,
)
from callclass.core.frozen import frozen
from callclass.core.hashing import distinct, sequence_keys
from callclass.core.limits import MAX_NGRAMS
from callclass.text.tokeniser import spaceless
from callclass.text.tokens import Tokens

_RESERVED = re.compile("[%+:]")
# Pairs with these marks say which word opens a text and which closes it.
START, END = "<s>", "</s>"


@frozen
class NGrams:
    """The n-grams of one length, row by row. One may occur several times in a row."""

    ids: Ints  # n x entries, indices of words
    values: Floats
    offsets: Ints

    def where(self, keep: Bools) -> "NGrams":
        ids = self.ids.compress(keep, axis=1)
        return NGrams(ids, self.values[keep], filter_runs(self.offsets, keep))

    def take(self, rows: Ints) -> "NGrams":
        positions, offsets = take_runs(self.offsets, rows)
        return NGrams(self.ids.take(positions, axis=1), self.values[positions], offsets)

    def merged(self) -> "NGrams":
        """One entry for each distinct n-gram of a row, with the sum of its values."""
        firsts, numbers = distinct(sequence_keys([owners(self.offsets), *self.ids]))
        sums = np.bincount(numbers, self.values, len(firsts)).astype(np.float32)
        return NGrams(self.ids.take(firsts, axis=1), sums, np.searchsorted(firsts, self.offsets))


@frozen
class Terms:
    words: list[str]
    ngrams: tuple[NGrams, ...]  # single words, then pairs, and so on

    def __len__(self) -> int:
        return len(self.ngrams[0].offsets) - 1

    @staticmethod
    def of(tokens: Tokens, longest: int, *, extras: bool) -> "Terms":
        """Count n-grams up to `longest` words.

        The `extras` are pairs with START and END, and runs of one token more in scripts without
        spaces, where a token is only a character.
        """
        extras = extras and longest > 1
        ngrams = [
            edged_pairs(tokens)
            if extras and length == 2
            else _windows(tokens.ids, tokens.offsets, length)
            for length in range(1, longest + 1)
        ]
        if extras and longest < MAX_NGRAMS and (is_character := spaceless(tokens.words)).any():
            runs = _windows(tokens.ids, tokens.offsets, longest + 1)
            ngrams.append(runs.where(np.logical_and.reduce(is_character.take(runs.ids))))
        return Terms([*tokens.words, START, END] if extras else tokens.words, tuple(ngrams))

    @staticmethod
    def joined(parts: "Sequence[Terms]") -> "Terms":
        if len(parts) == 1:
            return parts[0]
        words, numbers = pooled([part.words for part in parts])
        joined = []
        for length in range(1, max(len(part.ngrams) for part in parts) + 1):
            of_length = [part.of_length(length) for part in parts]
            ids = [n.take(ngrams.ids) for n, ngrams in zip(numbers, of_length, strict=True)]
            values = np.concatenate([ngrams.values for ngrams in of_length])
            offsets = joined_runs([ngrams.offsets for ngrams in of_length])
            joined.append(NGrams(np.hstack(ids), values, offsets))
        return Terms(words, tuple(joined))

    def of_length(self, length: int) -> NGrams:
        if length <= len(self.ngrams):
            return self.ngrams[length - 1]
        return counted_once(np.zeros((length, 0), dtype=np.int32), 0 * self.ngrams[0].offsets)

    def take(self, rows: Ints) -> "Terms":
        return Terms(self.words, tuple(ngrams.take(rows) for ngrams in self.ngrams))

    def merged(self) -> "Terms":
        return Terms(self.words, tuple(ngrams.merged() for ngrams in self.ngrams))

    def binary(self) -> "Terms":
        """No term counts more than once in a row."""
        merged = self.merged().ngrams
        return Terms(self.words, tuple(replace(g, values=g.values.clip(None, 1)) for g in merged))

    def inner(self, ngrams: NGrams) -> Bools:
        """Which entries have neither START nor END."""
        is_edge = np.fromiter(map({START, END}.__contains__, self.words), np.bool_, len(self.words))
        inner: Bools = ~(is_edge[ngrams.ids[0]] | is_edge[ngrams.ids[-1]])
        return inner

    def without_extras(self, longest: int) -> "Terms":
        ngrams = [self.ngrams[0], *(longer.where(self.inner(longer)) for longer in self.ngrams[1:])]
        if len(ngrams) > longest > 1:
            is_run = np.logical_and.reduce(spaceless(self.words).take(ngrams[longest].ids))
            ngrams[longest] = ngrams[longest].where(~is_run)
        return Terms(self.words, tuple(ngrams))


def escaped(words: list[str]) -> list[str]:
    """For writing terms as `not+working:0.92`."""
    if not _RESERVED.search("".join(words)):
        return words
    return [_RESERVED.sub(lambda match: f"%{ord(match[0]):02X}", word) for word in words]


def counted_once(ids: Ints, offsets: Ints) -> NGrams:
    return NGrams(ids, np.ones(ids.shape[1], dtype=np.float32), offsets)


def _windows(ids: Ints, offsets: Ints, length: int) -> NGrams:
    if length == 1:
        return counted_once(ids[None], offsets)
    rows = owners(offsets)
    starts = np.flatnonzero(rows[length - 1 :] == rows[: 1 - length])
    columns = np.stack([ids.take(starts + place) for place in range(length)])
    return counted_once(columns, offsets_of(np.maximum(np.diff(offsets) - length + 1, 0)))


def edged_pairs(tokens: Tokens) -> NGrams:
    lengths = run_lengths(tokens.offsets)
    offsets = offsets_of(lengths + (lengths > 0))
    # A word ends the pair at its place in the row, and starts the next.
    places = (offsets - tokens.offsets)[:-1].repeat(lengths) + np.arange(len(tokens.ids))
    pairs = np.empty((2, offsets[-1]), dtype=tokens.ids.dtype)
    pairs[0], pairs[1] = len(tokens.words), len(tokens.words) + 1
    pairs[0, 1:][places] = pairs[1][places] = tokens.ids
    return counted_once(pairs, offsets)
