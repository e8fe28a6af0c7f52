"""Gold labels beside predictions: what every table of scores is made from."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from callclass.core.arrays import Bools, Floats, Ints, numbered
from callclass.core.errors import CallclassError
from callclass.core.frozen import frozen
from callclass.core.limits import MAX_CLASSES
from callclass.data.labels import UNLABELLED, Labels, matching, on_one_table
from callclass.records.label_cells import list_cell

Metrics: TypeAlias = dict[str, int | float]
Result: TypeAlias = dict[str, list[Any]]  # a table, by column


@frozen
class Outcomes:
    labels: Labels  # the gold ones
    predicted: Ints  # ids of the same label sets
    right: Bools
    rival_right: Bools | None = None  # for another model's predictions
    confidence: Floats | None = None
    accepted: Bools | None = None
    routable: Bools | None = None  # all but the rows that no threshold would accept
    accepted_reasons: Labels | None = None  # of each predicted list

    def __len__(self) -> int:
        return len(self.labels)

    @staticmethod
    def of(gold: Labels, *predictions: Labels) -> "Outcomes":
        """A list is right if it is the gold list, and a single label if it is in that.

        Every row must have a gold label. Any second predictions are a rival's.
        """
        as_lists = any(labels.is_multi_label for labels in (gold, *predictions))
        gold, *guesses = on_one_table([gold, *(_filled(p, as_lists) for p in predictions)])
        right = [
            _are_among(guess, gold)
            if as_lists and not given.is_multi_label
            else guess.ids == gold.ids
            for guess, given in zip(guesses, predictions, strict=True)
        ]
        return Outcomes(gold, guesses[0].ids, right[0], right[1] if right[1:] else None)

    @property
    def gold(self) -> Ints:
        return self.labels.ids

    @cached_property
    def names(self) -> list[str]:
        """What the ids stand for."""
        return self.labels.cells()

    def confidences(self) -> Floats:
        if self.confidence is None:
            raise CallclassError("this needs the confidence column that predict writes")
        return self.confidence

    def gold_class(self, label: str) -> int:
        index = int(matching(self.names, [label, list_cell([label])]).max())
        if index not in self.gold:
            raise CallclassError(f"no row has the label {label!r}; see the table of classes")
        return index

    def never_routing(self, label: int) -> "Outcomes":
        routable = self.predicted != label
        if self.routable is not None:
            routable &= self.routable
        accepted = None if self.accepted is None else self.accepted & routable
        return replace(self, accepted=accepted, routable=routable)

    def worst_first(self) -> Ints:
        """The wrong rows, the most confident first."""
        wrong = np.flatnonzero(~self.right)
        if self.confidence is None:
            return wrong
        return wrong[np.argsort(-self.confidence[wrong], kind="stable")]

    def take(self, rows: Ints) -> "Outcomes":
        optional = self.rival_right, self.confidence, self.accepted, self.routable
        kept: list[Any] = [None if column is None else column[rows] for column in optional]
        kept.append(self.accepted_reasons and self.accepted_reasons.take(rows))
        return Outcomes(self.labels.take(rows), self.predicted[rows], self.right[rows], *kept)


def _filled(predicted: Labels, as_lists: bool) -> Labels:
    """An empty prediction is an empty list, or else a class with no name."""
    if (predicted.ids != UNLABELLED).all():
        return predicted
    names, blank = ([], []) if as_lists else ([""], [len(predicted.names)])
    return Labels.of_rows(predicted.names + names, [*predicted.sets(), blank]).take(predicted.ids)


def _are_among(single: Labels, gold: Labels) -> Bools:
    return np.bincount(common_entries(single, gold)[0], minlength=len(gold)) > 0


def common_entries(first: Labels, second: Labels) -> tuple[Ints, Ints]:
    """The row and class of each label that both have. They share one table."""
    width = len(first.names)
    cells = [rows * width + classes for rows, classes, _ in (first.entries(), second.entries())]
    return np.divmod(np.intersect1d(cells[0], cells[1], assume_unique=True), width)


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def shares(parts: Ints | Floats, wholes: Ints | Floats, undefined: float = 0.0) -> Floats:
    quotients = np.full(len(parts), undefined)
    np.divide(parts, wholes, out=quotients, where=wholes > 0)
    return quotients


def metric_table(metrics: Mapping[str, object]) -> Result:
    return {"metric": list(metrics), "value": list(metrics.values())}


def by_group(
    column: str, groups: list[str], outcomes: Outcomes, tabulate: Callable[[Outcomes], Result]
) -> Result:
    names, numbers = numbered(groups)
    if len(names) > MAX_CLASSES:
        raise CallclassError(f"`by` {column}: {len(names):,} values; the limit is {MAX_CLASSES:,}")
    members = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    result: Result = {}
    for name, rows in sorted(zip(names, members, strict=True), key=lambda group: group[0]):
        part = tabulate(outcomes.take(rows))
        heading = f"by_{column}" if column in part else column
        result.setdefault(heading, []).extend([name] * len(next(iter(part.values()))))
        for key, values in part.items():
            result.setdefault(key, []).extend(values)
    return result
