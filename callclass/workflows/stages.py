"""Find how far along the pipe rows have come: text, tokens or features, and by what recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from callclass.errors import CallclassError
from callclass.features.notation import FEATURES_PATTERN, FEATURES_SHAPE
from callclass.model.extractor import Extractor, Stage, Utterances
from callclass.streams.fields import Field, column_key
from callclass.streams.source import Source
from callclass.streams.table import Table, read_table
from callclass.text.recipe import Recipe

LATER_STAGES: tuple[Stage, ...] = ("features", "tokens")
_UNPREFIXED = "unprefixed "


@dataclass(frozen=True)
class Arrival:
    utterances: Utterances
    recipe: Recipe | None  # None for raw text, and for columns that come without one


def utterance_fields(
    source: Source, stages: Sequence[Stage] = LATER_STAGES, *, needs_text: bool = False
) -> list[Field]:
    """The fields that `arrival` reads."""
    fields = _stage_fields(stages, "", source.prefix, "text")
    if source.prefix:
        fields += _stage_fields(stages, _UNPREFIXED, "", "")
    later = [field.role for field in fields if not field.role.endswith("recipe")]
    return [source.text(() if needs_text else later), *fields]


def _stage_fields(
    stages: Sequence[Stage], family: str, prefix: str, instead_of: str
) -> list[Field]:
    """Other programs write such columns too, so a recipe must vouch for them."""
    fields = [
        Field(
            family + stage,
            (prefix + stage,),
            presence="optional",
            beside=(family + "recipe",),
            instead_of=instead_of,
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


def arrival(fields: Mapping[str, list[str]], name: str, chosen: Sequence[str]) -> Arrival:
    """`chosen` is the text column that the user named."""
    texts = fields.get("text")
    for family, stage in product(("", _UNPREFIXED), LATER_STAGES):
        values, typed = fields.get(family + stage), fields.get(family + "recipe", [])
        if values is None or (texts and not any(map(Recipe.is_ours, set(typed)))):
            continue
        try:
            recipe = _one_recipe(typed, stage)
        except CallclassError as error:
            raise CallclassError(f"{name}: {error}") from None
        if texts and recipe:
            if stage == "features" and not recipe.ngrams:
                continue
            made_from = list(map(column_key, recipe.text_column or ["text"]))
            if chosen and list(map(column_key, chosen)) != made_from:
                return Arrival(Utterances.of(texts), recipe)
        return Arrival(Utterances(stage, values, texts), recipe)
    return Arrival(Utterances.of(texts or []), None)


def table_arrival(table: Table, source: Source) -> Arrival:
    if staged := [role for role in sorted(table.partial) if role.endswith(LATER_STAGES)]:
        raise CallclassError(
            f"{table.name}: only some rows have {staged[0]}; put them all through the same stages"
        )
    complete = {role: values for role, values in table.fields.items() if role not in table.partial}
    return arrival(complete, table.name, source.text_columns)


def read_utterances(
    source: Source, extractor: Extractor, whose: str, *, keep_records: bool = False
) -> tuple[Utterances, Table]:
    """Read rows that must suit an extractor, such as a pool or the input for a model."""
    table = read_table(source, utterance_fields(source), keep_records=keep_records)
    return require_recipe(table_arrival(table, source), extractor, whose, table.name), table


def require_recipe(arrived: Arrival, extractor: Extractor, whose: str, source: str) -> Utterances:
    """The utterances, if they were made by the extractor's recipe so far."""
    has_features = arrived.utterances.stage == "features"
    wanted = extractor.recipe if has_features else extractor.recipe.for_tokens()
    if arrived.utterances.stage != "text" and arrived.recipe and arrived.recipe != wanted:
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
