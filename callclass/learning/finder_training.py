"""Teach the request finder from calls with no labels: who the caller is, and what is routine."""

from dataclasses import replace

import numpy as np

from callclass.core.arrays import Bools, Floats, lengths_of
from callclass.core.frozen import frozen
from callclass.data.calls import AGENT, CALLER, UNNAMED, Calls
from callclass.learning.call_rows import are_calls, sampled_calls
from callclass.learning.routine import Routine
from callclass.model.call_reader import CallReader
from callclass.model.finder import Candidates, RequestFinder, Requests, confidence_columns
from callclass.model.pieces import ALWAYS_CUT, NEVER_CUT, Cutter, Pieces
from callclass.model.reasons import reason_confidence
from callclass.model.turn_features import TurnFeatures
from callclass.text.recipe import Recipe

ROUNDS = 3  # of EM
SHORT_SHARE = 0.1  # of the calls
# An agent's sentences recur from call to call, and a caller's do not. Short turns all do.
AGENT_LOG_ODDS, SENTENCE_TERMS = -3.0, 9
MOST_SCRIPTED = 0.75  # of the voices. With more, callers repeat themselves too


@frozen
class CallPieces:
    """All the pieces of some calls that may be the caller's, ready to learn from."""

    pieces: Pieces
    features: TurnFeatures

    @staticmethod
    def of(calls: Calls, finder: RequestFinder, recipe: Recipe) -> "CallPieces":
        pieces = finder.cutter.pieces(calls, recipe)
        return CallPieces(pieces, finder.cues.features(pieces))

    def candidates(self, finder: RequestFinder, routine: Routine | None = None) -> Candidates:
        found = finder.weighed(self.pieces, self.features)
        if not routine:
            return found
        penalty = routine.log_odds(self.features.terms)
        return _parts_only(replace(found, log_odds=found.log_odds + penalty))

    def requests(
        self,
        finder: RequestFinder,
        confidence: Floats | None = None,
        routine: Routine | None = None,
    ) -> Requests:
        return finder.find(self.candidates(finder, routine), confidence)

    def routine(self, finder: RequestFinder, confidence: Floats | None = None) -> Routine:
        """Of the caller's pieces, taking it that each call has one request."""
        found, rows = _parts_only(self.candidates(finder)), self.pieces.rows
        # Each estimate shows better where the requests are, and so gives a better one.
        for _ in range(ROUNDS):
            raised = finder.find(found, confidence).any()
            asked = raised / np.bincount(rows, raised).clip(1e-300)[rows]
            routine = Routine.of(self.features.terms, rows, found.caller, asked)
            found = self.candidates(finder, routine)
        return routine

    def refitted(
        self,
        prior: RequestFinder,
        requests: Requests,
        targets: Floats,
        confidence: Floats | None,
        is_kept: Bools | bool = True,
    ) -> RequestFinder:
        """`targets` are the probabilities that each piece is a request."""
        candidates, features = self.candidates(prior), self.features
        # A lone utterance teaches nothing, nor does a piece that gave way to one that overlaps it.
        is_open = np.isfinite(candidates.log_odds) & (requests.probabilities > 0)
        weights = candidates.caller * (is_open & is_kept)
        # Words come first, so that a routine turn is known even if a classifier is sure of it.
        model = prior.requests.fitted(features.of_request, features, targets, weights)
        if confidence is not None:
            columns = np.hstack([features.of_request, confidence_columns(confidence)])
            model = replace(model, weights=prior.requests.weights)
            model = model.fitted(columns, features, targets, weights)
        # The weights now allow for calls as short as these.
        few_pieces = min(prior.few_pieces, float(np.quantile(candidates.sizes, SHORT_SHARE)))
        return replace(prior, requests=model, few_pieces=few_pieces)


def finder_for(
    calls: Calls, recipe: Recipe, seed: int, others: Calls | None = None
) -> RequestFinder:
    """The prior, with the roles and routine of these calls or the others, whichever are more."""
    finder = RequestFinder(_cutter_for(calls))
    sample = max((sampled_calls(given, seed) for given in (calls, others or Calls.of([]))), key=len)
    return _with_routine(_with_roles(finder, sample, recipe), sample, recipe) if sample else finder


