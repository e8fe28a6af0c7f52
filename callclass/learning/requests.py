"""Learn from calls with no labels who the caller is and which turns are routine; pick requests."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from callclass.core.arrays import (
    Bools,
    Floats,
    Ints,
    lengths_of,
    offsets_of,
    owners,
    run_blocks,
    run_lengths,
)
from callclass.core.hashing import scrambled
from callclass.data.calls import AGENT, CALLER, UNNAMED, Calls
from callclass.model.call_reader import CallReader
from callclass.model.finder import (
    Candidates,
    RequestFinder,
    Requests,
    confidence_columns,
)
from callclass.model.model import Model
from callclass.model.pieces import ALWAYS_CUT, Cutter, Pieces
from callclass.model.predictor import Query
from callclass.model.reasons import reason_confidence
from callclass.model.turn_features import TurnFeatures
from callclass.text.recipe import Recipe

ROUNDS = 3  # of EM
MOST_CALLS, MOST_CHARACTERS = 2000, 4_000_000  # that the finder learns from
MOST_POOL_CALLS = 30_000
LONG_SHARE = 0.1  # where fewer texts are long, they are utterances like the others
RIVAL = 0.2  # the probability of being the main request from which a person is shown a piece
# A turn is routine if its pairs of words are, on average, in over this share of the other calls.
ROUTINE_SHARE, ROUTINE_LOG_ODDS = 0.3, -50.0  # the second is for each whole share beyond that
SPARE_CALLS = 10  # added to the count, so that a few calls show nothing
# Stock sentences, such as an agent's, recur word for word, and requests do not. Short turns all do.
RECURRENCE_LOG_ODDS, SENTENCE_TERMS = -3.0, 9


@dataclass(frozen=True)
class Heard:
    """All the pieces of some calls that may be the caller's, ready to learn from."""

    pieces: Pieces
    features: TurnFeatures

    @staticmethod
    def of(calls: Calls, finder: RequestFinder, recipe: Recipe) -> "Heard":
        pieces = finder.cutter.pieces(calls, recipe)
        return Heard(pieces, finder.cues.features(pieces))

    def weighed(self, finder: RequestFinder) -> Candidates:
        return finder.weighed(self.pieces, self.features)

    def requests(self, finder: RequestFinder, confidence: Floats | None = None) -> Requests:
        return finder.find(self.weighed(finder), confidence)

    def refitted(
        self,
        prior: RequestFinder,
        requests: Requests,
        targets: Floats,
        confidence: Floats | None,
        is_kept: Bools | bool = True,
    ) -> RequestFinder:
        """`targets` are the probabilities that each piece is a request."""
        candidates, features = self.weighed(prior), self.features
        # A lone utterance teaches nothing, nor does a piece that gave way to one that overlaps it.
        is_open = np.isfinite(candidates.log_odds) & (requests.probabilities > 0)
        weights = candidates.caller * (is_open & is_kept)
        # Words come first, so that a routine turn is known even if a classifier is sure of it.
        model = prior.requests.fitted(features.of_request, features, targets, weights)
        if confidence is not None:
            columns = np.hstack([features.of_request, confidence_columns(confidence)])
            model = replace(model, weights=prior.requests.weights)
            model = model.fitted(columns, features, targets, weights)
        return replace(prior, requests=model)

    def with_routine_penalty(self, finder: RequestFinder) -> Candidates:
        found = self.weighed(finder)
        return replace(found, log_odds=found.log_odds + self.routine_penalty(found))

    def routine_penalty(self, found: Candidates) -> Floats:
        """In log odds, by the mean share of other callers who say each of a piece's word pairs."""
        features, rows = self.features, self.pieces.rows
        terms = features.terms
        pieces, calls = owners(terms.pair_offsets), rows[-1] + 1
        pairs = np.unique(terms.keys[len(terms.tokens.words) :], return_inverse=True)[1]
        uses = np.unique((pairs * calls + rows[pieces])[found.caller[pieces] > 0.5]) // calls
        shares = (np.bincount(uses, minlength=len(pairs)) - 1).clip(0) / (calls + SPARE_CALLS)
        sums, counts = (np.bincount(pieces, part, len(rows)) for part in (shares[pairs], None))
        penalty: Floats = ROUTINE_LOG_ODDS * (sums / counts.clip(1) - ROUTINE_SHARE).clip(0)
        return penalty


