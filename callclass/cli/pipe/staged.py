"""Texts whose words or terms are those of a column, and how such a column is written."""

import re
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import ClassVar, Literal, Self, TypeAlias

import numpy as np

from callclass.cli.pipe.notation import read_features, write_features
from callclass.core.arrays import Ints, numbered, owners, pick, run_lengths
from callclass.core.errors import CallclassError
from callclass.data.calls import Calls
from callclass.data.texts import Texts, with_changes
from callclass.text.digits import SPOKEN_STAND_IN, zeros
from callclass.text.recipe import Recipe
from callclass.text.terms import Terms
from callclass.text.tokeniser import split_tokens, tokenise
from callclass.text.tokens import Tokens

Stage: TypeAlias = Literal["tokens", "features"]
STAGES: tuple[Stage, ...] = ("features", "tokens")  # the furthest first
_BETWEEN_SEGMENTS = re.compile(r"(?<!\S)\|(?!\S)")


@dataclass
class _TokenTexts(Texts):
    """Texts whose words are those of a column, and have taken the recipe's steps already."""

    stage: ClassVar[Stage] = "tokens"

    column: list[str]

    def words(self) -> Tokens:
        if self._words is None:
            self._words = split_tokens(self.column)
        return self._words

    def words_of_strings(self) -> Tokens:
        return tokenise(self.strings)

    def refined(self, words: Tokens, recipe: Recipe) -> Tokens:
        return words

    def take(self, rows: Ints) -> Self:
        return replace(super().take(rows), column=pick(self.column, rows))

    def distinct(self) -> tuple[Self, Ints]:
        pairs, numbers = numbered(list(zip(self.strings, self.column, strict=True)))
        return type(self)([text for text, _ in pairs], [cell for _, cell in pairs]), numbers

    def alike(self, strings: list[str], recipe: Recipe) -> Texts:
        return type(self)(strings, _cells(Texts(strings), self.stage, recipe))

    def followed_by(self, others: Self) -> Self:
        return type(self)(self.strings + others.strings, self.column + others.column)

    def readable(self) -> list[str]:
        return self.strings if any(self.strings) else self.words().strings()

    def reworded(self, rows: Ints, strings: list[str], recipe: Recipe) -> Self:
        """A cell is made again, unless a user's filter has changed it: then its words are."""
        before, after = Texts(pick(self.readable(), rows)), Texts(strings)
        columns = (_cells(texts, self.stage, recipe) for texts in (before, after))
        words = (texts.tokens(recipe).strings() for texts in (before, after))
        cells = []
        for cell, old, new, *tokens in zip(pick(self.column, rows), *columns, *words, strict=True):
            gone = set(tokens[0].split()) - set(tokens[1].replace(SPOKEN_STAND_IN, "").split())
            cells.append(new if cell == old else _masked_words(cell, gone))
        kept = with_changes(self.strings, rows, strings) if any(self.strings) else self.strings
        return type(self)(kept, with_changes(self.column, rows, cells))


@dataclass
class _FeatureTexts(_TokenTexts):
    """Texts whose terms are those of a column."""

    stage, has_word_order = "features", False

    _terms: Terms | None = None

    def terms(self, recipe: Recipe | None = None) -> Terms:
        if self._terms is None:
            self._terms = read_features(self.column)
        return self._terms

    def words(self) -> Tokens:
        singles = self.terms().ngrams[0]
        return Tokens(self.terms().words, singles.ids[0], singles.offsets)

    def tokens(self, recipe: Recipe) -> Tokens:
        """Features have lost the words' order, so the text stands in for them if it is there."""
        return recipe.tokens(self.words_of_strings()) if any(self.strings) else self.words()

    def take(self, rows: Ints) -> Self:
        return replace(super().take(rows), _terms=self._terms and self._terms.take(rows))

    def without_words(self, dropped: Ints) -> Self:
        terms = self.terms()
        kept = (
            ngrams.where(np.asarray((ngrams.ids != dropped[owners(ngrams.offsets)]).all(axis=0)))
            for ngrams in terms.ngrams
        )
        return replace(self, _terms=Terms(terms.words, tuple(kept)))


def stage_of(calls: Calls) -> Stage | None:
    return getattr(calls.segments, "stage", None)


def stage_column(calls: Calls, stage: Stage, recipe: Recipe) -> list[str]:
    """What a stage writes. A bar stands between turns or hypotheses."""
    cells = _cells(calls.segments, stage, recipe)
    if calls.is_plain:
        return cells
    return [" | ".join(cells[start:end]) for start, end in pairwise(calls.offsets.tolist())]


def with_column(calls: Calls, stage: Stage, column: list[str], name: str) -> Calls:
    """Undo `stage_column`."""
    if not calls.is_plain:
        counts = run_lengths(calls.offsets).tolist()
        cells = [
            _BETWEEN_SEGMENTS.split(cell) if count > 1 else [cell] * count
            for cell, count in zip(column, counts, strict=True)
        ]
        if list(map(len, cells)) != counts:
            raise CallclassError(
                f"{name}: the {stage} must keep a | between each two turns or hypotheses"
            )
        column = list(map(str.strip, chain.from_iterable(cells)))
    kind = _FeatureTexts if stage == "features" else _TokenTexts
    return replace(calls, segments=kind(calls.segments.strings, column))


def at_one_stage(blocks: list[Calls], recipe: Recipe) -> list[Calls]:
    """All at the furthest of their stages, so that one can follow another."""
    stage = next(filter(set(map(stage_of, blocks)).__contains__, STAGES), None)
    return [
        with_column(calls, stage, stage_column(calls, stage, recipe), "")
        if stage and stage_of(calls) != stage
        else calls
        for calls in blocks
    ]


def _cells(texts: Texts, stage: Stage, recipe: Recipe) -> list[str]:
    if stage == "tokens":
        return texts.tokens(recipe).strings()
    return write_features(texts.terms(recipe))


def _masked_words(cell: str, words: set[str]) -> str:
    """Those words of a cell of tokens or features. A value follows a colon, and is no word."""
    masks = {word: zeros(word) if word.isdecimal() else "x" for word in words}
    return re.sub(r"(?<![^\s+])[^\s+:]+", lambda word: masks.get(word[0], word[0]), cell)
