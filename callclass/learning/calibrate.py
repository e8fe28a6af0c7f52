"""Refit a model's confidence on labelled live calls, and find a threshold that they support."""

import math
from dataclasses import replace

import numpy as np

from callclass.core.errors import CallclassError, GateError
from callclass.core.feedback import counted, listed, note
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.data.labels import Labels, matching
from callclass.data.masking import masked
from callclass.evaluation.outcomes import Outcomes
from callclass.evaluation.thresholds import shortfall, threshold_for
from callclass.learning.call_rows import are_calls
from callclass.learning.requests import request_picker
from callclass.model.decisions import ACCEPTED, Thresholds, as_printed
from callclass.model.head import ENOUGH_TO_CHECK
from callclass.model.model import Model
from callclass.model.predictor import Query


def calibrate(model: Model, live: Dataset, target: float | None) -> Model:
    live = live.without_copies()
    calls, labels = live.row_calls(), _as_the_models(live.labels, model)
    if len(calls) < ENOUGH_TO_CHECK and model.predictor.scorer.head.ceiling < 1:
        note(
            f"{counted(len(calls), 'call')} are too few to check this model; give {ENOUGH_TO_CHECK}"
        )
    spoken = np.flatnonzero(~calls.are_silent())  # the others are rejected, whatever the curve
    if not len(spoken):
        raise CallclassError("the caller says nothing in these calls; check the speakers' names")
    query = Query(out_of_scope=model.out_of_scope)
    predictor = model.predictor.recalibrated(calls.take(spoken), labels.take(spoken), query)
    facts = {name: value for name, value in model.facts.items() if name != "target_precision"}
    facts["calibration_rows"] = len(calls)
    refitted = replace(model, predictor=predictor, accept=None, facts=facts)
    if target is None:
        if model.accept is not None:
            note("dropped the stored threshold, which was for the old confidence")
        return refitted
    threshold = _threshold(refitted, calls, live.labels, target)
    return replace(refitted, accept=threshold, facts=facts | {"target_precision": target})


def refuse_training_rows(model: Model, live: Dataset, origin: str) -> None:
    if model.sketch is None:
        note(f"this model is too old to know its training rows; keep them out of {origin}")
        return
    recipe, live = model.featuriser.recipe, live.without_copies()
    forms = [live.calls]
    if are_calls(live.calls).any():  # it may have learnt from a sheet of their requests
        forms.append(request_picker(live.calls, recipe, model, 0)(live.calls))
    for calls in forms:
        if share := model.sketch.overlap(masked(recipe, calls).tokens(recipe), live.call_of_row):
            raise CallclassError(
                f"{origin}: the model was trained on about {share:.0%} of these calls, so it would"
                " seem better than it is; give calls that are in no training file, or if callers"
                " only repeat its texts, train on calls that have not had their repeats removed"
            )


def require_known_map(model: Model, earlier: Model) -> None:
    """Formats 1 and 2 kept the labels that a map gave, but not the map."""
    is_merged = earlier.predictor.scorer.class_count > len(earlier.names)
    lacks = (matching(model.names, earlier.names) < 0).any()
    if earlier.sketch is None and (lacks or (is_merged and len(model.names) > len(earlier.names))):
        raise CallclassError(
            "the earlier model has other labels, and is too old to hold the label map that gave"
            " them; train a new one, calibrate it with any --label-map, and put it in its place"
        )


def _as_the_models(labels: Labels, model: Model) -> Labels:
    """A label that the model lacks is out of scope."""
    places = matching(model.names, labels.names)
    if lacking := [name for name, place in zip(labels.names, places, strict=True) if place < 0]:
        note(f"taking as out of scope the labels that the model lacks: {listed(lacking)}")
    if len(lacking) == len(places):
        raise CallclassError("the model has none of these labels; give calls that it can route")
    junk = len(model.names) if model.out_of_scope is None else model.out_of_scope
    return labels.renamed(model.names, np.where(places < 0, junk, places))


def _threshold(model: Model, calls: Calls, gold: Labels, target: float) -> float:
    """As `evaluate` would find it in the model's predictions."""
    ranking = model.rank(calls)
    outcomes = replace(
        Outcomes.of(gold, ranking.as_labels(model.names)),
        confidence=as_printed(ranking.confidence),
        routable=model.decisions(ranking, Thresholds(0, 0)) == ACCEPTED,
    )
    threshold = threshold_for(outcomes, target)["threshold"]
    if math.isnan(threshold):
        raise GateError(shortfall(outcomes, target))
    return threshold
