"""The text of a `features` column, such as `remote:1 dead:1 remote+dead:1`."""

from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np

from callclass.core.arrays import (
    Floats,
    Ints,
    filter_runs,
    lengths_of,
    offsets_of,
    ranges,
    run_blocks,
)
from callclass.core.limits import MAX_NGRAMS
from callclass.text.terms import NGrams, Terms, escaped
from callclass.text.tokeniser import ALONE, BLOCK_CHARACTERS, Tokeniser, role_between_spaces
from callclass.text.tokens import Tokens, join_rows

_WORD = r"[^\s+:]++"
_VALUE = r"(?:\d{1,9}+(?:\.\d*+)?+|\.\d++)(?:[eE]-\d++)?+"
FEATURES_PATTERN = (
    rf"\s*+(?:{_WORD}(?:\+{_WORD}){{0,{MAX_NGRAMS - 1}}}+(?::{_VALUE})?+(?:\s++|\Z))*+"
)
FEATURES_SHAPE = "terms such as remote:1 or remote+dead:0.5, with spaces between"

_TOKENISER = Tokeniser(
    lambda character: ALONE if character in "+:" else role_between_spaces(character)
)


def write_features(terms: Terms) -> list[str]:
    terms = terms.merged()
    words = escaped(terms.words)
    pieces = [word + ending for ending in ("", "+", ":1 ") for word in words]
    by_length = []
    for ngrams in terms.ngrams:
        # A piece for each word, of which the last carries the usual value. Others take one more.
        ids = ngrams.ids.T + len(words)
        unusual = np.flatnonzero(ngrams.values != 1)
        ids[:, -1] += len(words)
        ids[unusual, -1] -= 2 * len(words)
        values, numbers = np.unique(ngrams.values[unusual], return_inverse=True)
        flat = np.insert(ids.ravel(), (unusual + 1) * ids.shape[1], numbers + len(pieces))
        pieces += [f":{value:.{6 if value < 1 else 9}g} " for value in values.tolist()]
        row_offsets = ngrams.offsets * ids.shape[1] + np.searchsorted(unusual, ngrams.offsets)
        by_length.append((flat, row_offsets))
    # Each row's words, then its pairs, and so on.
    offsets = np.sum([row_offsets for _, row_offsets in by_length], axis=0)
    ordered, starts = np.empty(offsets[-1], dtype=np.int64), offsets[:-1].copy()
    for flat, row_offsets in by_length:
        ordered[ranges(starts, np.diff(row_offsets))] = flat
        starts += np.diff(row_offsets)
    return join_rows(pieces, ordered, offsets)


def read_features(rows: Sequence[str]) -> Terms:
    """Undo `write_features`, for rows that match FEATURES_PATTERN. A bare term counts once."""
    blocks = run_blocks(offsets_of(lengths_of(rows)), BLOCK_CHARACTERS)
    return Terms.joined([_read_block(rows[block]) for block in blocks])


def _read_block(rows: Sequence[str]) -> Terms:
    tokens = _TOKENISER.cut(rows)
    # Three spare entries let every look ahead and behind stay in range.
    plus, colon = (np.append(tokens.ids == _id_of(tokens, sign), [False] * 3) for sign in "+:")
    is_sign = plus | colon
    starts = np.flatnonzero(~(is_sign | np.roll(is_sign, 1))[:-3])
    lengths = np.ones(len(starts), dtype=np.int64)
    growing = np.arange(len(starts))
    while len(growing := growing[plus[starts[growing] + 2 * lengths[growing] - 1]]):
        lengths[growing] += 1
    values = np.ones(len(starts), dtype=np.float32)
    after = starts + 2 * lengths - 1
    valued = colon[after]
    values[valued] = _numbers(tokens, after[valued] + 1)
    offsets = np.searchsorted(starts, tokens.offsets)
    ngrams = []
    for length in range(1, lengths.max(initial=1) + 1):
        keep = (lengths == length) & (values > 0)
        ids = np.stack([tokens.ids.take(starts[keep] + 2 * place) for place in range(length)])
        ngrams.append(NGrams(ids, values[keep], filter_runs(offsets, keep)))
    return Terms([unquote(word) if "%" in word else word for word in tokens.words], tuple(ngrams))


def _id_of(tokens: Tokens, word: str) -> int:
    return tokens.words.index(word) if word in tokens.words else -1


def _numbers(tokens: Tokens, positions: Ints) -> Floats:
    ids = tokens.ids.take(positions)
    used = np.flatnonzero(np.bincount(ids))
    numbers = np.zeros(len(tokens.words), dtype=np.float32)
    numbers[used] = [float(tokens.words[index]) for index in used.tolist()]
    return numbers.take(ids)
