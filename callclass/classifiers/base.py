"""The interface between the algorithms and everything that trains or uses one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import field, replace
from typing import Any, ClassVar, Self

import numpy as np

from callclass.classifiers.parameters import Settings
from callclass.classifiers.registry import class_named
from callclass.core.arrays import Floats, Ints, Sparse
from callclass.core.frozen import frozen
from callclass.core.softmax import ABSENT, sigmoid_loss, softmax_loss_in_place
from callclass.features.views import Features, View
from callclass.text.variants import Variants

LIST_MARGIN_SHARE = 0.2  # of a margin, for the labels that a row lacks


@frozen
class Examples:
    """Training rows, in no useful order.

    Rows with the same text and label arrive as one, so a weight is a number of calls: positive,
    perhaps a fraction, perhaps thousands. A class may have no row, as in cross-validation.
    """

    features: Features
    labels: Ints
    weights: Floats
    class_count: int
    members: Sparse | None = None  # lists x classes, if `labels` are lists of classes
    share: float = 1  # of the data set's examples

    def __len__(self) -> int:
        return len(self.labels)

    def class_weights(self) -> Floats:
        count = self.class_count if self.members is None else self.members.shape[0]
        totals = np.bincount(self.labels, self.weights, count).astype(np.float64)
        return totals if self.members is None else totals @ self.members

    def membership(self) -> Sparse:
        """Rows x classes: 1 where a row has a class."""
        from callclass.features.columns import membership

        if self.members is not None:
            return self.members[self.labels]
        return membership(self.labels, np.ones(len(self), np.float32), self.class_count)

    def classes_of(self, labels: Ints) -> Ints:
        return np.unique(labels if self.members is None else self.members[labels].indices)

    def loss_in_place(
        self,
        scores: Floats,
        labels: Ints,
        weights: Floats,
        margin: float = 0,
        classes: Ints | None = None,
    ) -> tuple[float, Floats]:
        """The loss and its gradient for some of the rows, which must be right by `margin`.

        The scores may be of only some `classes`, which ascend.
        """
        if self.members is None:
            labels = labels if classes is None else classes.searchsorted(labels)
            scores[np.arange(len(scores)), labels] -= margin
            return softmax_loss_in_place(scores, labels, weights)
        truth = self.members[labels].toarray()[:, slice(None) if classes is None else classes]
        return sigmoid_loss(scores - margin * (truth - LIST_MARGIN_SHARE), truth, weights)

    def log_prior(self) -> Floats:
        weights, prior = self.class_weights(), np.full(self.class_count, ABSENT)
        np.log(weights / weights.sum(), out=prior, where=weights > 0)
        return prior.astype(np.float32)

    def reweighted(self, weights: Floats) -> "Examples":
        """The same rows under new weights, without those whose weight is zero."""
        rows = np.flatnonzero(weights > 0)
        features = self.features if len(rows) == len(self) else self.features.take(rows)
        return replace(self, features=features, labels=self.labels[rows], weights=weights[rows])


@frozen
class Verdict:
    """A batch's scores, with what else the classifier knows about each row."""

    scores: Floats
    # How much the row resembles the training data, if the top score does not say.
    support: Floats | None = None
    # Values to show beside the predictions, by name.
    columns: dict[str, list[str]] = field(default_factory=dict)


class Classifier(ABC):
    """A finished scorer. None exists unfitted, and none changes once made.

    Each is a dataclass, stored by its fields. Their annotations and `check` must ensure that
    scoring is safe and ends. The size names are "classes" and those of `Featuriser.sizes`.
    """

    # Whether `tuned` does anything, so that rows must be held out even without calibration.
    needs_tuning: ClassVar[bool] = False
    learns_names: ClassVar[bool] = False  # the papers' algorithms do not
    takes_lists: ClassVar[bool] = False
    reads_blocks: ClassVar[bool] = False  # in fitting, so that features can wait on disk
    is_linear: ClassVar[bool] = False  # in the features of terms, and has `variant_scores`
    uses_blas: ClassVar[bool] = False  # in scoring

    @classmethod
    @abstractmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self: ...

    @staticmethod
    def subclass_named(name: str) -> "type[Classifier] | None":
        kind: type[Classifier] | None = class_named(name)
        return kind

    @abstractmethod
    def scores(self, features: Features) -> Floats:
        """A new, finite, rows x classes array whose softmax is the algorithm's probabilities.

        A row's scores depend on that row alone.
        """

    def verdict(self, features: Features) -> Verdict:
        return Verdict(self.scores(features))

    def variant_scores(self, view: View[Any], variants: Variants, blank: Floats) -> Floats:
        """From the view of terms, and each whole row's scores if it had no terms."""
        raise NotImplementedError

    def tuned(self, held_out: Examples) -> Self:
        """The classifier with whatever few settings it chooses on rows that it has not seen."""
        return self

    def tuned_like(self, *others: Self) -> Self:
        """The classifier with the typical settings that `tuned` chose for others."""
        return self

    def fast_part(self) -> "Classifier":
        """What of it can score without an encoder."""
        return self

    def facts(self) -> dict[str, int | float]:
        """Rows for `inspect`'s summary."""
        return {}

    def rules(self, terms: Sequence[str], labels: Sequence[str]) -> dict[str, list[object]] | None:
        """The classifier as a table of rules, if it is made of rules."""
        return None
