"""The layer that spares the encoder the rows which the fast scorer is sure of.

Each side of the cut has its own head. The fast one is fitted to all rows, and the cut is on its
confidence, so it holds above the cut. The slow one is then adjusted to the rows below.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from callclass.classifiers.parameters import Value
from callclass.core.arrays import Bools, pick
from callclass.core.frozen import frozen
from callclass.core.stored import Between, require
from callclass.data.calls import Calls
from callclass.data.labels import Labels
from callclass.model.head import Head
from callclass.model.held_out import HeldOut
from callclass.model.logistic import LEAST_SLOPE, fit_rising, logit, sigmoid
from callclass.model.predictor import Predictor, Query, Scorer
from callclass.model.ranking import Ranking

MOST_CHANGED = 0.001  # the share of all answers that sparing the encoder may change
# Held-out rows have no calls that fit no class, which the encoder is better at telling.
LOWEST_CUT = 0.97
MOST_ERROR = 0.02  # of calibration, on the held-out rows in doubt


@frozen
class Cascade(Predictor):
    slow: Scorer
    fast_head: Head  # for the part of `slow` that needs no encoder
    cut: Annotated[float, Between(0, 1)]  # above this confidence, the fast answer stands

    @staticmethod
    def fit(slow: Scorer, fast_head: Head, by_slow: HeldOut, by_fast: HeldOut) -> "Cascade | None":
        """From the same rows as each side scored them. None if they support no cut."""
        fast, whole = fast_head.answers(by_fast), slow.head.answers(by_slow)
        is_changed = (np.sort(fast.labels) != np.sort(whole.labels)).any(axis=1)
        order = np.argsort(-fast.confidence, kind="stable")
        # The next row to come may be changed too, so a few rows can support no cut.
        changed = 1 + np.cumsum((by_fast.relative_weights() * is_changed)[order])
        cut = fast.confidence[order][changed > MOST_CHANGED * len(order)].max(initial=LOWEST_CUT)
        in_doubt = fast.confidence <= cut
        if in_doubt.all():
            return None
        if in_doubt.any():
            slow = replace(slow, head=_adjusted(slow.head, by_slow.take(in_doubt)))
        return Cascade(slow, fast_head, float(cut))

    @cached_property
    def fast(self) -> Scorer:
        featuriser = self.slow.featuriser.without_encoder()
        return Scorer(featuriser, self.fast_head, self.slow.classifier.fast_part())

    def rank(self, calls: Calls, query: Query) -> Ranking:
        fast = self.fast.rank(calls, query)
        rows = np.flatnonzero(fast.confidence <= self.cut)
        return fast.with_rows(rows, self.slow.rank(calls.take(rows), query)) if len(rows) else fast

    def explain(self, calls: Calls, ranking: Ranking) -> list[str]:
        in_doubt = self.in_doubt(calls)
        sides = (self.fast, np.flatnonzero(~in_doubt)), (self.slow, np.flatnonzero(in_doubt))
        found = [
            cell
            for scorer, rows in sides
            for cell in scorer.explain(calls.take(rows), ranking.take(rows))
        ]
        return pick(found, np.argsort(np.argsort(in_doubt, kind="stable")))

    def recalibrated(self, calls: Calls, labels: Labels, query: Query) -> Self:
        """The cut is a confidence, so it keeps its meaning; the rows in doubt may change."""
        fast = self.fast.recalibrated(calls, labels, query).head
        slow = replace(self.slow, head=replace(self.slow.head, ceiling=fast.ceiling))
        cascade = replace(self, slow=slow, fast_head=fast)
        if not len(rows := np.flatnonzero(cascade.in_doubt(calls))):
            return cascade
        return replace(cascade, slow=slow.recalibrated(calls.take(rows), labels.take(rows), query))

    def with_scorers(self, change: Callable[[Scorer], Scorer]) -> Self:
        return replace(self, slow=change(self.slow), fast_head=change(self.fast).head)

    def facts(self) -> dict[str, Value]:
        return {**self.slow.facts(), "cascade_cut": self.cut}

    @property
    def scorer(self) -> Scorer:
        return self.slow

    def in_doubt(self, calls: Calls) -> Bools:
        return self.fast.rank(calls, Query()).confidence <= self.cut

    def held_out_facts(self, by_slow: HeldOut, by_fast: HeldOut) -> dict[str, Value]:
        fast, slow = self.fast_head.answers(by_fast), self.slow.head.answers(by_slow)
        in_doubt, truth, weights = fast.confidence <= self.cut, by_slow.truth, by_slow.weights
        is_right = np.where(in_doubt, slow.is_right(truth), fast.is_right(truth))
        return {
            "held_out_accuracy": float(np.average(is_right, weights=weights)),
            "held_out_encoded": float(np.average(in_doubt, weights=weights)),
        }

    def check(self) -> None:
        fast, slow = self.fast_head, self.slow.head
        is_alike = np.array_equal(fast.label_of_class, slow.label_of_class)
        require(is_alike and type(fast) is type(slow), "the cascade's sides differ")


def _adjusted(head: Head, in_doubt: HeldOut) -> Head:
    """Rescale its log odds to suit these rows, or fit it anew if that is not enough.

    A head that is fitted to only these rows tells out-of-scope calls less well.
    """
    from callclass.evaluation.routing import calibration_error

    answers = head.answers(in_doubt)
    is_right, log_odds = answers.is_right(in_doubt.truth), logit(answers.confidence)
    weights = in_doubt.relative_weights()
    slope, shift = fit_rising(log_odds[:, None], 1.0 * is_right, weights, np.eye(2)[0], LEAST_SLOPE)
    if calibration_error(sigmoid(slope * log_odds + shift), is_right) > MOST_ERROR:
        return head.fitted(in_doubt)
    return head.rescaled(slope, shift)
