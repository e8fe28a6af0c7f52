"""The stages of a pipe. Only this file knows that rows may bring tokens or features."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, Self, TypeAlias
from urllib.parse import quote, unquote

import numpy as np

from callclass.api.recipes import require_agreement, with_content
from callclass.cli.notation import FEATURES_PATTERN, FEATURES_SHAPE, read_features, write_features
from callclass.core.arrays import Ints, numbered, owners, pick
from callclass.core.errors import CallclassError
from callclass.core.limits import MAX_NGRAMS
from callclass.data.calls import Calls, with_changes
from callclass.records.batch import Batch, chosen
from callclass.records.fields import Field, column_key
from callclass.records.filtering import run_filter
from callclass.records.source import Source
from callclass.records.table import Table, read_table
from callclass.records.writer import Columns, Destination
from callclass.text.private import zeros
from callclass.text.recipe import FIRST_STEP, TERM_STEPS, TOKEN_STEPS, Recipe
from callclass.text.terms import Terms
from callclass.text.tokeniser import split_tokens, tokenise
from callclass.text.tokens import Tokens

Stage: TypeAlias = Literal["tokens", "features"]
STAGES: tuple[Stage, ...] = ("features", "tokens")  # the furthest first
BARE_NGRAMS = 2
_UNPREFIXED = "unprefixed "
_TEXT_COLUMN = "text-column="


@dataclass
class _TokenCalls(Calls):
    """Calls whose words are those of a column, and have taken the recipe's steps already."""

    column: list[str]

    def words(self) -> Tokens:
        if self._words is None:
            self._words = split_tokens(self.column)
        return self._words

    def words_of_texts(self) -> Tokens:
        return tokenise(self.texts)

    def refined(self, words: Tokens, recipe: Recipe) -> Tokens:
        return words

    def take(self, rows: Ints) -> Self:
        return replace(super().take(rows), column=pick(self.column, rows))

    def distinct(self) -> tuple[Self, Ints]:
        pairs, numbers = numbered(list(zip(self.texts, self.column, strict=True)))
        return type(self)([text for text, _ in pairs], [cell for _, cell in pairs]), numbers

    def followed_by(self, others: Self) -> Self:
        return type(self)(self.texts + others.texts, self.column + others.column)

    def as_texts(self) -> list[str]:
        return self.texts if any(self.texts) else self.words().strings()

    def reworded(self, texts: Mapping[int, str], recipe: Recipe) -> Self:
        """A cell is made again, unless a user's filter has changed it: then its words are."""
        stage: Stage = "features" if isinstance(self, _FeatureCalls) else "tokens"
        before, after = Calls(chosen(self.as_texts(), list(texts))), Calls(list(texts.values()))
        spelt = (_spelt(calls, stage, recipe) for calls in (before, after))
        words = (calls.tokens(recipe).strings() for calls in (before, after))
        cells = {}
        for row, old, new, *tokens in zip(texts, *spelt, *words, strict=True):
            gone = set(tokens[0].split()) - set(tokens[1].split())
            cells[row] = new if self.column[row] == old else _masked_words(self.column[row], gone)
        own = with_changes(self.texts, texts) if any(self.texts) else self.texts
        return type(self)(own, with_changes(self.column, cells))


@dataclass
class _FeatureCalls(_TokenCalls):
    """Calls whose terms are those of a column."""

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
        return recipe.tokens(self.words_of_texts()) if any(self.texts) else self.words()

    def take(self, rows: Ints) -> Self:
        return replace(super().take(rows), _terms=self._terms and self._terms.take(rows))

    def without_words(self, dropped: Ints) -> Self:
        terms = self.terms()
        kept = (
            own.where(np.asarray((own.ids != dropped[owners(own.offsets)]).all(axis=0)))
            for own in terms.ngrams
        )
        return replace(self, _terms=Terms(terms.words, tuple(kept)))


@dataclass(frozen=True)
class Piped:
    """Calls as they came down a pipe."""

    name: str
    calls: Calls
    recipe: Recipe | None = None  # as their column spells it
    text_columns: tuple[str, ...] = ()  # where their text is, if that is unusual

    @staticmethod
    def of(fields: Mapping[str, list[str]], name: str, source: Source) -> "Piped":
        """From the values of `call_fields`."""
        texts, named = fields.get("text"), tuple(source.text_columns)
        for family, stage in product(("", _UNPREFIXED), STAGES):
            column, spelt = fields.get(family + stage), set(fields.get(family + "recipe", []))
            is_vouched = any(each.split()[:1] == [FIRST_STEP] for each in spelt)
            if column is None or (texts and not is_vouched):
                continue
            recipe, made_from = _one_recipe(spelt, stage, name)
            if texts and stage == "features" and not (recipe and recipe.ngrams):
                continue
            keys = [list(map(column_key, names)) for names in (named, made_from or ["text"])]
            if texts and named and keys[0] != keys[1]:
                return Piped(name, Calls(texts), recipe, named)
            kind = _FeatureCalls if stage == "features" else _TokenCalls
            return Piped(
                name, kind(texts or [""] * len(column), column), recipe, named or made_from
            )
        return Piped(name, Calls(texts or []), None, named)

    @staticmethod
    def of_table(table: Table, source: Source) -> "Piped":
        if staged := [role for role in sorted(table.partial) if role.endswith(STAGES)]:
            raise CallclassError(
                f"{table.name}: only some rows have {staged[0]}; put all through the same stages"
            )
        complete = {
            role: cells for role, cells in table.fields.items() if role not in table.partial
        }
        return Piped.of(complete, table.name, source)

    @property
    def is_raw_text(self) -> bool:
        return type(self.calls) is Calls

    def settled(self, wished: Recipe) -> Recipe:
        """The steps that were taken so far, and those that are wished for from here on."""
        if self.recipe is None:
            return wished
        done = TOKEN_STEPS + (TERM_STEPS if self.recipe.ngrams else ())
        fixed = TOKEN_STEPS if wished.term_classes else ()
        require_agreement(wished, self.recipe, done, "the recipe of the incoming rows", fixed)
        return with_content(replace(wished, **{step: getattr(self.recipe, step) for step in done}))

    def made_by(self, recipe: Recipe, whose: str) -> Calls:
        """The calls, if they were made by this recipe so far."""
        wanted = recipe if isinstance(self.calls, _FeatureCalls) else recipe.for_tokens()
        if self.recipe and self.recipe != wanted and not self.is_raw_text:
            raise CallclassError(
                f"{self.name}: these rows were made by the recipe '{self.recipe}', but {whose} has"
                f" '{wanted}'; give the raw text, or use the same options"
            )
        return self.calls


