"""From a row's columns to its call, by whatever stage it has reached."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from callclass.api.recipes import require_agreement, with_content
from callclass.cli.pipe.notation import FEATURES_PATTERN, FEATURES_SHAPE
from callclass.cli.pipe.origin import Origin, are_ours
from callclass.cli.pipe.staged import STAGES, Stage, stage_of, with_column
from callclass.core.errors import CallclassError
from callclass.core.feedback import note
from callclass.core.frozen import frozen
from callclass.data.assembly import calls_of
from callclass.data.calls import Calls
from callclass.records.batch import Batch
from callclass.records.fields import Field
from callclass.records.parts import Parts, spare_turns_field, turns_field
from callclass.records.source import Source
from callclass.records.tagged import tagged_turns
from callclass.text.recipe import TERM_STEPS, TOKEN_STEPS, Recipe

_UNPREFIXED = "unprefixed "


@frozen
class Piped:
    """Calls as they came down a pipe."""

    name: str
    calls: Calls
    origin: Origin

    @staticmethod
    def of_batch(batch: Batch, source: Source) -> "Piped":
        read_named_parts(batch)
        return Piped.of(batch.fields, batch.source, source)

    @staticmethod
    def of(fields: Mapping[str, Any], name: str, source: Source) -> "Piped":
        """By the furthest stage whose column is callclass's, else by the text."""
        has_words = not fields.keys().isdisjoint(["text", "turns", "alternatives"])
        named, parts = tuple(source.text_columns), source.parts.or_else(source.usual_parts)
        staged = _furthest_stage(fields, name, has_words)
        if staged is None:
            rows = max(map(len, fields.values()), default=0)
            calls = _calls(fields, rows, parts, source.parts, name)
            return Piped(name, calls, Origin(None, named, parts))
        stage, column, made = staged
        origin = Origin(made.recipe, named or made.text_columns, parts.or_else(made.parts))
        read = (origin.parts, source.parts) if has_words else (Parts(), Parts())
        calls = _calls(fields, len(column), *read, name)
        if origin.has_source_of(made) or not has_words:
            try:
                calls = with_column(calls, stage, column, name)
            except CallclassError as error:
                # Where TSV has joined a text's lines, its tags may read otherwise.
                if not tagged_turns(fields.get("text", [])):
                    raise
                note(f"{error}; making them again from the text")
        return Piped(name, calls, origin)

    def settled(self, wished: Recipe) -> Recipe:
        """The steps that were taken so far, and those that are wished for from here on."""
        taken = self.origin.recipe
        if taken is None:
            return wished
        done = TOKEN_STEPS + (TERM_STEPS if taken.ngrams else ())
        fixed = TOKEN_STEPS if wished.term_classes else ()
        require_agreement(wished, taken, done, "the recipe of the incoming rows", fixed)
        return with_content(replace(wished, **{step: getattr(taken, step) for step in done}))

    def made_by(self, recipe: Recipe, whose: str) -> Calls:
        """The calls, if they were made by this recipe so far."""
        stage, taken = stage_of(self.calls), self.origin.recipe
        wanted = recipe if stage == "features" else recipe.for_tokens()
        if stage and taken and taken != wanted:
            raise CallclassError(
                f"{self.name}: these rows were made by the recipe '{taken}', but {whose} has"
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
    parts = source.parts.or_else(source.usual_parts)
    # A text column that the user names must be there.
    others = [] if source.text_columns else ["turns", *["alternatives"] * bool(parts.alternatives)]
    text = source.text(others if needs_text else others + columns)
    turns = [] if source.text_columns else [turns_field(beside_text=bool(parts.speaker))]
    turns += [spare_turns_field()] if turns and not parts.speaker else []
    return [text, *turns, *parts.fields(source.parts), *fields]


def _furthest_stage(
    fields: Mapping[str, Any], name: str, has_words: bool
) -> tuple[Stage, list[str], Origin] | None:
    """With its column, and what made that. Beside a text, it must have callclass's recipe."""
    for family, stage in product(("", _UNPREFIXED), STAGES):
        column, recipes = fields.get(family + stage), set(fields.get(family + "recipe", []))
        if column is None or (has_words and column and not are_ours(recipes)):
            continue
        made = _one_origin(recipes, stage, name)
        if stage == "tokens" or not has_words or (made.recipe and made.recipe.ngrams):
            return stage, column, made
    return None


def _calls(fields: Mapping[str, Any], rows: int, parts: Parts, given: Parts, name: str) -> Calls:
    texts, turns = fields.get("text") or [""] * rows, fields.get("turns")
    if any(spare := fields.get("spare turns", [])):
        turns = [first or second for first, second in zip(turns or spare, spare, strict=True)]
    hypotheses = fields.get("alternatives") if parts.alternatives else None
    contexts = []
    for place, column in enumerate(parts.context_column):
        if f"context {place}" not in fields and rows:
            note(f"{name}: there is no {column!r} column, so that context is empty")
        contexts.append(fields.get(f"context {place}") or [""] * rows)
    calls = calls_of(texts, turns, hypotheses, contexts, parts, given)
    if parts.speaker and not calls.has_turns.any() and rows:
        note(f"{name}: there are no turns, so the whole text is taken for {parts.speaker!r}")
    return calls


def read_named_parts(batch: Batch) -> None:
    """An earlier stage may have named parts, which only its recipe tells of."""
    recipes = batch.fields.get("recipe") or batch.fields.get(_UNPREFIXED + "recipe") or []
    if not are_ours(recipes[:1]):
        return
    parts = Origin.parse(recipes[0], batch.source).parts
    for field in [*parts.fields(Parts()), *[turns_field(beside_text=True)] * bool(parts.speaker)]:
        if field.role not in batch.fields and (values := batch.values_of(field)) is not None:
            batch.fields[field.role] = values
            for row, problem in field.parse_in_place(batch.fields).items():
                raise batch.error(row, problem)


def _stage_fields(stages: Sequence[Stage], family: str, prefix: str, instead: str) -> list[Field]:
    """Other programs write such columns too, so they are read only beside a recipe."""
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


def _one_origin(cells: set[str], stage: Stage, name: str) -> Origin:
    """Up to this stage."""
    origins = {}
    for origin in (Origin.parse(cell, name) for cell in sorted(cells - {""})):
        recipe = origin.recipe and (
            origin.recipe.for_tokens() if stage == "tokens" else origin.recipe
        )
        origins[str(recipe)] = replace(origin, recipe=recipe)
    if len({origin.recipe for origin in origins.values()}) > 1:
        first, second, *_ = sorted(origins)
        raise CallclassError(f"{name}: rows of two recipes, '{first}' and '{second}'; use one")
    return next(iter(origins.values()), Origin())
