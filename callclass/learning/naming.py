"""Key words and a short name for each group of texts."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from math import log
from statistics import fmean

from callclass.text.private import hidden
from callclass.text.stopwords import STOP_LISTS
from callclass.text.tokeniser import spaceless, tokenise

KEYWORDS, NAME_WORDS = 6, 3
NAME_SHARE = 0.3  # of the first key word's score, for another to be in the name
STEM_LETTERS = 4
LONGEST_RUN = 10  # characters of a script without spaces
# Beyond the stop list: these frame a request, and never name it.
_FRAMES = """hi hello hey yes yeah no ok okay want wanted need needed know tell get got help how
what what's why when where who wondering calling trying see look make sure able thanks thank one
don't can't won't"""
_DULL = STOP_LISTS["spoken"] | set(_FRAMES.split())


def name_groups(groups: Sequence[Sequence[str]]) -> list[tuple[str, list[str]]]:
    """A distinct name and the key words of each: those in many of its texts and few others."""
    terms = [list(map(_terms, tokenise(list(map(hidden, own))).strings())) for own in groups]
    uses = [Counter(term for text in own for term in text) for own in terms]
    everywhere, rows = sum(uses, Counter()), sum(map(len, groups))
    named: dict[str, list[str]] = {}
    for own, counts in zip(terms, uses, strict=True):
        scores = {
            term: count
            / len(own)
            * log(1 + count / len(own) * rows / everywhere[term])
            * _size(term)
            for term, count in counts.items()
        }
        keywords = _unlike_each_other(sorted(scores, key=lambda term: (-scores[term], term)))
        size = sum(
            scores[term] >= NAME_SHARE * scores[keywords[0]] for term in keywords[:NAME_WORDS]
        )
        names = (_in_spoken_order(keywords[:n], own) for n in range(max(1, size), KEYWORDS + 1))
        stem = _in_spoken_order(keywords[:size], own) or "reason"
        name = next((n for n in names if n and n not in named), f"{stem}_{len(named) + 1}")
        named[name] = keywords
    return list(named.items())


def _terms(tokens: str) -> dict[str, float]:
    """A text's words, each with how far into the text it first comes."""
    words = tokens.split()
    terms: dict[str, float] = {}
    place = 0
    for is_character, run in groupby(
        zip(spaceless(words).tolist(), words, strict=True), lambda pair: pair[0]
    ):
        own = [word for _, word in run]
        for start in range(len(own)):
            ends = (
                range(start + 2, min(len(own), start + LONGEST_RUN) + 1)
                if is_character
                else [start + 1]
            )
            for term in ("".join(own[start:end]) for end in ends):
                if len(term) > 1 and term not in _DULL and not re.search(r"[\d\[]", term):
                    terms.setdefault(term, (place + start) / len(words))
        place += len(own)
    return terms


def _size(term: str) -> float:
    """Of runs of characters that come equally often, the longest is the word."""
    return len(term) ** 0.5 if spaceless([term])[0] else 1


def _unlike_each_other(terms: list[str]) -> list[str]:
    kept: list[str] = []
    for term in terms:
        if len(kept) == KEYWORDS:
            break
        pieces = [
            term[at : at + STEM_LETTERS] for at in range(max(1, len(term) - STEM_LETTERS + 1))
        ]
        if not any(
            any(piece in other for piece in pieces) if _size(term) > 1 else _are_forms(term, other)
            for other in kept
        ):
            kept.append(term)
    return kept


def _are_forms(first: str, second: str) -> bool:
    letters = max(3, min(STEM_LETTERS, len(first), len(second)))
    return first[:letters] == second[:letters]


def _in_spoken_order(words: list[str], texts: list[dict[str, float]]) -> str:
    places = {word: fmean(text[word] for text in texts if word in text) for word in words}
    return "_".join(sorted(words, key=places.__getitem__)).replace("'", "")
