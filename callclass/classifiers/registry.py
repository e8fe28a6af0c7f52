"""The table of algorithms and their parameters. It imports no numpy, so help stays quick."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

from callclass.classifiers.parameters import Parameter, Settings, Value
from callclass.core.errors import UsageError
from callclass.core.frozen import frozen

DEFAULT_ALGORITHM, ENCODER_ALGORITHM = "subword", "blend"
_BOOSTED_BAYES = "naive_bayes.PackedBayes"


@frozen
class Algorithm:
    name: str
    implementation: str  # module.Class in this package
    help: str
    parameters: tuple[Parameter, ...] = ()
    ngrams: int = 1
    views: tuple[str, ...] = ("counts",)


def implementation(name: str) -> Any:
    """The algorithm's subclass of `Classifier`."""
    return class_named(ALGORITHMS[name].implementation.partition(".")[2])


def class_named(name: str) -> Any:
    """A subclass of `Classifier`, or None. Only its module is imported."""
    for path in *(algorithm.implementation for algorithm in _TABLE), _BOOSTED_BAYES:
        module, kind = path.split(".")
        if kind == name:
            return getattr(import_module(f"{__package__}.{module}"), kind)
    return None


def parse_assignments(typed: Iterable[str]) -> dict[str, str]:
    pairs = [assignment.partition("=") for assignment in typed]
    for name, equals, _ in pairs:
        if not equals:
            raise UsageError(f"a parameter is written NAME=VALUE, not {name!r}")
    return {name.strip(): value.strip() for name, _, value in pairs}


def configure(name: str, typed: Mapping[str, Value] | None = None) -> Settings:
    """Check the values. An algorithm with a `base` hands it those named `base.NAME`."""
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
    return Settings(name, values, base)


_PASSES = Parameter("passes", 0, "passes over the data; 0 suits them to its size", high=1000)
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
        "subword.SubwordMaxEnt",
        "a linear model of words, word pairs and the letters inside words",
        (_PASSES,),
        ngrams=2,
        views=("subwords",),
    ),
    Algorithm(
        "blend",
        "blend.Blend",
        "subword and an encoder's vectors; --encoder chooses it",
        (_PASSES,),
        ngrams=2,
        views=("subwords", "encoder"),
    ),
    Algorithm("naive-bayes", "naive_bayes.NaiveBayes", "multinomial naive Bayes", (_SMOOTHING,)),
    Algorithm(
        "bag-match",
        "bag_match.BagMatch",
        "the usual label of the same set of stems, else naive Bayes",
        (_SMOOTHING,),
        views=("counts", "bags"),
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
    Algorithm("majority", "linear.Majority", "always the commonest label"),
)
ALGORITHMS = {algorithm.name: algorithm for algorithm in _TABLE}
