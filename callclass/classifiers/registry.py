"""The table of algorithms and their parameters. It imports no numpy, so help stays quick."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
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
    reads: tuple[str, ...] = ()  # views beyond counts: "subwords", "bags", "vectors"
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

    def with_encoder(self) -> "Settings":
        if self.algorithm.name != DEFAULT_ALGORITHM:
            raise UsageError(f"--encoder goes with {DEFAULT_ALGORITHM}, not {self.algorithm.name}")
        reads = (*self.algorithm.reads, "vectors")
        return replace(
            self, algorithm=replace(self.algorithm, implementation="blend.Blend", reads=reads)
        )

    def flat(self) -> dict[str, Value]:
        """What `configure` takes to make these settings again."""
        inner = self.base.values if self.base else {}
        return {**self.values, **{f"base.{name}": value for name, value in inner.items()}}


def parse_assignments(typed: Iterable[str]) -> dict[str, str]:
    pairs = [assignment.partition("=") for assignment in typed]
    for name, equals, _ in pairs:
        if not equals:
            raise UsageError(f"a parameter is written NAME=VALUE, not {name!r}")
    return {name.strip(): value.strip() for name, _, value in pairs}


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
_BOOSTABLE = (
    "subword",
    "naive-bayes",
    "bag-match",
    "c45",
    "winnow",
    "maxent",
    "nearest",
    "majority",
)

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
    Algorithm(
        "bag-match",
        "bag_match.BagMatch",
        "the usual label of the same set of stems, else naive Bayes",
        (_SMOOTHING,),
        reads=("bags",),
        columns=("matched",),
    ),
    Algorithm(
        "adaboost",
        "adaboost.AdaBoost",
        "AdaBoost.M2 over another algorithm, whose parameters are named base.NAME",
        (
            Parameter("base", "naive-bayes", "the algorithm to boost", _BOOSTABLE),
            Parameter("rounds", 100, "the most rounds to try", low=1, high=10_000),
            Parameter("keep", "best", "the rounds best on held-out calls, or all", ("best", "all")),
            Parameter("patience", 100, "rounds without a new best before giving up", low=1),
            Parameter("vote", "soft", "add up probabilities, or top choices", ("soft", "hard")),
        ),
    ),
    Algorithm(
        "c45",
        "c45.C45",
        "a C4.5 decision tree",
        (
            Parameter("criterion", "ratio", "gain ratio, or plain gain", ("ratio", "gain")),
            Parameter("prune", "pessimistic", "how to prune", ("pessimistic", "mdl", "none")),
            Parameter("confidence", 0.25, "lower prunes more, if pessimistic", low=0.001, high=1),
            Parameter("min-calls", 2, "the fewest calls on each side of a test", low=1),
        ),
    ),
    Algorithm(
        "winnow",
        "winnow.Winnow",
        "balanced Winnow",
        (
            Parameter("epsilon", 0.5, "the share by which a weight changes", low=1e-6, high=0.99),
            Parameter("delta", 0.1, "a win by less than this share also teaches", high=100),
            Parameter("cooling", 0.5, "the share of epsilon lost after each pass", high=1),
            Parameter("passes", 30, "the most passes over the data", low=1, high=10_000),
        ),
    ),
    Algorithm(
        "maxent",
        "maxent.MaxEnt",
        "maximum entropy on counts of words and n-grams",
        (
            Parameter("variance", 1.0, "of the Gaussian prior on weights", low=1e-6, high=1e6),
            Parameter("solver", "lbfgs", "L-BFGS, or iterative scaling", ("lbfgs", "gis")),
            Parameter("iterations", 1000, "the most steps to take", low=1),
            Parameter("tolerance", 1e-5, "stop once a step gains less than this share", high=1),
        ),
        ngrams=2,
    ),
    Algorithm(
        "nearest",
        "nearest.Nearest",
        "the label of the most similar training row",
        (Parameter("similarity", "cosine", "cosine, or inner product", ("cosine", "inner")),),
    ),
    Algorithm("majority", "majority.Majority", "always the commonest label"),
)
ALGORITHMS = {algorithm.name: algorithm for algorithm in _TABLE}