def cutter_for(calls: Calls) -> Cutter:
    """For a classifier that learns from these rows, or from pieces of them."""
    is_call = are_calls(calls)
    lengths = lengths_of(calls.segments.readable())
    is_piece = ~is_call[calls.rows] | ((calls.turns > 0) & (lengths < ALWAYS_CUT))
    is_piece &= (calls.log_scores == 0) & (calls.speakers != AGENT)
    return Cutter.fit(lengths if calls.is_plain and not is_call.any() else lengths[is_piece])


def are_calls(calls: Calls) -> Bools:
    """Which rows have turns, or are transcripts without them."""
    is_long = Cutter().is_call(calls) & ~calls.has_turns
    are_usual = is_long.sum() > LONG_SHARE * (~calls.has_turns).sum()
    are_calls: Bools = calls.has_turns | (is_long & are_usual)
    return are_calls


def sampled(calls: Calls, rows: Ints, seed: int) -> Ints:
    """As many of these rows, in a random order, as the finder can use."""
    rows = np.random.default_rng(seed).permutation(rows)[:MOST_CALLS]
    sizes = lengths_of(calls.take(rows).texts).cumsum()
    return rows[: 1 + sizes.searchsorted(MOST_CHARACTERS)]


def _with_roles(finder: RequestFinder, calls: Calls, recipe: Recipe) -> RequestFinder:
    """Roles that are given are the targets. Others are found by EM, from cues and recurrence."""
    # Every voice is read, so the given roles stand in as names.
    named = np.where(calls.speakers == UNNAMED, UNNAMED, calls.speakers + UNNAMED + 1)
    heard = Heard.of(replace(calls, speakers=named), finder, recipe)
    pieces, features = heard.pieces, heard.features
    given = pieces.speakers - UNNAMED - 1
    has_caller = (np.bincount(pieces.rows, given == CALLER) > 0)[pieces.rows]
    weights = 1.0 * (given >= 0)
    roles, bonus = finder.roles, RECURRENCE_LOG_ODDS * _recur(heard)
    for _ in range(2):
        log_odds = roles.log_odds(features.of_role, features) + bonus
        guessed = finder.callers(pieces, log_odds)
        targets = np.where(has_caller | (given == AGENT), given == CALLER, guessed)
        if min(targets @ weights, (1 - targets) @ weights) < 1:  # only one side was heard
            return finder
        roles, bonus = finder.roles.fitted(features.of_role, features, targets, weights), 0 * bonus
        if has_caller.all():
            break
    return replace(finder, roles=roles)


def _with_routine(finder: RequestFinder, calls: Calls, recipe: Recipe) -> RequestFinder:
    """Term weights that give what most calls say its penalty."""
    heard = Heard.of(calls, finder, recipe)
    requests = finder.find(heard.with_routine_penalty(finder))
    learnt = heard.refitted(finder, requests, request_targets(requests, requests.main()), None)
    return replace(finder, requests=replace(learnt.requests, weights=finder.requests.weights))


def adapted(reader: CallReader, calls: Calls, junk: int | None) -> CallReader:
    """With a finder that has learnt from what it and the classifier make of these calls."""
    prior = finder = reader.finder
    heard = Heard.of(calls, prior, reader.scorer.featuriser.recipe)
    confidence = reason_confidence(reader.rank_pieces(heard.pieces.calls), junk)
    penalty = heard.routine_penalty(heard.weighed(prior))
    for _ in range(ROUNDS):
        found = heard.weighed(finder)
        requests = finder.find(replace(found, log_odds=found.log_odds + penalty), confidence)
        targets = request_targets(requests, requests.main())
        finder = heard.refitted(prior, requests, targets, confidence)
    return replace(reader, finder=finder)


def request_targets(requests: Requests, main: Floats) -> Floats:
    """The main request is one, and none before it is. After it, the labels say nothing."""
    targets: Floats = (main + requests.before(main) * requests.probabilities).clip(0, 1)
    return targets


