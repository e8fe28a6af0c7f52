"""Cut calls down to their requests: for a pool, for a person's sheet, and for discovery."""

from collections.abc import Callable
from functools import partial, reduce
from typing import TypeAlias

import numpy as np

from callclass.core.arrays import Ints, offsets_of
from callclass.data.calls import CALLER, Calls
from callclass.learning.call_rows import are_calls, in_blocks, sampled_calls
from callclass.learning.finder_training import CallPieces, adapted, finder_for, request_targets
from callclass.learning.routine import Routine
from callclass.model.call_reader import CallReader
from callclass.model.finder import RequestFinder, Requests
from callclass.model.model import Model
from callclass.model.predictor import Query
from callclass.model.reasons import reason_confidence
from callclass.text.recipe import Recipe

MOST_POOL_CALLS = 30_000
RIVAL = 0.2  # the probability of being the main request from which a person is shown a piece

Find: TypeAlias = Callable[[Calls], Requests]
Choose: TypeAlias = Callable[[Requests], Ints]  # some of the pieces


def requests_in(calls: Calls, find: Find, choose: Choose) -> tuple[Calls, Ints]:
    """The chosen pieces of the calls, and the rows that are no calls; and the row of each.

    They are in the order of the rows, and within a row as they were chosen.
    """
    is_call = are_calls(calls)
    if not is_call.any():
        return calls, np.arange(len(calls))
    plain: Ints = np.flatnonzero(~is_call)
    parts, sources = [calls.take(plain)], [plain]
    for block in in_blocks(calls, np.flatnonzero(is_call)):
        requests = find(calls.take(block))
        chosen = requests.pieces.take(choose(requests))
        parts.append(chosen.calls)
        sources.append(block[chosen.rows])
    rows = np.concatenate(sources)
    order = np.argsort(rows, kind="stable")
    return reduce(Calls.followed_by, parts).take(order), rows[order]


def main_requests(calls: Calls, find: Find, also: Choose | None = None) -> Calls:
    """The same rows, each with only its main request and any pieces that are `also` chosen."""

    def choose(requests: Requests) -> Ints:
        return np.union1d(requests.best(), also(requests)) if also else requests.best()

    pieces, rows = requests_in(calls, find, choose)
    if len(pieces) == len(calls):
        return pieces
    # Several segments that are no turns would be taken for hypotheses, of which one is read.
    counts = np.bincount(rows)
    is_turn = (counts > 1)[rows[pieces.rows]]
    turns, speakers = np.where(is_turn, [[1], [CALLER]], [pieces.turns, pieces.speakers])
    offsets = pieces.offsets[offsets_of(counts)]
    return Calls(pieces.segments, offsets, turns, speakers, pieces.log_scores, calls.contexts)


def by_reader(reader: CallReader, junk: int | None = None) -> Find:
    """It finds the requests that `predict` would."""
    return lambda calls: reader.reasons(calls, Query(out_of_scope=junk)).requests


def past_routine(
    finder: RequestFinder, recipe: Recipe, routine: Routine | None, reader: CallReader | None = None
) -> Find:
    """With no reader's classifier, it finds requests whatever they are about."""

    def find(calls: Calls) -> Requests:
        found = finder.promising(CallPieces.of(calls, finder, recipe).candidates(finder, routine))
        ranked = reader.rank_pieces(found.pieces.calls) if reader else None
        return finder.find(found, reason_confidence(ranked, None) if ranked else None)

    return find


def without_classifier(finder: RequestFinder, recipe: Recipe, sample: Calls) -> Find:
    """For calls like those of the sample."""
    return past_routine(finder, recipe, CallPieces.of(sample, finder, recipe).routine(finder))


def pool_of_requests(reader: CallReader, pool: Calls, junk: int | None, seed: int) -> Calls:
    """Its utterances, and the likely requests of its calls."""

    def likely(requests: Requests) -> Ints:
        return np.flatnonzero(request_targets(requests, requests.main()) > 0.5)

    spare = np.random.default_rng(seed).permutation(np.flatnonzero(are_calls(pool)))
    kept = np.delete(np.arange(len(pool)), spare[MOST_POOL_CALLS:])
    return requests_in(pool.take(kept), by_reader(reader, junk), likely)[0]


def request_picker(
    pool: Calls, recipe: Recipe, model: Model | None, seed: int
) -> Callable[[Calls], Calls]:
    """From calls like the pool's to what a person needs: the main request, and its close rivals.

    A model of utterances only teaches the finder the pool's wording. If it judged each piece too,
    the requests that it is unsure of would be passed over.
    """
    sample = sampled_calls(pool, seed)
    finder = model.predictor.request_finder() if model else None
    if model and isinstance(model.predictor, CallReader) and "trained_on" not in model.facts:
        finder = adapted(model.predictor, sample, model.out_of_scope)[0].finder
    find = without_classifier(finder or finder_for(pool, recipe, seed), recipe, sample)
    return partial(
        main_requests, find=find, also=lambda found: np.flatnonzero(found.main() > RIVAL)
    )
