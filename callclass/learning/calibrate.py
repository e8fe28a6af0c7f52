"""Refit a model's confidence on labelled live calls, and find a threshold that they vouch for."""

import math
from dataclasses import replace

import numpy as np

from callclass.core.arrays import row_blocks
from callclass.core.errors import CallclassError, GateError
from callclass.core.feedback import counted, listed, note
from callclass.data.dataset import Dataset, certain
from callclass.data.labels import matching
from callclass.evaluation.outcomes import Outcomes
from callclass.evaluation.thresholds import shortfall, threshold_for
from callclass.model.held_out import HeldOut
from callclass.model.model import Model
from callclass.model.routing import DECISIONS, Thresholds

ENOUGH_TO_CHECK = 100  # calls, to lift the ceiling of a model that had too few labels


def calibrate(model: Model, live: Dataset, target: float | None) -> Model:
    """A label that the model lacks is out of scope."""
    live, classes = live.without_copies(), len(model.labels)
    ids = matching(model.labels, live.names)
    if lacking := [name for name, own in zip(live.names, ids, strict=True) if own < 0]:
        note(f"taking as out of scope the labels that the model lacks: {listed(lacking)}")
    if len(lacking) == len(ids):
        raise CallclassError("the model has none of these labels; give calls that it can route")
    gold = np.where(ids < 0, classes if model.out_of_scope is None else model.out_of_scope, ids)
    gold, calls = gold[live.labels], live.calls.take(live.call_of_row)
    parts = []
    for rows in row_blocks(len(calls), classes):
        features = model.featuriser.transform(calls.take(np.arange(rows.start, rows.stop)))
        targets = certain(gold[rows], np.ones(len(features)), classes + 1)
        parts.append(HeldOut.of(model.classifier.verdict(features), features.known, targets))
    calibration = model.calibration.fitted(HeldOut.joined(parts))
    if len(calls) >= ENOUGH_TO_CHECK:
        calibration = replace(calibration, ceiling=1.0)
    elif calibration.ceiling < 1:
        note(f"{counted(len(calls), 'call')} cannot vouch for this model; give {ENOUGH_TO_CHECK}")
    facts = {name: value for name, value in model.facts.items() if name != "target_precision"}
    facts["calibration_rows"] = len(calls)
    refitted = replace(model, calibration=calibration, accept=None, facts=facts)
    if target is None:
        if model.accept is not None:
            note("dropped the stored threshold, which was for the old confidence")
        return refitted
    ranking = refitted.rank(calls, Thresholds(0, 0))
    outcomes = Outcomes(
        model.labels,
        gold,
        ranking.classes[:, 0],
        ranking.confidences[:, 0],
        routable=ranking.decisions == DECISIONS.index("accept"),
    )
    found = threshold_for(outcomes, target)
    if math.isnan(found["threshold"]):
        raise GateError(shortfall(outcomes, target))
    return replace(refitted, accept=found["threshold"], facts=facts | {"target_precision": target})