def adapted(reader: CallReader, calls: Calls, junk: int | None) -> tuple[CallReader, Routine]:
    """With a finder that has learnt from what it and the classifier make of these calls."""
    prior = finder = reader.finder
    pieces = CallPieces.of(calls, prior, reader.scorer.featuriser.recipe)
    confidence = reason_confidence(reader.rank_pieces(pieces.pieces.calls), junk)
    routine = pieces.routine(prior, confidence)
    for _ in range(ROUNDS):
        requests = pieces.requests(finder, confidence, routine)
        targets = request_targets(requests, requests.main())
        finder = pieces.refitted(prior, requests, targets, confidence)
    return replace(reader, finder=finder), routine


def request_targets(requests: Requests, main: Floats) -> Floats:
    """The main request is one, and none before it is. After it, the labels say nothing."""
    targets: Floats = (main + requests.before(main) * requests.probabilities).clip(0, 1)
    return targets


def _parts_only(found: Candidates) -> Candidates:
    """A text that was cut up has all its parts' cues, and only labels could show it to be best."""
    was_cut = found.pieces.is_whole_row & (found.sizes[found.pieces.rows] > 1)
    return replace(found, log_odds=np.where(was_cut, -np.inf, found.log_odds))


def _cutter_for(calls: Calls) -> Cutter:
    """For a classifier that learns from these rows, or from pieces of them."""
    is_call = are_calls(calls)
    lengths = lengths_of(calls.segments.readable())
    is_piece = ~is_call[calls.rows] | ((calls.turns > 0) & (lengths < ALWAYS_CUT))
    is_piece &= (calls.log_scores == 0) & (calls.speakers != AGENT)
    if is_call.any() and not is_piece.any():
        return Cutter(NEVER_CUT)
    return Cutter.fit(lengths if calls.is_plain and not is_call.any() else lengths[is_piece])


def _with_roles(finder: RequestFinder, calls: Calls, recipe: Recipe) -> RequestFinder:
    """Roles that are given are the targets. Others are found by EM, from cues and recurrence."""
    # Every voice is read, so the given roles stand in as names.
    named = np.where(calls.speakers == UNNAMED, UNNAMED, calls.speakers + UNNAMED + 1)
    every = CallPieces.of(replace(calls, speakers=named), finder, recipe)
    pieces, features = every.pieces, every.features
    given = pieces.speakers - UNNAMED - 1
    has_caller = (np.bincount(pieces.rows, given == CALLER) > 0)[pieces.rows]
    weights = 1.0 * (given >= 0)
    roles, hint = finder.roles, 0.0 if has_caller.all() else _stock_sentences(every)
    for _ in range(1 if has_caller.all() else 2):
        guessed = finder.callers(pieces, roles.log_odds(features.of_role, features) + hint)
        targets = np.where(has_caller | (given == AGENT), given == CALLER, guessed)
        if min(targets @ weights, (1 - targets) @ weights) < 1:  # only one side was heard
            return finder
        roles, hint = finder.roles.fitted(features.of_role, features, targets, weights), 0.0
    return replace(finder, roles=roles)


def _stock_sentences(every: CallPieces) -> Floats:
    """What each piece loses, in log odds of being the caller's."""
    terms, rows = every.features.terms, every.pieces.rows
    routine = Routine.of(terms, rows, said=np.ones(len(rows)), asked=np.zeros(len(rows)))
    is_sentence = terms.counts >= SENTENCE_TERMS
    is_stock, voices = is_sentence & (routine.stock(terms) >= 0.5), every.pieces.voices
    sentences = np.bincount(voices, is_sentence)
    is_scripted = 2 * np.bincount(voices, is_stock) > sentences
    if is_scripted.sum() > MOST_SCRIPTED * np.count_nonzero(sentences):
        return np.zeros(len(rows))
    log_odds: Floats = AGENT_LOG_ODDS * is_stock
    return log_odds


def _with_routine(finder: RequestFinder, calls: Calls, recipe: Recipe) -> RequestFinder:
    """With term weights that stand for the routine's penalty, which a model does not store."""
    pieces = CallPieces.of(calls, finder, recipe)
    requests = pieces.requests(finder, routine=pieces.routine(finder))
    learnt = pieces.refitted(finder, requests, request_targets(requests, requests.main()), None)
    return replace(finder, requests=replace(learnt.requests, weights=finder.requests.weights))
