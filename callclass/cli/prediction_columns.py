"""The columns that `predict` writes."""

from json.encoder import encode_basestring
from typing import Any

import numpy as np

from callclass.core.arrays import Floats
from callclass.core.coded import Coded
from callclass.data.calls import Calls
from callclass.model.decisions import DECISIONS, STEPS, Thresholds
from callclass.model.model import Model
from callclass.model.ranking import Ranking
from callclass.records.columns import JsonCells, SomeRows

# Each confidence as text. They are made as needed, so that one line does not pay for them all.
_DECIMALS = np.empty(STEPS + 1, dtype=object)
_IS_MADE = np.zeros(STEPS + 1, dtype=np.bool_)


def prediction_columns(
    model: Model, ranking: Ranking, thresholds: Thresholds, top: int
) -> dict[str, list[str] | Coded | SomeRows]:
    (rows, places), names = ranking.labels.shape, model.names
    columns: dict[str, list[str] | Coded | SomeRows] = {
        "predicted": Coded(names, ranking.labels[:, 0]),
        "confidence": _decimals(ranking.confidence),
        "decision": Coded(list(DECISIONS), model.decisions(ranking, thresholds)),
    }
    if ranking.is_multi_label:
        columns["predicted"] = _json(ranking.predicted(names), list[str])
        columns["confidences"] = _json(ranking.printed_probabilities(), list[float])
        columns["decisions"] = _json(model.reason_decisions(ranking, thresholds), list[str])
    for place in range(1, top):
        label, confidence = f"predicted_{place + 1}", f"confidence_{place + 1}"
        if place < places:
            columns[label] = Coded(names, ranking.labels[:, place])
            columns[confidence] = _decimals(ranking.probabilities[:, place])
        else:
            columns[label], columns[confidence] = [""] * rows, JsonCells([""] * rows, float)
    return columns


def quote_columns(ranking: Ranking, calls: Calls) -> dict[str, list[str]]:
    quotes = ranking.quoted(calls)
    return {
        "turn": _json(ranking.turn_numbers(), list[int] if ranking.is_multi_label else int),
        "quote": _json(quotes, list[str]) if ranking.is_multi_label else quotes,
    }


def _json(values: list[Any], kind: type) -> JsonCells:
    return JsonCells(("" if value is None else _as_json(value) for value in values), kind)


def _as_json(value: object) -> str:
    """What `json.dumps` gives, without its high cost for each call."""
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    if isinstance(value, str):
        return encode_basestring(value)
    return "null" if value is None else str(value)


def _decimals(confidences: Floats) -> JsonCells:
    steps = np.rint(confidences * STEPS).astype(np.int64)
    used = np.zeros(STEPS + 1, dtype=np.bool_)
    used[steps] = True
    for step in np.flatnonzero(used & ~_IS_MADE).tolist():
        _DECIMALS[step], _IS_MADE[step] = f"{step / STEPS:.4f}", True
    return JsonCells(_DECIMALS.take(steps).tolist(), float)
