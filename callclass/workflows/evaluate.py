"""The `evaluate` command's job."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from callclass.arrays import Ints, numbered
from callclass.errors import CallclassError, GateError, UsageError
from callclass.evaluation.classes import ClassScores, class_table, confusion_table, coverage_table
from callclass.evaluation.outcomes import Metrics, Outcomes, Result, metric_table
from callclass.evaluation.routing import calibration_table, threshold_table
from callclass.evaluation.summary import summary
from callclass.feedback import note
from callclass.streams.fields import named_field
from callclass.streams.source import Source
from callclass.streams.table import read_table
from callclass.streams.writer import Destination, Tiny, write_rows, write_table
from callclass.text.labels import MAX_CLASSES, matching
from callclass.workflows.predictions import note_other_predictions, outcomes_of, prediction_fields
from callclass.workflows.unpredicted import note_unpredicted

_TABLES: dict[str, Callable[[Outcomes], Result]] = {
    "classes": class_table,
    "confusion": confusion_table,
    "coverage": coverage_table,
    "thresholds": threshold_table,
    "calibration": calibration_table,
}


@dataclass(frozen=True)
class Questions:
    table: str
    out_of_scope: str | None
    target_precision: float | None
    against: str | None
    by: str | None
    gates: Sequence[tuple[str, str, float]]  # --min or --max, a metric, and its limit


def evaluate(source: Source, destination: Destination, asked: Questions) -> None:
    fields = [source.label(), *prediction_fields(source)]
    fields += [named_field("rival", asked.against, "--against")] if asked.against else []
    fields += [named_field("group", asked.by, "--by")] if asked.by else []
    table = read_table(source, fields, keep_records=asked.table == "errors")
    scored = source.prefix + "predicted"
    note_other_predictions(table, [scored, asked.against or "", *source.label_columns])
    outcomes, rows = outcomes_of(table)
    stray = None if asked.out_of_scope is None else _gold_class(outcomes, asked.out_of_scope)
    metrics = summary(outcomes, stray, asked.target_precision)
    if math.isnan(metrics.get("threshold", 0)):
        note(f"no threshold reaches a precision of {asked.target_precision} on these rows")
    note_unpredicted(outcomes, stray)
    failures = _failures(asked.gates, metrics, outcomes)

    def tabulate(some: Outcomes) -> Result:
        if asked.table != "summary":
            return _TABLES[asked.table](some)
        return metric_table(
            metrics if some is outcomes else summary(some, stray, asked.target_precision)
        )

    if asked.table == "errors":
        write_rows(destination, table, rows[_worst_first(outcomes)].tolist())
    elif asked.by:
        groups = [table.fields["group"][row] for row in rows.tolist()]
        write_table(destination, _by_group(asked.by, groups, outcomes, tabulate), table.format)
    else:
        write_table(destination, tabulate(outcomes), table.format)
    if failures:
        raise GateError("; ".join(failures))


def _worst_first(outcomes: Outcomes) -> Ints:
    wrong = np.flatnonzero(~outcomes.right)
    if outcomes.confidence is None:
        return wrong
    return wrong[np.argsort(-outcomes.confidence[wrong], kind="stable")]


def _by_group(
    column: str, groups: list[str], outcomes: Outcomes, tabulate: Callable[[Outcomes], Result]
) -> Result:
    names, numbers = numbered(groups)
    if len(names) > MAX_CLASSES:
        raise CallclassError(f"--by {column}: {len(names):,} values; the limit is {MAX_CLASSES:,}")
    members = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    result: Result = {}
    for name, rows in sorted(zip(names, members, strict=True), key=lambda group: group[0]):
        part = tabulate(outcomes.take(rows))
        heading = f"by_{column}" if column in part else column
        result.setdefault(heading, []).extend([name] * len(next(iter(part.values()))))
        for key, values in part.items():
            result.setdefault(key, []).extend(values)
    return result


def _gold_class(outcomes: Outcomes, label: str) -> int:
    index = int(matching(outcomes.names, [label])[0])
    if index not in outcomes.gold:
        raise CallclassError(f"no row has the label {label!r}; see --table classes")
    return index


def _failures(
    gates: Sequence[tuple[str, str, float]], metrics: Metrics, outcomes: Outcomes
) -> list[str]:
    """A gate goes by the printed value, and an undefined one passes neither kind."""
    missed: dict[str, list[str]] = {}
    for option, name, limit in gates:
        value = _measure(option, name, metrics, outcomes)
        shown = f"{value:.2e}" if isinstance(value, Tiny) and value < 0.001 else f"{value:.4f}"
        if not (float(shown) >= limit if option == "--min" else float(shown) <= limit):
            shown = "undefined" if math.isnan(value) else shown
            side = "below" if option == "--min" else "above"
            missed.setdefault(option, []).append(f"{name} is {shown}, {side} {limit:g}")
    return [f"{option} failed: {'; '.join(misses)}" for option, misses in missed.items()]


def _measure(option: str, name: str, metrics: Metrics, outcomes: Outcomes) -> float:
    if name.startswith("recall:"):
        scores = ClassScores.of(outcomes)
        label = outcomes.names[_gold_class(outcomes, name.removeprefix("recall:"))]
        return float(scores.recall[scores.names.index(label)])
    if name not in metrics:
        raise UsageError(f"{option}: no metric {name!r}; use recall:LABEL or {', '.join(metrics)}")
    return metrics[name]