def call_fields(
    source: Source, stages: Sequence[Stage] = STAGES, *, needs_text: bool = False
) -> list[Field]:
    fields = _stage_fields(stages, "", source.prefix, "text")
    if source.prefix:
        fields += _stage_fields(stages, _UNPREFIXED, "", "")
    columns = [field.role for field in fields if not field.role.endswith("recipe")]
    return [source.text(() if needs_text else columns), *fields]


def read_calls(source: Source, recipe: Recipe, whose: str, *, needs_text: bool = False) -> Calls:
    """Read a whole file whose rows must suit a recipe, such as a pool."""
    table = read_table(source, call_fields(source, needs_text=needs_text))
    return Piped.of_table(table, source).made_by(recipe, whose)


def at_one_stage(first: Calls, second: Calls, recipe: Recipe) -> tuple[Calls, Calls]:
    """Both at the further of their stages, so that one can follow the other."""
    for stage, kind in zip(STAGES, (_FeatureCalls, _TokenCalls), strict=True):
        if kind in (type(first), type(second)):
            first, second = (
                calls if type(calls) is kind else kind(calls.texts, _spelt(calls, stage, recipe))
                for calls in (first, second)
            )
            break
    return first, second


def add_stage(
    source: Source, destination: Destination, wished: Recipe, stage: Stage, jobs: int
) -> None:
    """Pass the rows on with a `tokens` or a `features` column, and the recipe so far."""
    recipes: dict[Recipe | None, Recipe] = {}

    def annotate(batch: Batch) -> Columns:
        piped = Piped.of(batch.fields, batch.source, source)
        if piped.recipe not in recipes:
            recipe = piped.settled(wished)
            ngrams = recipe.ngrams or (BARE_NGRAMS if stage == "features" else None)
            recipes[piped.recipe] = replace(recipe, ngrams=ngrams)
        recipe = recipes[piped.recipe]
        first, *steps = str(recipe).split()
        names = ",".join(quote(name, errors="surrogateescape") for name in piped.text_columns)
        spelt = " ".join([first, *[_TEXT_COLUMN + names] * bool(names), *steps])
        return {
            source.prefix + stage: _spelt(piped.calls, stage, recipe),
            source.prefix + "recipe": [spelt] * len(batch),
        }

    fields = call_fields(source, STAGES[STAGES.index(stage) + 1 :])
    run_filter(source, fields, destination, annotate, jobs, replacing=source.prefix + "recipe")


def _spelt(calls: Calls, stage: Stage, recipe: Recipe) -> list[str]:
    if stage == "tokens":
        return calls.tokens(recipe).strings()
    return write_features(calls.terms(recipe))


def _masked_words(cell: str, words: set[str]) -> str:
    """Those words of a cell of tokens or features. A value follows a colon, and is no word."""
    masks = {word: zeros(word) if word.isdecimal() else "x" for word in words}
    return re.sub(r"(?<![^\s+])[^\s+:]+", lambda word: masks.get(word[0], word[0]), cell)


def _stage_fields(stages: Sequence[Stage], family: str, prefix: str, instead: str) -> list[Field]:
    """Other programs write such columns too, so a recipe must vouch for them."""
    fields = [
        Field(
            family + stage,
            (prefix + stage,),
            presence="optional",
            beside=(family + "recipe",),
            instead_of=instead,
            joins=True,
            pattern=FEATURES_PATTERN if stage == "features" else "",
            shape=f"{FEATURES_SHAPE}, or give --prefix if the column is not callclass's",
        )
        for stage in stages
    ]
    roles = tuple(field.role for field in fields)
    recipe = Field(family + "recipe", (prefix + "recipe",), presence="optional", beside=roles)
    return [*fields, recipe]


def _one_recipe(spelt: set[str], stage: Stage, name: str) -> tuple[Recipe | None, tuple[str, ...]]:
    """The rows' recipe up to this stage, and the text column that it started from."""
    recipes: dict[Recipe, tuple[str, ...]] = {}
    for text in sorted(spelt - {""}):
        origins = [step for step in text.split() if step.startswith(_TEXT_COLUMN)]
        recipe = Recipe.parse(" ".join(step for step in text.split() if step not in origins))
        if recipe is None or (recipe.ngrams or 1) > MAX_NGRAMS:
            raise CallclassError(f"{name}: {text[:80]!r} is not a recipe that callclass wrote")
        names = origins[0].removeprefix(_TEXT_COLUMN).split(",") if origins else []
        recipe = recipe.for_tokens() if stage == "tokens" else recipe
        recipes[recipe] = tuple(unquote(each, errors="surrogateescape") for each in names)
    if len(recipes) > 1:
        first, second, *_ = sorted(map(str, recipes))
        raise CallclassError(f"{name}: rows of two recipes, '{first}' and '{second}'; use one")
    return next(iter(recipes.items()), (None, ()))
