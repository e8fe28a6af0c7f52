"""Read a whole input of calls: to train on, as a pool, or to describe."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from callclass.api.keywords import open_encoder
from callclass.cli.label_input import checked_labels
from callclass.cli.pipe.reading import Piped, call_fields, read_named_parts
from callclass.cli.pipe.staged import STAGES, Stage, at_one_stage
from callclass.core.arrays import Floats, Ints
from callclass.core.errors import CallclassError
from callclass.core.frozen import frozen
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.features.featuriser import VIEWS
from callclass.learning.training_options import TrainingOptions
from callclass.model.loading import read_model
from callclass.records.call_ids import CALL_IDS
from callclass.records.fields import Field
from callclass.records.json_text import scalar_text
from callclass.records.source import Source
from callclass.records.table import Table, read_table
from callclass.records.usual_fields import NUMBER_PATTERN, named_field
from callclass.text.recipe import Recipe

if TYPE_CHECKING:
    from callclass.encoder.encoder import Encoder
    from callclass.model.model import Model

Training: TypeAlias = tuple[Dataset, TrainingOptions, Calls | None]  # the last is a pool

# The columns by which the sheets of discover and suggest are known. Their values do not matter.
_SHEET_FIELDS = [
    Field("keywords", ("keywords",), presence="optional", beside=("share",), parse=lambda _: True),
    *(
        Field(name, (name,), presence="optional", parse=lambda _: True)
        for name in ("share", "similar_rows")
    ),
]


@frozen
class CallInput(Piped):
    """A whole input of calls, with any labels."""

    source: Source
    table: Table

    @staticmethod
    def read(
        source: Source,
        *more_fields: Field,
        stages: Sequence[Stage] = STAGES,
        needs_text: bool = False,
        keep_records: bool = False,
        takes_names: bool = False,
    ) -> "CallInput":
        """With `takes_names`, a label column alone will do."""
        text, *fields = call_fields(source, stages, needs_text=needs_text)
        fields = [replace(text, unless_alone="label" if takes_names else ""), *fields, *more_fields]
        names = (source.call_column, *CALL_IDS) if source.call_column else CALL_IDS
        fields.append(Field("call id", names, presence="optional", parse=scalar_text))
        table = read_table(source, fields, keep_records=keep_records, amend=read_named_parts)
        if staged := [role for role in sorted(table.partial) if role.endswith(STAGES)]:
            raise CallclassError(
                f"{table.name}: only some rows have {staged[0]}; put all through the same stages"
            )
        piped = Piped.of(table.fields, table.name, source)
        return CallInput(piped.name, piped.calls, piped.origin, source, table)

    def beside(
        self, path: str, recipe: Recipe, *more_fields: Field, needs_text: bool = False
    ) -> "CallInput":
        """Another file, such as a pool, whose rows must suit this input's recipe."""
        source = replace(self.source.side_file(path), usual_parts=self.origin.parts)
        other = CallInput.read(source, *more_fields, needs_text=needs_text)
        other.made_by(recipe, self.name)
        return other

    @cached_property
    def weights(self) -> Floats | None:
        cells = self.table.fields.get("weight")
        return None if cells is None else np.array([cell or 0 for cell in cells], np.float64)

    @cached_property
    def labelled(self) -> tuple[Dataset, Ints]:
        """The rows that have a label, and where those stand in the table."""
        labels = checked_labels(self.table, self.source)
        return Dataset.of(self.calls, labels, self.weights, self.name)

    def training(self, options: TrainingOptions, pool: str | None = None) -> Training:
        """What to learn from, and the options as this input settles them."""
        options = replace(
            options.with_recipe(self.settled(options.recipe)),
            text_columns=self.origin.text_columns,
            parts=self.origin.parts,
            typical_rows=self.rows_with("keywords"),
            call_ids=self.call_ids(),
        )
        dataset = self.labelled[0]
        if pool is None:
            return dataset, options, None
        other = self.beside(pool, options.recipe, needs_text=reads_text(options))
        for part in options.parts.fields(options.parts):
            if all(part.role not in given.table.fields for given in (self, other)):
                raise CallclassError(
                    f"no {part.preferred[0]!r} column in {self.name} or {other.name}; {part.advice}"
                )
        calls, unlabelled = at_one_stage([dataset.calls, other.calls], options.recipe)
        options = replace(options, call_ids={**other.call_ids(), **options.call_ids})
        return replace(dataset, calls=calls), options, unlabelled

    def call_ids(self) -> dict[str, str]:
        """For each text, if calls are spread over several rows."""
        ids = self.table.fields.get("call id", [])
        return (
            dict(zip(self.calls.readable(), ids, strict=True)) if len(set(ids)) < len(ids) else {}
        )

    def rows_with(self, column: str) -> int:
        """How many labelled rows have this column of a sheet."""
        has_it = np.fromiter(map(bool, self.table.fields.get(column, [])), np.bool_)
        return int(has_it[self.labelled[1]].sum()) if len(has_it) else 0


def label_fields(source: Source, weight_column: str | None = None) -> list[Field]:
    return [source.label(), *_SHEET_FIELDS, *weight_fields(weight_column)]


def weight_fields(column: str | None) -> list[Field]:
    if not column:
        return []
    weight = named_field("weight", column, "--weight-column")
    shape = "a number from 0 to 1e15, with a point for decimals"
    return [replace(weight, presence="every", pattern=NUMBER_PATTERN, shape=shape)]


def read_pool(
    source: Source, path: str | None, name: str | None, *fields: Field, keep_records: bool
) -> "tuple[CallInput, Recipe, Model | None, Encoder | None]":
    """For a command that may be given the path of a model, and the name of an encoder."""
    model = read_model(path).with_open_encoder(name) if path else None
    encoder = (model and model.featuriser.encoder) or (open_encoder(name) if name else None)
    if model:
        source = replace(source, usual_text=model.text_columns, usual_parts=model.parts)
    needs_text = bool(encoder or (model and model.featuriser.reads_text))
    label = source.label(optional=True)
    pool = CallInput.read(source, label, *fields, needs_text=needs_text, keep_records=keep_records)
    recipe = model.featuriser.recipe if model else pool.settled(Recipe())
    pool.made_by(recipe, "the model")
    return pool, recipe, model, encoder


def reads_text(options: TrainingOptions) -> bool:
    return any(VIEWS[name].reads_text for name in options.views)
