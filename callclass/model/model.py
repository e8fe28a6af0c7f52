"""A trained model, and its predictions."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from callclass.arrays import Bools, Floats, Ints, row_blocks
from callclass.classifiers.base import Classifier, Verdict
from callclass.classifiers.registry import Settings, Value, configure
from callclass.errors import CallclassError
from callclass.model.calibration import Calibration
from callclass.model.container import read_container, write_container
from callclass.model.extractor import Utterances
from callclass.model.featuriser import Featuriser
from callclass.stored import Stored, nested, require
from callclass.streams.files import Sink, input_name
from callclass.text.labels import MAX_CLASSES
from callclass.text.recipe import Recipe

_SCORES_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Prediction:
    ranking: Ints  # rows x places: classes, best first
    confidences: Floats  # the same shape
    familiar: Bools  # whether the row has a word that the model knows
    columns: dict[str, list[str]]  # the algorithm's own


@dataclass(frozen=True)
class Model:
    settings: Settings
    labels: list[str]
    featuriser: Featuriser
    classifier: Classifier
    calibration: Calibration
    class_rows: Ints  # labelled training rows in each class
    text_columns: tuple[str, ...]  # if `train` was told which
    facts: Mapping[str, Value]  # about its training, for `inspect`

    def verdict(self, utterances: Utterances) -> tuple[Verdict, Floats]:
        """The classifier's scores, and the share of each row's words that are known."""
        terms = self.featuriser.terms(utterances)
        features = self.featuriser.features(utterances, terms)
        return self.classifier.verdict(features), self.featuriser.known_share(terms)

    def predict(self, utterances: Utterances, top: int = 1) -> Prediction:
        rows, places = len(utterances), min(top, len(self.labels))
        result = Prediction(
            np.empty((rows, places), dtype=np.int64),
            np.empty((rows, places)),
            np.empty(rows, dtype=np.bool_),
            {name: [] for name in self.settings.algorithm.columns},
        )
        for block in row_blocks(rows, len(self.labels), _SCORES_AT_ONCE):
            whole = block.stop - block.start == rows
            part = utterances if whole else utterances.take(np.arange(block.start, block.stop))
            verdict, known = self.verdict(part)
            result.ranking[block], result.confidences[block] = self.calibration.rank(
                verdict, known, places
            )
            result.familiar[block] = known > 0
            for name, values in result.columns.items():
                values += verdict.columns[name]
        return result

    def with_encoder_at(self, place: str | None) -> "Model":
        """Open the encoder, if there is one, from where the user says that it is now."""
        encoder = self.featuriser.encoder
        if encoder is None:
            return self
        encoder = encoder.moved(place) if place else encoder
        encoder.open()
        return replace(self, featuriser=replace(self.featuriser, encoder=encoder))

    def save(self, sink: Sink) -> None:
        header = {
            "algorithm": self.settings.algorithm.name,
            "parameters": self.settings.flat(),
            "recipe": str(self.featuriser.extractor.recipe),
            "labels": self.labels,
            "text_columns": self.text_columns,
            "facts": self.facts,
            "encoder": asdict(encoder.identity) if (encoder := self.featuriser.encoder) else None,
        }
        arrays = {
            "class_rows": self.class_rows,
            **nested("features", self.featuriser.arrays()),
            **nested("calibration", self.calibration.arrays()),
            **nested("classifier", self.classifier.arrays()),
        }
        write_container(sink, header, arrays)


@contextmanager
def sound_arithmetic() -> Iterator[None]:
    """No trained model overflows, but a file can hold any finite numbers."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            yield
    except FloatingPointError:
        raise CallclassError("a damaged model (its numbers overflow); train it again") from None


def load_model(path: str) -> Model:
    try:
        header, arrays = read_container(path)
        with sound_arithmetic():
            return _restore(header, Stored(arrays))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise CallclassError(
            f"{input_name(path)}: a damaged model ({error}); copy or train it again"
        ) from None


def _restore(header: dict[str, Any], stored: Stored) -> Model:
    try:
        settings = configure(header["algorithm"], header["parameters"])
        settings = settings.with_encoder() if header["encoder"] else settings
        recipe = Recipe.parse(header["recipe"])
    except CallclassError as error:
        raise ValueError(error) from None
    labels, text_columns = list(header["labels"]), tuple(header["text_columns"])
    require(0 < len(labels) <= MAX_CLASSES, "the number of labels is out of range")
    require(all(isinstance(name, str) for name in (*labels, *text_columns)), "a name is no text")
    encoder = None
    if header["encoder"]:
        from callclass.features.encoder import Encoder, Identity

        encoder = Encoder(Identity.restore(header["encoder"]))
    featuriser = Featuriser.restore(stored.part("features"), recipe, settings.reader.reads, encoder)
    size = featuriser.dimensions(len(labels))
    return Model(
        settings,
        labels,
        featuriser,
        settings.algorithm.load().restore(stored.part("classifier"), settings, size),
        Calibration.restore(stored.part("calibration")),
        stored.ints("class_rows", len(labels)),
        text_columns,
        dict(header["facts"]),
    )
