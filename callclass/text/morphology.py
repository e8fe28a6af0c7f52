"""Stems and lemmas. nltk and simplemma are slow to import, so each waits until it is needed."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TypeAlias

from callclass.errors import UsageError

Reducer: TypeAlias = Callable[[str], str]

_CACHED_WORDS = 1 << 17
_LONGEST_WORD = 64  # anything longer is no word, and could keep a stemmer busy for minutes
# Every rule of Porter's needs one of these, so names, numbers and other scripts can skip them all.
_PORTER_ENDINGS = (
    *("s", "e", "y", "ed", "ing", "al", "ci", "li", "ti"),
    *("er", "or", "ic", "nt", "ion", "ou", "ism", "ll", "ful"),
)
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
        porter = _nltk_porter().PorterStemmer
        stem = _cached(porter(porter.ORIGINAL_ALGORITHM).stem)
        return lambda word: stem(word) if word.endswith(_PORTER_ENDINGS) else word
    from nltk.stem import SnowballStemmer

    return _cached(SnowballStemmer(stem_language(language)).stem)


def _nltk_porter() -> ModuleType:
    """Import that module alone. nltk's own start-up takes longer than most whole commands."""
    if "nltk" not in sys.modules:
        try:
            # A later nltk may need its start-up, and then gets it below.
            with suppress(ImportError):
                for package in "nltk", "nltk.stem":
                    if spec := find_spec(package):
                        sys.modules[package] = module_from_spec(spec)
                return import_module("nltk.stem.porter")
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "nltk"]:
                del sys.modules[name]
    return import_module("nltk.stem.porter")


@cache
def lemmatiser(language: str) -> Reducer:
    from simplemma import lemmatize
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if language not in SUPPORTED_LANGUAGES:
        choices = ", ".join(sorted(SUPPORTED_LANGUAGES))
        raise UsageError(f"there are no lemmas for {language!r}; choose from {choices}")

    def lemma(word: str) -> str:
        # simplemma would turn "don't" into "do". A few of its lemmas are phrases.
        return word if "'" in word else "".join(lemmatize(word, language).casefold().split())

    return _cached(lemma)


def _cached(reduce: Reducer) -> Reducer:
    remembered = lru_cache(_CACHED_WORDS)(reduce)
    return lambda word: word if len(word) > _LONGEST_WORD else remembered(word)
