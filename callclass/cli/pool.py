"""Read unlabelled calls, for a command that may also be given a model or an encoder."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from callclass.api.options import open_encoder
from callclass.cli.pipe.reading import Piped, call_fields
from callclass.data.calls import Calls
from callclass.model.loading import read_model
from callclass.model.model import Model
from callclass.records.source import Source
from callclass.records.table import Table
from callclass.text.recipe import Recipe

if TYPE_CHECKING:
    from callclass.encoder.encoder import Encoder


@dataclass(frozen=True)
class Pool:
    source: Source  # with what the model remembers
    table: Table
    calls: Calls
    recipe: Recipe
    model: Model | None
    encoder: "Encoder | None"  # the model's own, if it has one

    @staticmethod
    def read(source: Source, path: str | None, name: str | None, *, keep_records: bool) -> "Pool":
        model = read_model(path).with_open_encoder(name) if path else None
        encoder = (model and model.featuriser.encoder) or (open_encoder(name) if name else None)
        if model:
            source = replace(source, usual_text=model.text_columns, usual_parts=model.parts)
        needs_text = bool(encoder or (model and model.featuriser.reads_text))
        fields = [*call_fields(source, needs_text=needs_text), source.label(optional=True)]
        piped, table = Piped.read(source, fields, keep_records=keep_records)
        recipe = model.featuriser.recipe if model else piped.settled(Recipe())
        return Pool(source, table, piped.made_by(recipe, "the model"), recipe, model, encoder)
