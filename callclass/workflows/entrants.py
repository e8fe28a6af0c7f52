"""The entrants of a comparison, such as `maxent:ngrams=3,variance=2`."""

from dataclasses import dataclass, fields, replace
from typing import Any

from callclass.classifiers.registry import Parameter, Settings, configure, parse_assignments
from callclass.text.options import TextOptions
from callclass.text.recipe import MAX_NGRAMS
from callclass.workflows.training_options import SELECTIONS, TrainingOptions

_CHECKED = {
    parameter.name: parameter
    for parameter in (
        Parameter("ngrams", 1, "", low=1, high=MAX_NGRAMS),
        Parameter("top", 1, "", low=1),
        Parameter("select", "", "", SELECTIONS),
        *(Parameter(flag, "", "", ("yes", "no")) for flag in ("bag", "binary", "balance")),
    )
}
# Every entrant gets the same rows, in the same folds.
_SHARED = ("weight_column", "seed")


@dataclass(frozen=True)
class Entrant:
    name: str
    settings: Settings
    text: TextOptions
    training: TrainingOptions

    @staticmethod
    def parse(typed: str, text: TextOptions, training: TrainingOptions) -> "Entrant":
        """Its own settings, which are parameters or options of `train`, override the shared."""
        algorithm, _, rest = typed.partition(":")
        own = parse_assignments(filter(None, rest.split(",")))
        text = replace(text, **_take_options(own, TextOptions))
        training = replace(training, **_take_options(own, TrainingOptions))
        return Entrant(typed, configure(algorithm, own), text, training)


def _take_options(own: dict[str, str], kind: Any) -> dict[str, Any]:
    options = {}
    for field in fields(kind):
        name = field.name.replace("_", "-")
        if name in own and field.name not in _SHARED:
            value = _CHECKED[name].parse(own.pop(name)) if name in _CHECKED else own.pop(name)
            options[field.name] = value == "yes" if field.default is False else value or None
    return options
