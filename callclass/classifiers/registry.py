"""The table of algorithms and their parameters. It imports no numpy, so help stays quick."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, TypeAlias

from callclass.errors import UsageError

if TYPE_CHECKING:
    from callclass.classifiers.base import Classifier

Value: TypeAlias = int | float | str
DEFAULT_ALGORITHM = "subword"


@dataclass(frozen=True)
class Parameter:
    """One `-p NAME=VALUE`. The default gives the type; a number lies in [low, high]."""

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


@dataclass(frozen=True)
class Algorithm:
    name: str
    implementation: str  # module.Class under callclass.classifiers
    help: str
    parameters: tuple[Parameter, ...] = ()
    ngrams: int = 1
    reads: tuple[str, ...] = ()  # views beyond counts: "subwords", "bags"
    columns: tuple[str, ...] = ()  # what it adds to predictions

    def load(self) -> "type[Classifier]":
        module, name = self.implementation.split(".")
        loaded: type[Classifier] = getattr(import_module(f"{__package__}.{module}"), name)
        return loaded


@dataclass(frozen=True)
class Settings:
    """An algorithm with a checked value for each parameter, and its base's if it has one."""

    algorithm: Algorithm
    values: Mapping[str, Value]
    base: "Settings | None" = None

    def number(self, name: str) -> float:
        return float(self.values[name])

    def whole(self, name: str) -> int:
        return int(self.values[name])

    def choice(self, name: str) -> str:
        return str(self.values[name])

    @property
    def reader(self) -> Algorithm:
        """The algorithm that decides which features are made."""
        return self.base.algorithm if self.base else self.algorithm

    def flat(self) -> dict[str, Value]:
        """What `configure` takes to make these settings again."""
        inner = self.base.values if self.base else {}
        return {**self.values, **{f"base.{name}": value for name, value in inner.items()}}


def configure(name: str, typed: Mapping[str, Value] | None = None) -> Settings:
    """Check `-p` values. An algorithm with a `base` hands it those named `base.NAME`."""
    if name not in ALGORITHMS:
        raise UsageError(f"no algorithm is called {name!r}; choose from {', '.join(ALGORITHMS)}")
    algorithm = ALGORITHMS[name]
    left = dict(typed or {})
    values = {
        parameter.name: parameter.parse(left.pop(parameter.name, parameter.default))
        for parameter in algorithm.parameters
    }
    base = None
    if "base" in values:
        inner = {key[5:]: left.pop(key) for key in list(left) if key.startswith("base.")}
        base = configure(str(values["base"]), inner)
    if left:
        known = ", ".join(values) or "none"
        raise UsageError(f"{name} has no parameter {next(iter(left))!r}; it has {known}")
    return Settings(algorithm, values, base)


_SMOOTHING = Parameter("smoothing", 0.1, "added to every count", low=1e-9)

_TABLE = (
    Algorithm(
        "subword",
        "subword.Subword",
        "maximum entropy on words, word pairs and the letters inside words",
        (Parameter("passes", 0, "passes over the data; 0 suits them to its size", high=1000),),
        ngrams=2,
        reads=("subwords",),
    ),
    Algorithm("naive-bayes", "naive_bayes.NaiveBayes", "multinomial naive Bayes", (_SMOOTHING,)),
    Algorithm("majority", "majority.Majority", "always the commonest label"),
)
ALGORITHMS = {algorithm.name: algorithm for algorithm in _TABLE}
