"""What every layer of a model can do, and the `Scorer` that is at the bottom of every stack."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import Self

import numpy as np

from callclass.classifiers.base import Classifier, Verdict
from callclass.classifiers.parameters import Value
from callclass.core.arrays import Bools, Floats, Ints
from callclass.core.frozen import frozen
from callclass.core.parallel import one_blas_thread
from callclass.data.calls import Calls
from callclass.data.labels import Labels
from callclass.features.featuriser import Featuriser
from callclass.features.views import Features
from callclass.model.finder import RequestFinder
from callclass.model.head import ENOUGH_TO_CHECK, Head
from callclass.model.held_out import HeldOut
from callclass.model.ranking import Ranking

_SCORES_AT_ONCE = 1 << 21


@frozen
class Query:
    """What is asked about each call."""

    top: int = 1  # how many labels to rank
    all_reasons: bool = False  # list every reason that it raises
    out_of_scope: int | None = None  # the label that is no reason
    # Which labels are valid. The others are ranked too, to tell the calls that are about them.
    among: Bools | None = None


class Predictor(ABC):
    """A frozen dataclass, whose fields are what the model file stores of it."""

    @abstractmethod
    def rank(self, calls: Calls, query: Query) -> Ranking:
        """A row's answer depends on that row alone."""

    @abstractmethod
    def explain(self, calls: Calls, ranking: Ranking) -> list[str]:
        """The terms that weigh most for each row's best label, which `rank` gave."""

    @abstractmethod
    def recalibrated(self, calls: Calls, labels: Labels, query: Query) -> Self:
        """With its confidence, and that of the layers below, fitted to calls that are new to it."""

    @abstractmethod
    def with_scorers(self, change: "Callable[[Scorer], Scorer]") -> "Predictor":
        """With a change, such as a label map, made to every scorer at the bottom of the stack."""

    @abstractmethod
    def facts(self) -> dict[str, Value]:
        """Rows for `inspect`, about it and the layers below."""

    @property
    @abstractmethod
    def scorer(self) -> "Scorer":
        """The one at the bottom of the stack. Of several, the most accurate."""

    def request_finder(self) -> RequestFinder | None:
        """That of the layer which reads calls."""
        return None

    @property
    def is_multi_label(self) -> bool:
        """Whether its answers are lists."""
        return self.scorer.head.is_multi_label


@frozen
class Scorer(Predictor):
    """Calls to features, features to scores, and scores to labels. It reads each row whole."""

    featuriser: Featuriser
    head: Head
    classifier: Classifier

    def rank(self, calls: Calls, query: Query) -> Ranking:
        parts = []
        for verdict, known in self._verdicts(calls):
            parts.append(self.head.rank(verdict, known, query.top))
            parts[-1].columns.update(verdict.columns)
        return Ranking.joined(parts)

    def explain(self, calls: Calls, ranking: Ranking) -> list[str]:
        from callclass.model.explanation import evidence

        return evidence(self, calls, ranking.labels[:, 0])

    def recalibrated(self, calls: Calls, labels: Labels, query: Query) -> Self:
        parts, start = [], 0
        for verdict, known in self._verdicts(calls):
            rows, start = np.arange(start, start + len(known)), start + len(known)
            parts.append(HeldOut.of(verdict, known, labels.take(rows), np.ones(len(rows))))
        scorer = self.uncapped() if len(calls) >= ENOUGH_TO_CHECK else self
        return replace(scorer, head=scorer.head.fitted(HeldOut.joined(parts)))

    def uncapped(self) -> Self:
        return replace(self, head=replace(self.head, ceiling=1.0))

    def with_scorers(self, change: "Callable[[Scorer], Scorer]") -> "Scorer":
        return change(self)

    def facts(self) -> dict[str, Value]:
        facts: dict[str, Value] = {"terms": len(self.featuriser.vocabulary)}
        if self.head.is_multi_label:
            facts["multi_label"] = "yes"
        if self.featuriser.encoder:
            identity = self.featuriser.encoder.identity
            facts["encoder"] = identity.location.name
            facts["encoder_weights"] = identity.location.weights
            facts["encoder_digest"] = identity.digest
            if identity.layout.prompt:
                facts["encoder_prompt"] = identity.layout.prompt
        if self.class_count > self.head.label_of_class.max() + 1:
            facts["classes_before_map"] = self.class_count
        return {**facts, **self.classifier.facts()}

    @property
    def scorer(self) -> "Scorer":
        return self

    @property
    def class_count(self) -> int:
        return len(self.head.label_of_class)

    def scores(self, features: Features) -> Floats:
        """Rows x labels."""
        return self.head.label_scores(self.classifier.scores(features))

    def summarised(self, calls: Calls, summary: Callable[[Floats], Floats | Ints]) -> Floats:
        """A function of the calls' `scores`, of which only a block is held at a time."""
        blocks = (self.head.label_scores(verdict.scores) for verdict, _ in self._verdicts(calls))
        return np.concatenate(list(map(summary, blocks)))

    def _verdicts(self, calls: Calls) -> Iterator[tuple[Verdict, Floats]]:
        """For each block of rows, with their shares of known words. There is always one."""
        for part in calls.blocks(self.class_count, _SCORES_AT_ONCE):
            with one_blas_thread() if self.classifier.uses_blas else nullcontext():
                features = self.featuriser.transform(part)
                verdict = self.classifier.verdict(features)
            yield verdict, features.known
