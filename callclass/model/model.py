"""A trained model, and its predictions."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from callclass.classifiers.base import Classifier
from callclass.classifiers.parameters import Value
from callclass.core.arrays import Floats, Ints, row_blocks
from callclass.core.errors import UsageError
from callclass.core.files import Sink, open_output
from callclass.core.parallel import one_blas_thread
from callclass.core.stored import nested
from callclass.data.calls import Calls, as_strings
from callclass.features.featuriser import Featuriser
from callclass.model.calibration import Calibration
from callclass.model.container import write_container
from callclass.model.routing import DECISIONS, Thresholds, as_printed

_SCORES_AT_ONCE = 1 << 21


class Prediction(NamedTuple):
    predicted: str
    confidence: float  # the probability that it is right, to four decimals
    decision: str  # accept, confirm or reject


@dataclass(frozen=True)
class Ranking:
    """The best classes for a block of calls."""

    classes: Ints  # calls x places, best first
    confidences: Floats  # the same shape, to four decimals
    decisions: Ints  # indices of DECISIONS
    columns: dict[str, list[str]]  # the algorithm's own


@dataclass(frozen=True, repr=False)
class Model:
    """It never changes, so threads can share one."""

    algorithm: str
    parameters: Mapping[str, Value]
    labels: list[str]
    featuriser: Featuriser
    classifier: Classifier
    calibration: Calibration
    class_rows: Ints  # labelled training rows in each class
    facts: Mapping[str, Value]  # about its training
    text_columns: tuple[str, ...] = ()  # where its texts came from, if that was unusual
    out_of_scope: int | None = None  # the class that is always rejected
    accept: float | None = None  # a threshold that was found for it

    def __repr__(self) -> str:
        return f"<callclass.Model: {self.algorithm}, {len(self.labels)} labels>"

    def predict(
        self, text: str, *, accept: float | None = None, reject: float | None = None
    ) -> Prediction:
        if not isinstance(text, str):
            raise UsageError(f"`text` must be a string, not {type(text).__name__}")
        return self.predict_all([text], accept=accept, reject=reject)[0]

    def predict_all(
        self, texts: Iterable[str], *, accept: float | None = None, reject: float | None = None
    ) -> list[Prediction]:
        ranking = self.rank(
            Calls(as_strings(texts, "texts")), Thresholds.of(accept, reject, self.accept)
        )
        return list(
            map(
                Prediction,
                map(self.labels.__getitem__, ranking.classes[:, 0].tolist()),
                ranking.confidences[:, 0].tolist(),
                map(DECISIONS.__getitem__, ranking.decisions.tolist()),
            )
        )

    def rank(self, calls: Calls, thresholds: Thresholds, top: int = 1) -> Ranking:
        shape = len(calls), min(top, len(self.labels))
        classes, confidences = np.empty(shape, dtype=np.int64), np.empty(shape)
        familiar = np.empty(len(calls), dtype=np.bool_)
        columns: dict[str, list[str]] = {name: [] for name in self.classifier.columns}
        with one_blas_thread() if self.classifier.uses_blas else nullcontext():
            for rows in row_blocks(len(calls), len(self.labels), _SCORES_AT_ONCE):
                is_whole = rows.stop - rows.start == len(calls)
                part = calls if is_whole else calls.take(np.arange(rows.start, rows.stop))
                features = self.featuriser.transform(part)
                verdict = self.classifier.verdict(features)
                classes[rows], confidences[rows] = self.calibration.rank_in_place(
                    verdict, features.known, shape[1]
                )
                familiar[rows] = features.known > 0
                for name, values in columns.items():
                    values += verdict.columns[name]
        printed = as_printed(confidences)
        decisions = thresholds.decisions(printed[:, 0], familiar)
        if self.out_of_scope is not None:
            decisions[classes[:, 0] == self.out_of_scope] = DECISIONS.index("reject")
        return Ranking(classes, printed, decisions, columns)

    def with_open_encoder(self, place: str | None = None) -> "Model":
        """Ready to predict. `place` says where its encoder is now, if that has moved."""
        encoder = self.featuriser.encoder
        if encoder is None:
            return self
        return replace(self, featuriser=self.featuriser.with_encoder(encoder.for_prediction(place)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """The file is replaced only on success."""
        with open_output(os.fspath(path)) as sink:
            self.write(sink)

    def write(self, sink: Sink) -> None:
        header = {
            "algorithm": self.algorithm,
            "parameters": self.parameters,
            "recipe": str(self.featuriser.recipe),
            "labels": self.labels,
            "text_columns": self.text_columns,
            "facts": self.facts,
            "out_of_scope": self.out_of_scope,
            "accept": self.accept,
        }
        arrays = {
            "class_rows": self.class_rows,
            **nested("features", self.featuriser.arrays()),
            **nested("calibration", self.calibration.arrays()),
            **nested("classifier", self.classifier.arrays()),
        }
        write_container(sink, header, arrays)
