"""The `train` command's job: read, settle the recipe, fit."""

from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from callclass.classifiers.registry import Settings
from callclass.errors import CallclassError
from callclass.feedback import note
from callclass.model.extractor import Utterances
from callclass.model.model import Model
from callclass.streams.fields import listed
from callclass.streams.source import Source
from callclass.text.options import TextOptions
from callclass.workflows.corpus import Corpus, Reading, read_corpus
from callclass.workflows.recipes import Wishes
from callclass.workflows.stages import read_utterances
from callclass.workflows.training import Plan, Trainer
from callclass.workflows.training_options import TrainingOptions

if TYPE_CHECKING:
    from callclass.features.encoder import Encoder


@dataclass(frozen=True)
class Learner:
    """Everything that fitting needs, but for the labelled rows."""

    plan: Plan
    pool: Utterances | None

    @staticmethod
    def of(
        source: Source,
        reading: Reading,
        settings: Settings,
        wishes: Wishes,
        options: TrainingOptions,
        *,
        calibrate: bool,
    ) -> "Learner":
        utterances = reading.corpus.utterances
        if not any(map(str.strip, utterances.values)):
            raise CallclassError(f"{source.name()}: every text is empty; check --text-column")
        extractor = wishes.extractor(settings.reader.ngrams, utterances.stage, reading.recipe)
        encoder = None
        if options.encoder:
            settings, encoder = settings.with_encoder(), training_encoder(options.encoder)
        plan = Plan(
            settings,
            extractor,
            options.select,
            options.top or 0,
            options.balance,
            calibrate,
            options.seed,
            encoder,
        )
        if options.unlabelled is None:
            return Learner(plan, None)
        pool, _ = read_utterances(
            source.side_file(options.unlabelled), extractor, "the labelled input"
        )
        return Learner(plan, pool)

    def model(self, corpus: Corpus) -> Model:
        if self.pool is None:
            trainer = Trainer(corpus, self.plan)
            if wordless := trainer.wordless_classes():
                note(f"no example of {listed(wordless)} has a word left to learn from")
            return trainer.model()
        from callclass.workflows.pool import train_with_pool

        return train_with_pool(corpus, self.pool, self.plan)


@cache
def training_encoder(typed: str) -> "Encoder":
    """One for each name, so that the entrants of a comparison share their vectors."""
    from callclass.features.encoder import Encoder

    return Encoder.named(typed)


def train(
    source: Source,
    settings: Settings,
    text: TextOptions,
    options: TrainingOptions,
    *,
    calibrate: bool,
) -> Model:
    wishes = Wishes.of(text)
    reading = read_corpus(source, options.weight_column)
    learner = Learner.of(source, reading, settings, wishes, options, calibrate=calibrate)
    columns = tuple(source.text_columns) or (reading.recipe.text_column if reading.recipe else ())
    return replace(learner.model(reading.corpus), text_columns=columns)
