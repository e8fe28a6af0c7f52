"""The record of text options that travels down a pipe and into the model."""

from dataclasses import dataclass, field, fields, replace
from typing import Any
from urllib.parse import quote, unquote

from callclass.errors import CallclassError

MAX_NGRAMS = 5
TOKEN_STEPS = ("lemmatize", "stopwords", "stem", "bag")
FEATURE_STEPS = ("ngrams", "binary", "term_classes")
_FIRST_STEP = "tokenize"


@dataclass(frozen=True)
class WordFile:
    """A word list or term classes. Two files with the same content are the same."""

    path: str = field(compare=False)
    digest: str

    def __str__(self) -> str:
        return f"{quote(self.path, errors='surrogateescape')}@{self.digest}"


@dataclass(frozen=True)
class Recipe:
    """Steps in the order that they run. `ngrams` is None until features are made."""

    # Where the text came from. It changes no token, so recipes that differ in it are equal.
    text_column: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    lemmatize: str | None = None
    stopwords: str | WordFile | None = None
    stem: str | None = None
    bag: bool = False
    ngrams: int | None = None
    binary: bool = False
    term_classes: WordFile | None = None

    def __str__(self) -> str:
        return " ".join([_FIRST_STEP, *(spell_step(*step) for step in self.steps().items())])

    def steps(self) -> dict[str, Any]:
        return {step.name: value for step in fields(self) if (value := getattr(self, step.name))}

    def for_tokens(self) -> "Recipe":
        """The part that turns text into tokens."""
        return replace(self, ngrams=None, binary=False, term_classes=None)

    @staticmethod
    def is_ours(text: str) -> bool:
        return text.split()[:1] == [_FIRST_STEP]

    @staticmethod
    def parse(text: str) -> "Recipe":
        first, *steps = text.split() or [""]
        try:
            if first != _FIRST_STEP:
                raise ValueError(first)
            return Recipe(**dict(map(_parse_step, steps)))
        except ValueError:
            raise CallclassError(f"{text[:80]!r} is not a recipe that callclass wrote") from None


def spell_step(name: str, value: object) -> str:
    if isinstance(value, tuple):
        value = ",".join(quote(column, errors="surrogateescape") for column in value)
    return name.replace("_", "-") + ("" if value is True else f"={value}")


def _parse_step(step: str) -> tuple[str, Any]:
    name, _, value = step.partition("=")
    path, _, digest = value.rpartition("@")
    if name in ("bag", "binary") and not value:
        return name, True
    if name == "text-column":
        return "text_column", tuple(unquote(c, errors="surrogateescape") for c in value.split(","))
    if name == "ngrams" and 1 <= int(value) <= MAX_NGRAMS:
        return name, int(value)
    if name in ("stopwords", "term-classes") and path:
        return name.replace("-", "_"), WordFile(unquote(path, errors="surrogateescape"), digest)
    if name in ("lemmatize", "stopwords", "stem") and value:
        return name, value
    raise ValueError(step)
