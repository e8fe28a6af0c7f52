"""The layer for calls and long texts: it finds their requests, and classifies those."""

from collections.abc import Callable, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from callclass.classifiers.parameters import Value
from callclass.core.arrays import Bools, Floats
from callclass.core.frozen import frozen
from callclass.core.stored import Between
from callclass.data.calls import Calls
from callclass.data.labels import Labels
from callclass.model.any_of import likeliest_lists
from callclass.model.decisions import ACCEPTED, REJECTED
from callclass.model.finder import Candidates, RequestFinder
from callclass.model.head import ENOUGH_TO_CHECK
from callclass.model.logistic import Platt
from callclass.model.pieces import blocks_to_cut
from callclass.model.predictor import Predictor, Query, Scorer
from callclass.model.ranking import NO_LABEL, Ranking
from callclass.model.reasons import Reasons


@frozen
class CallReader(Predictor):
    inner: Predictor  # for utterances
    finder: RequestFinder
    gives_lists: bool  # even if `inner` gives one label for each request
    shortest_list: Annotated[int, Between(0, 1)] = 1
    ceiling: Annotated[float, Between(0, 1)] = 1.0  # as in `Head`, but for calls
    longest_list: Annotated[int, Between(1, 1 << 20)] = 20
    labels_a_piece: Annotated[int, Between(1, 100)] = 5
    # A turn after the main request may look like another, and only follow up on the first.
    later_share: Annotated[float, Between(0, 1)] = 0.9
    # The calibrations of the main reason, of each reason in a list, and of a whole list.
    main: Platt = field(default_factory=lambda: Platt(0.8, 0.2))  # the finder is too sure
    each: Platt = field(default_factory=Platt)
    whole: Platt = field(default_factory=lambda: Platt(0.8, -0.3))  # some requests go unseen

    @staticmethod
    def of(inner: Predictor, finder: RequestFinder, labels: Labels) -> "CallReader":
        """For a model that is trained on these labels."""
        shortest = int(np.diff(labels.offsets).min(initial=1))
        return CallReader(inner, finder, labels.is_multi_label, shortest, inner.scorer.head.ceiling)

    def rank(self, calls: Calls, query: Query) -> Ranking:
        is_call = self.finder.cutter.is_call(calls)
        makes_lists = (self.gives_lists or query.all_reasons) and not self.inner.is_multi_label
        if not (makes_lists or is_call.any()):
            return self.inner.rank(calls, query)
        if makes_lists or is_call.all():
            return Ranking.joined([self._rank_calls(part, query) for part in blocks_to_cut(calls)])
        kinds = np.flatnonzero(~is_call), np.flatnonzero(is_call)
        parts = [self.rank(calls.take(rows), query) for rows in kinds]
        return Ranking.joined(parts).take(np.argsort(np.concatenate(kinds)))

    def explain(self, calls: Calls, ranking: Ranking) -> list[str]:
        """A call is explained by its quote."""
        quotes, cells = ranking.quotes[:, 0], np.empty(len(calls), dtype=object)
        is_quoted = np.not_equal(quotes, np.array(None))
        plain, quoted = np.flatnonzero(~is_quoted), np.flatnonzero(is_quoted)
        cells[plain] = self.inner.explain(calls.take(plain), ranking.take(plain))
        pieces = calls.in_context(quotes[quoted].tolist(), quoted)
        cells[quoted] = self._uncapped.explain(pieces, ranking.take(quoted))
        return list(cells)

    def recalibrated(self, calls: Calls, labels: Labels, query: Query) -> Self:
        """Utterances calibrate the layers below, and calls this one."""
        reader, is_call = self, self.finder.cutter.is_call(calls)
        plain, whole = np.flatnonzero(~is_call), np.flatnonzero(is_call)
        if len(plain) > len(whole) or len(plain) >= ENOUGH_TO_CHECK:
            inner = self.inner.recalibrated(calls.take(plain), labels.take(plain), query)
            reader = replace(
                self, inner=inner, ceiling=max(self.ceiling, inner.scorer.head.ceiling)
            )
        if len(whole):
            found = reader.reasons(calls.take(whole), query)
            reader = reader.fitted([(found, labels.take(whole))])
        return replace(reader, ceiling=1.0) if len(whole) >= ENOUGH_TO_CHECK else reader

    def with_scorers(self, change: Callable[[Scorer], Scorer]) -> Self:
        return replace(self, inner=self.inner.with_scorers(change))

    def facts(self) -> dict[str, Value]:
        facts = {**self.inner.facts(), **({"multi_label": "yes"} if self.gives_lists else {})}
        return facts | ({"main_request": "last"} if self.finder.backwards else {})

    def request_finder(self) -> RequestFinder:
        return self.finder

    @property
    def scorer(self) -> Scorer:
        return self.inner.scorer

    @property
    def is_multi_label(self) -> bool:
        return self.gives_lists

    def candidates(self, calls: Calls) -> Candidates:
        return self.finder.candidates(calls, self.scorer.featuriser.recipe)

    def rank_pieces(self, pieces: Calls, top: int = 1) -> Ranking:
        return self._uncapped.rank(pieces, Query(max(top, self.labels_a_piece)))

    def reasons(self, calls: Calls, query: Query) -> Reasons:
        candidates = self.candidates(calls)
        ranked = self.rank_pieces(candidates.pieces.calls, query.top)
        return Reasons.of(self.finder, candidates, ranked, query.out_of_scope)

    def answers(self, reasons: Reasons, query: Query, is_call: Bools | bool = True) -> Ranking:
        """Calibrated where `is_call`. The layers below have done that for an utterance."""

        def calibrated(platt: Platt, probabilities: Floats) -> Floats:
            return np.where(is_call, platt(probabilities.T), probabilities.T).T

        if not (self.gives_lists or query.all_reasons):
            ranking = reasons.main(query.top, self.labels_a_piece)
            best = calibrated(self.main, ranking.confidence)[:, None]
            others = ranking.probabilities[:, 1:] * (1 - best) / (1 - ranking.probabilities[:, :1])
            probabilities = np.hstack([best, np.minimum(others, best)])
            return replace(ranking, probabilities=probabilities, confidence=best[:, 0])
        ranking = reasons.every(self.longest_list, self.later_share)
        probabilities = calibrated(self.each, ranking.probabilities) * (ranking.labels != NO_LABEL)
        listed = likeliest_lists(
            ranking.labels, probabilities, self.shortest_list, self.longest_list
        )[0]
        confidence = calibrated(self.whole, reasons.exactly(listed))
        # A list is no likelier than any one of its labels.
        confidence = np.minimum(
            confidence, probabilities.min(1, where=listed != NO_LABEL, initial=1)
        )
        return replace(ranking, labels=listed, probabilities=probabilities, confidence=confidence)

    def fitted(self, held_out: Sequence[tuple[Reasons, Labels]]) -> Self:
        """Calibrated on calls that the classifier was not trained on, with their gold labels."""
        reader, truths = self, [(found, labels.dense()) for found, labels in held_out]
        if not self.gives_lists:
            best = [(found.main(1), truth) for found, truth in truths]
            main = self.main.fitted([(r.confidence, r.is_right(truth)) for r, truth in best])
            reader = replace(reader, main=main)
        # One label a call says nothing of whether it has other reasons.
        if not (self.gives_lists or held_out[0][1].is_multi_label):
            return reader
        claims = [
            _claims(found.every(self.longest_list, self.later_share), truth)
            for found, truth in truths
        ]
        reader, claims = replace(reader, each=self.each.fitted(claims)), []
        for found, truth in truths:
            lists = reader.answers(found, Query(all_reasons=True))
            claims.append((found.exactly(lists.labels), lists.is_right(truth)))
        return replace(reader, whole=self.whole.fitted(claims))

    @cached_property
    def _uncapped(self) -> Predictor:
        """Without the ceiling, which would press the pieces' confidences together."""
        return self.inner.with_scorers(Scorer.uncapped)

    def _rank_calls(self, calls: Calls, query: Query) -> Ranking:
        reasons, is_call = self.reasons(calls, query), self.finder.cutter.is_call(calls)
        ranking = self.answers(reasons, query, is_call)
        if len(empty := np.flatnonzero(is_call & (ranking.labels[:, 0] == NO_LABEL))):
            # A call with no request has only routine words, which the classifier never met.
            best = reasons.requests.pieces.take(reasons.requests.best()[empty])
            is_routine = self.finder.requests.knows(self.finder.cues.features(best))
            ranking.highest_decision[empty[is_routine]] = ACCEPTED
        head = self.scorer.head
        ceiling = np.where(is_call, self.ceiling, head.ceiling)
        probabilities = head.under(ceiling, ranking.probabilities.T).T
        confidence = head.under(ceiling, ranking.confidence)
        ranking = replace(ranking, probabilities=probabilities, confidence=confidence)
        return rejecting(ranking, calls.are_silent())


def rejecting(ranking: Ranking, is_rejected: Bools) -> Ranking:
    """These rows keep their labels, with no confidence."""
    return replace(
        ranking,
        probabilities=ranking.probabilities * ~is_rejected[:, None],
        confidence=ranking.confidence * ~is_rejected,
        highest_decision=np.where(is_rejected, REJECTED, ranking.highest_decision),
    )


def _claims(ranking: Ranking, truth: Bools) -> tuple[Floats, Bools]:
    """Each label that has some chance of being listed: its probability, and whether it is true."""
    rows, places = np.nonzero((ranking.labels != NO_LABEL) & (ranking.probabilities > 0.1))
    return ranking.probabilities[rows, places], truth[rows, ranking.labels[rows, places]]
