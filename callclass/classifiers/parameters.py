"""An algorithm's parameters, and their checked values. No numpy here, so that help stays quick."""

import math
from collections.abc import Mapping
from typing import TypeAlias

from callclass.core.errors import UsageError
from callclass.core.frozen import frozen

Value: TypeAlias = int | float | str


@frozen
class Parameter:
    """The default gives the type; a number lies in [low, high]."""

    name: str
    default: Value
    help: str
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = 1e9

    def parse(self, typed: Value) -> Value:
        if isinstance(self.default, str):
            if typed not in self.choices:
                raise UsageError(f"{self.name} is one of {', '.join(self.choices)}, not {typed!r}")
            return typed
        try:
            number: float = type(self.default)(str(typed))
        except ValueError:
            number = math.nan
        if not self.low <= number <= self.high:
            kind = "a whole number" if isinstance(self.default, int) else "a number"
            raise UsageError(
                f"{self.name} is {kind} from {self.low:g} to {self.high:g}, not {typed!r}"
            )
        return number


@frozen
class Settings:
    """An algorithm with a checked value for each parameter, and its base's if it has one."""

    name: str
    values: Mapping[str, Value]
    base: "Settings | None" = None

    def number(self, name: str) -> float:
        return float(self.values[name])

    def whole(self, name: str) -> int:
        return int(self.values[name])

    def choice(self, name: str) -> str:
        return str(self.values[name])

    @property
    def scorer(self) -> str:
        """The algorithm that sees the features."""
        return self.base.name if self.base else self.name

    def flat(self) -> dict[str, Value]:
        """The values under the names that a user gives them."""
        inner = self.base.values if self.base else {}
        return {**self.values, **{f"base.{name}": value for name, value in inner.items()}}
