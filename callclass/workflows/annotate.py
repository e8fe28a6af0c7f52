"""The jobs of `preprocess` and `featurize`."""

from dataclasses import replace
from functools import cache

from callclass.model.extractor import Extractor, Stage
from callclass.streams.batch import Batch
from callclass.streams.filtering import run_filter
from callclass.streams.source import Source
from callclass.streams.writer import Columns, Destination
from callclass.text.options import TextOptions
from callclass.text.recipe import Recipe
from callclass.workflows.recipes import Wishes
from callclass.workflows.stages import arrival, utterance_fields

BARE_NGRAMS = 2


def advance(
    source: Source, destination: Destination, options: TextOptions, stage: Stage, jobs: int
) -> None:
    """Add the `tokens` or the `features` column, and the recipe so far."""
    wishes = Wishes.of(options)
    earlier: list[Stage] = ["tokens"] if stage == "features" else []

    @cache
    def extractor_for(arrived: Stage, incoming: Recipe | None) -> Extractor:
        return wishes.extractor(BARE_NGRAMS if stage == "features" else None, arrived, incoming)

    def annotate(batch: Batch) -> Columns:
        arrived = arrival(batch.fields, batch.source, source.text_columns)
        extractor = extractor_for(arrived.utterances.stage, arrived.recipe)
        column = tuple(source.text_columns) or (arrived.recipe or Recipe()).text_column
        return {
            source.prefix + stage: extractor.spelt(arrived.utterances, stage),
            source.prefix + "recipe": [str(replace(extractor.recipe, text_column=column))]
            * len(batch),
        }

    fields = utterance_fields(source, earlier)
    run_filter(source, fields, destination, annotate, jobs, replacing=source.prefix + "recipe")
