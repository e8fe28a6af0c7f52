"""The text options as typed, before any file that they name is read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TextOptions:
    lemmatize: str | None = None
    stopwords: str | None = None
    stem: str | None = None
    bag: bool = False
    ngrams: int | None = None
    binary: bool = False
    term_classes: str | None = None
