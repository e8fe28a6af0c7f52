"""The layer for a classifier that reads both sides of a call at once.

Training chooses it where that is clearly more accurate than reading the requests, as when the
agent's replies show what was asked.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Self

import numpy as np

from callclass.classifiers.parameters import Value
from callclass.core.arrays import Floats, Ints, argmax_in_groups
from callclass.core.frozen import frozen
from callclass.core.stored import Between
from callclass.data.calls import Calls
from callclass.data.labels import Labels
from callclass.model.call_reader import CallReader, rejecting
from callclass.model.finder import Candidates, RequestFinder, Requests
from callclass.model.pieces import blocks_to_cut
from callclass.model.predictor import Predictor, Query, Scorer
from callclass.model.ranking import NO_LABEL, Ranking

_NEVER_CUT = 1 << 40


@frozen
class WholeCallReader(Predictor):
    reader: CallReader  # its inner layers were trained on whole calls
    knows_requests: bool = True  # whether its finder was learnt, and is more than the prior
    reply_share: Annotated[float, Between(0, 10)] = 0.3  # an answer shows what was asked
    # From this probability of a request, a call is like the finished ones that calibrated it.
    likely_request: Annotated[float, Between(0.01, 1)] = 0.7

    def rank(self, calls: Calls, query: Query) -> Ranking:
        if query.all_reasons and not self.is_multi_label:
            return self.reader.rank(calls, query)
        return Ranking.joined([self._rank_block(part, query) for part in blocks_to_cut(calls)])

    def explain(self, calls: Calls, ranking: Ranking) -> list[str]:
        return self.reader.inner.explain(calls, ranking)

    def recalibrated(self, calls: Calls, labels: Labels, query: Query) -> Self:
        inner = self.reader.inner.recalibrated(calls, labels, query)
        reader = replace(self.reader, inner=inner, ceiling=inner.scorer.head.ceiling)
        return replace(self, reader=reader)

    def with_scorers(self, change: Callable[[Scorer], Scorer]) -> Self:
        return replace(self, reader=self.reader.with_scorers(change))

    def facts(self) -> dict[str, Value]:
        return {**self.reader.facts(), "trained_on": "calls", "reads": "whole calls"}

    def request_finder(self) -> RequestFinder:
        return self.reader.finder

    @property
    def scorer(self) -> Scorer:
        return self.reader.scorer

    @property
    def is_multi_label(self) -> bool:
        return self.reader.is_multi_label

    def _rank_block(self, calls: Calls, query: Query) -> Ranking:
        ranking = self.reader.inner.rank(calls, query).among(query.among)
        if not len(rows := np.flatnonzero(calls.has_turns)):
            return ranking
        if len(rows) == len(calls):
            return self._located(calls, ranking)
        return ranking.with_rows(rows, self._located(calls.take(rows), ranking.take(rows)))

    def _located(self, calls: Calls, ranking: Ranking) -> Ranking:
        """With quotes, and with less confidence where the caller has yet to make a request."""
        finder, recipe = self.reader.finder, self.scorer.featuriser.recipe
        pieces = replace(finder.cutter, longest=_NEVER_CUT).pieces(calls, recipe)
        if pieces.is_pair.any():
            pieces = pieces.take(np.flatnonzero(~pieces.is_pair))
        candidates = finder.weighed(pieces, finder.cues.features(pieces))
        ranking = self._quoting(calls, ranking, candidates)
        if self.knows_requests:
            ranking = _awaiting_a_request(ranking, finder.find(candidates), self.likely_request)
        return rejecting(ranking, calls.are_silent())

    def _quoting(self, calls: Calls, ranking: Ranking, candidates: Candidates) -> Ranking:
        """Each label of an answer quotes the caller's turn that speaks most for it alone."""
        pieces, caller = candidates.pieces, candidates.caller
        likeliest = pieces.voices[argmax_in_groups(pieces.rows, caller)]
        prior = np.where(pieces.voices == likeliest[pieces.rows], np.log(caller + 1e-30), -1e9)
        in_answer = ranking.in_answer()
        labels = np.where(in_answer, ranking.labels, NO_LABEL)[:, : in_answer.sum(axis=1).max()]
        support = self._support(calls, labels)[calls.segment_of(pieces.rows, pieces.turns)].T.copy()
        turns, quotes = ranking.turns.copy(), ranking.quotes.copy()
        for place in range(labels.shape[1]):
            rival = np.delete(support, place, axis=0).max(axis=0, initial=0)
            best = argmax_in_groups(pieces.rows, support[place] - rival + prior)
            rows = np.flatnonzero(in_answer[:, place])
            turns[rows, place] = pieces.turns[best[rows]]
            quotes[rows, place] = pieces.quotes(best[rows])
        return replace(ranking, turns=turns, quotes=quotes)

    def _support(self, calls: Calls, labels: Ints) -> Floats:
        """Each turn's score for each of its call's labels, with part of the reply's.

        A row of zeros follows, for a last call that has no turn.
        """
        rows = calls.rows
        scores = self.scorer.summarised(Calls.of(calls.segments), _centred)
        scores = np.where(labels[rows] >= 0, np.take_along_axis(scores, labels[rows], axis=1), 0)
        scores[:-1] += self.reply_share * scores[1:] * (rows[1:] == rows[:-1])[:, None]
        return np.pad(scores, ((0, 1), (0, 0)))


def _awaiting_a_request(ranking: Ranking, requests: Requests, likely: float) -> Ranking:
    """A call in progress is discounted until it is likely to have had a request."""
    has_one = np.minimum(np.bincount(requests.pieces.rows, requests.main()) / likely, 1)
    has_one = np.where(ranking.labels[:, 0] == NO_LABEL, 1, has_one)
    probabilities = ranking.probabilities * has_one[:, None]
    return replace(ranking, probabilities=probabilities, confidence=ranking.confidence * has_one)


def _centred(scores: Floats) -> Floats:
    """Against the typical label, for want of a natural zero."""
    centred: Floats = scores - scores.mean(axis=1, keepdims=True)
    return centred
