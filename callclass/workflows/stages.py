"""Find how far along the pipe rows have come: text, tokens or features, and by what recipe."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from callclass.errors import CallclassError
from callclass.features.notation import FEATURES_PATTERN, FEATURES_SHAPE
from callclass.feedback import note
from callclass.model.extractor import Extractor, Stage, Utterances
from callclass.streams.fields import Field
from callclass.streams.reader import Source
from callclass.streams.table import Table, read_table
from callclass.text.recipe import Recipe

LATER_STAGES: tuple[Stage, ...] = ("features", "tokens")
_UNPREFIXED = "unprefixed "
_NUMBERS = re.compile(r"[0-9][0-9 ]*")


@dataclass(frozen=True)
class Arrival:
    utterances: Utterances
    recipe: Recipe | None  # None for raw text, and for columns that come without one


def utterance_fields(
    source: Source, stages: Sequence[Stage] = LATER_STAGES, *, needs_text: bool = False
) -> list[Field]:
    """The fields that `arrival` reads."""
    fields = _stage_fields(stages, "", source.prefix, ())
    if source.prefix:
        # Without the prefix, they are callclass's columns only if a recipe says so.
        fields += _stage_fields(stages, _UNPREFIXED, "", (_UNPREFIXED + "recipe",))
    later = [field.role for field in fields if not field.role.endswith("recipe")]
    return [source.text(() if needs_text else later), *fields]


def _stage_fields(
    stages: Sequence[Stage], family: str, prefix: str, beside: tuple[str, ...]
) -> list[Field]:
    fields = [
        Field(
            family + stage,
            (prefix + stage,),
            presence="optional",
            beside=beside,
            joins=True,
            pattern=FEATURES_PATTERN if stage == "features" else "",
            shape=f"{FEATURES_SHAPE}, or give --prefix if the column is not callclass's",
        )
        for stage in stages
    ]
    roles = tuple(field.role for field in fields)
    return [
        *fields,
        Field(family + "recipe", (prefix + "recipe",), presence="optional", beside=roles),
    ]


def arrival(fields: Mapping[str, list[str]], source: str) -> Arrival:
    texts = fields.get("text")
    for family in "", _UNPREFIXED:
        for stage in LATER_STAGES:
            if (values := fields.get(family + stage)) is not None:
                try:
                    recipe = _one_recipe(fields.get(family + "recipe", []), stage)
                    if not recipe and texts:
                        _check_foreign(values, texts, stage, source)
                except CallclassError as error:
                    raise CallclassError(f"{source}: {error}") from None
                return Arrival(Utterances(stage, values, texts), recipe)
    return Arrival(Utterances.of(texts or []), None)


def table_arrival(table: Table) -> Arrival:
    if staged := [role for role in sorted(table.partial) if role.endswith(LATER_STAGES)]:
        raise CallclassError(
            f"{table.name}: only some rows have {staged[0]}; put them all through the same stages"
        )
    complete = {role: values for role, values in table.fields.items() if role not in table.partial}
    return arrival(complete, table.name)


def read_utterances(
    source: Source, extractor: Extractor, whose: str, *, keep_records: bool = False
) -> tuple[Utterances, Table]:
    """Read rows that must suit an extractor, such as a pool or the input for a model."""
    table = read_table(source, utterance_fields(source), keep_records=keep_records)
    return require_recipe(table_arrival(table), extractor, whose, table.name), table


def require_recipe(arrived: Arrival, extractor: Extractor, whose: str, source: str) -> Utterances:
    """The utterances, if they were made by the extractor's recipe so far."""
    has_features = arrived.utterances.stage == "features"
    wanted = extractor.recipe if has_features else extractor.recipe.for_tokens()
    if arrived.recipe and arrived.recipe != wanted:
        raise CallclassError(
            f"{source}: these rows were made by the recipe '{arrived.recipe}', but {whose} has"
            f" '{wanted}'; give the raw text, or use the same options"
        )
    return arrived.utterances


def _one_recipe(typed: list[str], stage: Stage) -> Recipe | None:
    recipes = {Recipe.parse(text) for text in sorted(set(typed)) if text}
    if stage == "tokens":
        recipes = {recipe.for_tokens() for recipe in recipes}
    if len(recipes) > 1:
        first, second, *_ = sorted(map(str, recipes))
        raise CallclassError(f"rows of two recipes, '{first}' and '{second}'; use one for all")
    return recipes.pop() if recipes else None


def _check_foreign(values: list[str], texts: list[str], stage: Stage, source: str) -> None:
    """Other programs write such columns too: counts of tokens, or their ids."""
    advice = "if the column is not meant for callclass, give --prefix to pass over it"
    for value, text in zip(values, texts, strict=True):
        if _NUMBERS.fullmatch(value) and value.split()[0] not in text:
            raise CallclassError(
                f"the {stage} column holds {value[:40]}, which is not from the text; {advice}"
            )
    note(f"{source}: using the {stage} column, not the text; {advice}")
