"""Calls without their markup, and without the sentences that say nothing about the reason."""

import html
import re
from dataclasses import replace
from itertools import chain, compress, islice

import numpy as np

from callclass.clustering.boilerplate import is_boilerplate
from callclass.core.arrays import Floats, Ints, offsets_of, owners, pick
from callclass.data.calls import Calls
from callclass.data.masking import masked
from callclass.text.recipe import Recipe

_IS_HTML = re.compile(r"</[a-zA-Z]\w*>|<br ?/?>|&#?\w+;")
_BREAK = re.compile(r"</?(?:br|p|div|li|tr|td|h\d)\b[^<>]*>", re.IGNORECASE)
_MARKUP = re.compile(r"<(style|script)\b[^<]*</\1>|</?[a-z!][^<>@]*>", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.?!؟])(?=\s)|(?<=[。？！\n])")
_MOSTLY = 0.7  # of a sentence's words


def without_markup(calls: Calls, recipe: Recipe) -> Calls:
    texts = calls.segments.readable()
    marked = np.flatnonzero(list(map(bool, map(_IS_HTML.search, texts))))
    plain = (_MARKUP.sub("", _BREAK.sub("\n", text)) for text in pick(texts, marked))
    return _reworded(calls, marked, [html.unescape(text).strip() for text in plain], recipe)


def without_stock_sentences(calls: Calls, counts: Floats, recipe: Recipe) -> Calls:
    """Of the rows that are one text. Among turns, the request finder passes over them."""
    rows = np.flatnonzero(~calls.has_turns & (np.diff(calls.offsets) == 1))
    if not len(rows):
        return calls
    segments = calls.offsets[rows]
    sentences = list(map(_SENTENCE_END.split, pick(calls.segments.readable(), segments)))
    offsets = offsets_of(np.array(list(map(len, sentences))))
    words = masked(recipe, Calls.of(list(chain.from_iterable(sentences)))).words()
    is_stock = is_boilerplate(replace(words, offsets=words.offsets[offsets]), counts[rows])
    stock = np.bincount(owners(words.offsets), is_stock, len(words))
    is_kept = stock <= _MOSTLY * np.diff(words.offsets)
    changed = np.unique(owners(offsets)[~is_kept])
    flags = iter(is_kept.tolist())
    kept = ["".join(compress(text, list(islice(flags, len(text))))).strip() for text in sentences]
    return _reworded(calls, segments[changed], pick(kept, changed), recipe)


def _reworded(calls: Calls, segments: Ints, texts: list[str], recipe: Recipe) -> Calls:
    if not texts:
        return calls
    return replace(calls, segments=calls.segments.reworded(segments, texts, recipe))
