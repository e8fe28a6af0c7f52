"""All that training is told."""

from collections.abc import Mapping
from dataclasses import field, replace
from typing import TYPE_CHECKING

from callclass.classifiers.parameters import Settings, Value
from callclass.classifiers.registry import ALGORITHMS, DEFAULT_ALGORITHM, configure, implementation
from callclass.core.frozen import frozen
from callclass.records.parts import Parts
from callclass.text.recipe import Recipe

if TYPE_CHECKING:
    from callclass.data.labels import Labels
    from callclass.encoder.encoder import Encoder


@frozen
class TrainingOptions:
    settings: Settings = field(default_factory=lambda: configure(DEFAULT_ALGORITHM))
    recipe: Recipe = field(default_factory=Recipe)
    select: str | None = None
    top: int = 0
    balance: bool = False
    calibrate: bool = True
    encoder: "Encoder | None" = None
    seed: int = 0
    out_of_scope: str | None = None  # the label of calls that are never to be routed
    names: bool = True  # whether to learn from the words in the labels
    distil: bool = False  # whether the encoder is for training only
    typical_rows: int = 0  # those that `discover` chose, which are easier than real calls
    call_ids: Mapping[str, str] = field(default_factory=dict)  # as masking takes them
    # The model remembers how its calls and labels were given.
    text_columns: tuple[str, ...] = ()
    parts: Parts = field(default_factory=Parts)
    label_type: str = "str"

    @property
    def views(self) -> tuple[str, ...]:
        return ALGORITHMS[self.settings.scorer].views

    def can_learn(self, labels: "Labels") -> bool:
        return not labels.is_multi_label or implementation(self.settings.name).takes_lists

    def learns_names(self, labels: "Labels") -> bool:
        return (
            self.names
            and implementation(self.settings.name).learns_names
            and not labels.is_multi_label
        )

    def for_trials(self) -> "TrainingOptions":
        """The same text options for the default algorithm, which is quick."""
        settings, recipe = configure(DEFAULT_ALGORITHM), self.recipe
        return TrainingOptions(
            settings, recipe, calibrate=False, seed=self.seed, names=self.names, parts=self.parts
        )

    def facts(self) -> dict[str, Value]:
        """Rows for `inspect`."""
        teacher = self.encoder if self.distil else None
        return {
            "algorithm": DEFAULT_ALGORITHM if self.distil else self.settings.name,
            "parameters": " ".join(f"{k}={v}" for k, v in self.settings.flat().items()),
            "seed": self.seed,
            **({"selection": f"{self.select} top {self.top}"} if self.select else {}),
            **({"balanced": "yes"} if self.balance else {}),
            **({"distilled_from": teacher.identity.location.name} if teacher else {}),
        }

    def with_recipe(self, recipe: Recipe) -> "TrainingOptions":
        """Unless the recipe says how long terms are, the algorithm does."""
        ngrams = recipe.ngrams or ALGORITHMS[self.settings.scorer].ngrams
        return replace(self, recipe=replace(recipe, ngrams=ngrams))