def pool_of_requests(reader: CallReader, pool: Calls, junk: int | None, seed: int) -> Calls:
    """Its utterances, and the likely requests of its calls."""
    is_call = are_calls(pool)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(is_call))[:MOST_POOL_CALLS]
    parts = [pool.take(np.flatnonzero(~is_call))]
    for block in row_blocks(pool, np.sort(rows)):
        requests = reader.reasons(pool.take(block), Query(out_of_scope=junk)).requests
        is_request = request_targets(requests, requests.main()) > 0.5
        parts.append(requests.pieces.calls.take(np.flatnonzero(is_request)))
    return reduce(Calls.followed_by, parts)


def finder_for(
    calls: Calls, recipe: Recipe, seed: int, others: Calls | None = None
) -> RequestFinder:
    """The prior, with the roles and routine of these calls or the others, whichever are more."""
    samples = (
        given.take(sampled(given, np.flatnonzero(are_calls(given)), seed))
        for given in (calls, others or Calls.of([]))
    )
    finder, heard = RequestFinder(cutter_for(calls)), max(samples, key=len)
    return _with_routine(_with_roles(finder, heard, recipe), heard, recipe) if heard else finder


def without_classifier(finder: RequestFinder, recipe: Recipe) -> Callable[[Calls], Requests]:
    """It finds requests whatever they are about, also those that a model lacks."""

    def find(calls: Calls) -> Requests:
        heard = Heard.of(calls, finder, recipe)
        found = heard.with_routine_penalty(finder)
        log_odds = found.log_odds + RECURRENCE_LOG_ODDS * _recur(heard)
        return finder.find(finder.promising(replace(found, log_odds=log_odds)))

    return find


def request_picker(
    pool: Calls, recipe: Recipe, model: Model | None, seed: int
) -> Callable[[Calls], Calls]:
    """From calls to what a person needs of them: the main request, and its close rivals.

    A model of utterances only teaches the finder the pool's wording. If it judged each piece too,
    the requests that it is unsure of would be passed over.
    """
    finder = model.predictor.request_finder() if model else None
    heard = pool.take(sampled(pool, np.flatnonzero(are_calls(pool)), seed))
    if (
        heard
        and model
        and isinstance(model.predictor, CallReader)
        and "trained_on" not in model.facts
    ):
        finder = adapted(model.predictor, heard, model.out_of_scope).finder
    find = without_classifier(finder or finder_for(pool, recipe, seed), recipe)
    return lambda calls: main_requests(calls, find, rival=RIVAL)


def main_requests(
    calls: Calls, find: Callable[[Calls], Requests], *, every: bool = False, rival: float = 1
) -> Calls:
    """For each row: its likeliest request, or itself if it is no call.

    With `every`, its other possible requests follow as turns of the same row. So do those
    whose probability of being the main one is over `rival`.
    """
    is_call = are_calls(calls)
    if not len(whole := np.flatnonzero(is_call)):
        return calls
    parts = [calls.take(np.flatnonzero(~is_call))]
    for block in row_blocks(calls, whole):
        requests = find(calls.take(block))
        likely = np.flatnonzero((requests.probabilities > 0) & every | (requests.main() > rival))
        chosen = requests.pieces.take(np.union1d(requests.best(), likely))
        offsets = chosen.calls.offsets[offsets_of(np.bincount(chosen.rows))]
        contexts = calls.in_context([""] * len(block), block).contexts
        parts.append(replace(chosen.calls, offsets=offsets, contexts=contexts))
    return reduce(Calls.followed_by, parts).take(np.argsort(np.argsort(is_call, kind="stable")))


def row_blocks(calls: Calls, rows: Ints) -> Iterator[Ints]:
    """Some of the rows at a time, so that their pieces take little memory."""
    offsets = np.append(0, (run_lengths(calls.offsets)[rows] + 50).cumsum())
    return (rows[block] for block in run_blocks(offsets, 200_000) if len(rows))


def _recur(heard: Heard) -> Bools:
    """Whether each piece is a sentence that is said in three calls or more."""
    features, rows = heard.features, heard.pieces.rows
    texts = np.zeros(len(rows), dtype=np.uint64)
    np.add.at(texts, features.turn_of_key, scrambled(features.terms.entries()[1]))
    numbers = np.unique(texts, return_inverse=True)[1]
    calls_with = np.bincount(np.unique(numbers * (rows[-1] + 1) + rows) // (rows[-1] + 1))
    is_sentence = np.bincount(features.turn_of_key, minlength=len(rows)) >= SENTENCE_TERMS
    recur: Bools = (calls_with[numbers] >= 3) & is_sentence
    return recur
