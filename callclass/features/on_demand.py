"""Features that are made only for the rows taken, where those of all rows would not fit."""

from functools import cached_property
from typing import Any

from callclass.core.arrays import Floats, Ints
from callclass.data.calls import Calls
from callclass.features.featuriser import Featuriser
from callclass.features.views import Features


class FeaturesOnDemand(Features):
    def __init__(self, featuriser: Featuriser, calls: Calls, rows: Ints) -> None:
        self._featuriser, self._calls, self._rows = featuriser, calls, rows

    def __len__(self) -> int:
        return len(self._rows)

    def take(self, rows: Ints | slice) -> Features:
        return FeaturesOnDemand(self._featuriser, self._calls, self._rows[rows])

    @property
    def views(self) -> dict[str, Any]:
        return self._made.views

    @property
    def known(self) -> Floats:
        return self._made.known

    @cached_property
    def _made(self) -> Features:
        return self._featuriser.transform(self._calls.take(self._rows))
