"""Gold labels beside predictions: what every table of scores is made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from callclass.arrays import Bools, Floats, Ints

Metrics: TypeAlias = dict[str, int | float]
Result: TypeAlias = dict[str, list[object]]  # a table, by column


@dataclass(frozen=True)
class Outcomes:
    names: list[str]
    gold: Ints
    predicted: Ints
    confidence: Floats | None = None
    accepted: Bools | None = None
    rival: Ints | None = None  # another model's predictions

    def __len__(self) -> int:
        return len(self.gold)

    @cached_property
    def right(self) -> Bools:
        right: Bools = self.gold == self.predicted
        return right

    def take(self, rows: Ints) -> "Outcomes":
        return Outcomes(
            self.names,
            self.gold[rows],
            self.predicted[rows],
            None if self.confidence is None else self.confidence[rows],
            None if self.accepted is None else self.accepted[rows],
            None if self.rival is None else self.rival[rows],
        )


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def shares(parts: Ints | Floats, wholes: Ints | Floats, undefined: float = 0.0) -> Floats:
    quotients = np.full(len(parts), undefined)
    np.divide(parts, wholes, out=quotients, where=wholes > 0)
    return quotients


def metric_table(metrics: Mapping[str, object]) -> Result:
    return {"metric": list(metrics), "value": list(metrics.values())}
