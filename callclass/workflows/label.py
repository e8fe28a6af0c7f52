"""The `predict` command's job."""

from dataclasses import dataclass, replace

import numpy as np

from callclass.arrays import Array, Bools, Floats, pick
from callclass.model.extractor import Utterances
from callclass.model.model import Model, sound_arithmetic
from callclass.streams.batch import Batch
from callclass.streams.filtering import run_filter
from callclass.streams.source import Source
from callclass.streams.writer import Columns, Destination, Numbers
from callclass.threads import use_threads
from callclass.workflows.predictions import DECISIONS
from callclass.workflows.stages import arrival, require_recipe, utterance_fields

_STEPS = 10_000  # confidences have four decimals
_SPELLINGS = np.empty(_STEPS + 1, dtype=object)
_IS_SPELT = np.zeros(_STEPS + 1, dtype=np.bool_)


@dataclass(frozen=True)
class Routing:
    accept: float
    reject: float

    def decisions(self, printed: Floats, familiar: Bools) -> list[str]:
        accepted = (printed >= self.accept) & familiar
        return pick(DECISIONS, (printed >= self.reject).astype(np.int8) + accepted)


def label(
    source: Source,
    destination: Destination,
    model: Model,
    routing: Routing,
    *,
    top: int,
    explain: bool,
    jobs: int,
) -> None:
    source = replace(source, usual_text=model.text_columns)

    def annotate(batch: Batch) -> Columns:
        arrived = arrival(batch.fields, batch.source, source.text_columns)
        utterances = require_recipe(arrived, model.featuriser.extractor, "the model", batch.source)
        columns = _predictions(model, utterances, routing, top, explain)
        return {source.prefix + name: values for name, values in columns.items()}

    fields = utterance_fields(source, needs_text=model.featuriser.reads_text)
    # An encoder runs outside the GIL, so threads share one copy of it and of its memory.
    use_threads(jobs)
    run_filter(source, fields, destination, annotate, 1 if model.featuriser.encoder else jobs)


@sound_arithmetic()
def _predictions(
    model: Model, utterances: Utterances, routing: Routing, top: int, explain: bool
) -> dict[str, list[str]]:
    prediction = model.predict(utterances, top)
    steps = np.rint(prediction.confidences * _STEPS).astype(np.int64)
    columns = {}
    for place in range(top):
        suffix = f"_{place + 1}" if place else ""
        if place < len(model.labels):
            columns["predicted" + suffix] = pick(model.labels, prediction.ranking[:, place])
            columns["confidence" + suffix] = _spelt(steps[:, place])
        else:
            columns["predicted" + suffix] = [""] * len(utterances)
            columns["confidence" + suffix] = Numbers([""] * len(utterances))
        if not place:
            columns["decision"] = routing.decisions(steps[:, 0] / _STEPS, prediction.familiar)
    if explain:
        from callclass.model.explanation import evidence

        columns["evidence"] = evidence(model, utterances, prediction.ranking[:, 0])
    return {**columns, **prediction.columns}


def _spelt(steps: Array) -> Numbers:
    used = np.zeros(_STEPS + 1, dtype=np.bool_)
    used[steps] = True
    # Spelt as needed, so that one line does not pay for all ten thousand.
    for step in np.flatnonzero(used & ~_IS_SPELT).tolist():
        _SPELLINGS[step], _IS_SPELT[step] = f"{step / _STEPS:.4f}", True
    return Numbers(_SPELLINGS.take(steps).tolist())
