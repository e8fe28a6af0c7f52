"""Stems and lemmas. nltk and simplemma are slow to import, so each waits until it is needed."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import TypeAlias

from callclass.core.errors import UsageError
from callclass.core.process import do_without
from callclass.text.porter import porter_stem

Reducer: TypeAlias = Callable[[str], str]

_CACHED_WORDS = 1 << 17
_LONGEST_WORD = 64  # anything longer is no word, and could keep a stemmer busy for minutes
_LANGUAGE_CODES = {
    "arabic": "ar",
    "danish": "da",
    "dutch": "nl",
    "english": "en",
    "finnish": "fi",
    "french": "fr",
    "german": "de",
    "hungarian": "hu",
    "italian": "it",
    "norwegian": "nb",
    "portuguese": "pt",
    "romanian": "ro",
    "russian": "ru",
    "spanish": "es",
    "swedish": "sv",
}
_LANGUAGE_NAMES = {code: name for name, code in _LANGUAGE_CODES.items()}


def stem_language(typed: str) -> str:
    """`porter`, or the Snowball name for a language's name or code."""
    name = _LANGUAGE_NAMES.get(typed.lower(), typed.lower())
    if name != "porter" and name not in _LANGUAGE_CODES:
        choices = ", ".join(["porter", *_LANGUAGE_CODES])
        raise UsageError(f"there is no stemmer for {typed!r}; choose from {choices}")
    return name


def lemma_language(typed: str) -> str:
    """The ISO 639 code for a language's name or code."""
    return _LANGUAGE_CODES.get(typed.lower(), typed.lower())


@cache
def stemmer(language: str) -> Reducer:
    if stem_language(language) == "porter":
        return _cached(porter_stem)
    for unused in "scipy.stats", "sklearn":  # nltk would spend two seconds loading them
        do_without(unused)
    from nltk.stem import SnowballStemmer

    # A new one for each word, since the Arabic stemmer keeps state from the word before.
    name = stem_language(language)
    return _cached(lambda word: SnowballStemmer(name).stem(word))


@cache
def lemmatiser(language: str) -> Reducer:
    from simplemma import lemmatize

    try:
        lemmatize("a", language)
    except ValueError:
        raise UsageError(
            f"there are no lemmas for {language!r}; give a language's code, such as en, de or es"
        ) from None

    def lemma(word: str) -> str:
        # simplemma would turn "don't" into "do". A few of its lemmas are phrases.
        return word if "'" in word else "".join(lemmatize(word, language).casefold().split())

    return _cached(lemma)


def _cached(reduce: Reducer) -> Reducer:
    remembered = lru_cache(_CACHED_WORDS)(reduce)
    return lambda word: word if len(word) > _LONGEST_WORD else remembered(word)
