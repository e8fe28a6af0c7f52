"""The `train` command's job: read, settle the recipe, fit."""

from dataclasses import replace

from callclass.classifiers.registry import Settings
from callclass.errors import CallclassError
from callclass.model.model import Model
from callclass.streams.reader import Source
from callclass.text.options import TextOptions
from callclass.workflows.corpus import Reading, read_corpus
from callclass.workflows.recipes import Wishes
from callclass.workflows.stages import read_utterances
from callclass.workflows.training import Plan, Trainer
from callclass.workflows.training_options import TrainingOptions


def plan_for(
    reading: Reading, settings: Settings, wishes: Wishes, options: TrainingOptions
) -> Plan:
    stage = reading.corpus.utterances.stage
    extractor = wishes.extractor(settings.reader.ngrams, stage, reading.recipe)
    return Plan(
        settings, extractor, options.select, options.top or 0, options.balance, seed=options.seed
    )


def train(
    source: Source,
    settings: Settings,
    text: TextOptions,
    options: TrainingOptions,
    pool_path: str | None,
    *,
    calibrate: bool,
) -> Model:
    wishes = Wishes.of(text)
    reading = read_corpus(source, options.weight_column, needs_text="bags" in settings.reader.reads)
    corpus = reading.corpus
    plan = replace(plan_for(reading, settings, wishes, options), calibrate=calibrate)
    if not any(map(str.strip, corpus.utterances.values)):
        raise CallclassError(f"{source.name()}: every text is empty; check --text-column")
    if pool_path is None:
        model = Trainer(corpus, plan).model()
    else:
        from callclass.workflows.pool import train_with_pool

        pool, _ = read_utterances(source.beside(pool_path), plan.extractor, "the labelled input")
        model = train_with_pool(corpus, pool, plan)
    return replace(model, text_columns=tuple(source.text_columns))
