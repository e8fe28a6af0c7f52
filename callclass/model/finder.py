"""The request finder: for each piece of a call, the probability that it states a request.

It has two logistic models of a turn, one for "is it a request?" and one for "is it the caller's?".
Their defaults are a prior, which `finder_training` and `labelled_calls` in `learning` improve.
"""

from dataclasses import field
from typing import Annotated

import numpy as np

from callclass.core.arrays import Floats, Ints, argmax_in_groups, offsets_of, renumbered
from callclass.core.frozen import frozen
from callclass.core.stored import Between, require
from callclass.data.calls import CALLER, UNNAMED, Calls
from callclass.model.logistic import sigmoid
from callclass.model.pieces import Cutter, Pieces
from callclass.model.turn_features import Cues, TurnFeatures
from callclass.model.turn_model import TurnModel
from callclass.text.recipe import Recipe

# Weights for the columns of `TurnFeatures`. A request's last two are for `confidence_columns`.
REQUEST_PRIOR = -4.5, 2, 1.5, -5, -5, 6, -0.8
ROLE_PRIOR = 2, -4, -0.5, -0.5
_NEARLY_SURE = 1 - 1e-9


@frozen
class Candidates:
    pieces: Pieces
    log_odds: Floats  # that each is a request, before the classifier has seen it
    caller: Floats  # the probability that each is the caller's
    sizes: Ints  # how many pieces each call has, with any that were skipped


@frozen
class Requests:
    """Just one voice of a call is the caller, whose pieces are requests independently."""

    pieces: Pieces
    probabilities: Floats  # that each piece is a request, if its voice is the caller
    # For each piece's voice: its probability of being the caller, over the call's total evidence.
    scales: Floats
    backwards: bool

    def main(self) -> Floats:
        """The probability that each piece is the first request, or if `backwards` the last."""
        none_before = np.exp(self.before(np.log1p(-self.probabilities)))
        main: Floats = self.probabilities * none_before * self.scales
        return main

    def any(self) -> Floats:
        """The probability that each piece is a request at all."""
        probabilities: Floats = self.probabilities * self.scales
        return probabilities

    def best(self) -> Ints:
        """The likeliest main request of each call."""
        return argmax_in_groups(self.pieces.rows, self.main())

    def before(self, values: Floats) -> Floats:
        """For each piece, the sum over its voice's earlier ones, or if `backwards` later ones."""
        voices, sums = self.pieces.voices, np.cumsum(values)
        if self.backwards:
            later: Floats = sums[voices.searchsorted(voices, side="right") - 1] - sums
            return later
        sums -= values
        earlier: Floats = sums - sums[voices.searchsorted(voices)]
        return earlier


@frozen
class RequestFinder:
    cutter: Cutter = field(default_factory=Cutter)
    cues: Cues = field(default_factory=Cues)
    requests: TurnModel = field(default_factory=lambda: TurnModel(np.array(REQUEST_PRIOR, float)))
    roles: TurnModel = field(default_factory=lambda: TurnModel(np.array(ROLE_PRIOR, float)))
    # The weight of "there is no request", for each piece: a long call has more that could look
    # like one by chance. It is small, since nearly every call has a request.
    no_request: Annotated[float, Between(1e-6, 1)] = 0.01
    # In a call with fewer pieces than this, each is likelier to be a request.
    few_pieces: Annotated[float, Between(1, 100)] = 8.0
    backwards: bool = False  # whether a call's label is that of its last request
    # A piece this far below its call's best, in log odds, is not worth classifying.
    skip_margin: Annotated[float, Between(0, 1e3)] = 6.0
    pair_margin: Annotated[float, Between(0, 1e3)] = 1.0  # in the classifier's log odds
    # Turns with no speaker have two sides if so many are an agent's by these log odds.
    agent_turns: Annotated[float, Between(1, 1e3)] = 4.0
    agent_log_odds: Annotated[float, Between(0, 1e3)] = 3.0

    def candidates(self, calls: Calls, recipe: Recipe) -> Candidates:
        """The pieces that are worth classifying. Every call has one."""
        pieces = self.cutter.pieces(calls, recipe)
        return self.promising(self.weighed(pieces, self.cues.features(pieces)))

    def promising(self, found: Candidates) -> Candidates:
        """Those within `skip_margin` of their call's best single turn."""
        pieces = found.pieces
        promise = found.log_odds + np.log(found.caller + 1e-30)
        singles = np.where(pieces.is_pair, -np.inf, promise)
        highest = np.maximum.reduceat(singles, offsets_of(found.sizes)[:-1])
        kept = np.flatnonzero(promise >= highest[pieces.rows] - self.skip_margin)
        return Candidates(pieces.take(kept), found.log_odds[kept], found.caller[kept], found.sizes)

    def weighed(self, pieces: Pieces, features: TurnFeatures) -> Candidates:
        """All of the pieces, with what the two models make of each."""
        caller: Floats = np.ones(len(pieces))
        if (pieces.speakers != CALLER).any():
            caller = self.callers(pieces, self.roles.log_odds(features.of_role, features))
        log_odds = self.requests.log_odds(features.of_request, features)
        sizes = np.bincount(pieces.rows)
        log_odds += np.log(self._brevity(sizes))[pieces.rows]
        is_utterance = pieces.is_whole_row & (sizes[pieces.rows] == 1)
        return Candidates(pieces, np.where(is_utterance, np.inf, log_odds), caller, sizes)

    def find(self, candidates: Candidates, confidence: Floats | None = None) -> Requests:
        """`confidence` is a classifier's, that each piece has one of its reasons."""
        pieces, log_odds = candidates.pieces, candidates.log_odds
        if confidence is None:
            is_kept = pieces.without_overlaps(log_odds, np.inf) & ~pieces.is_pair
        else:
            weights, columns = self.requests.weights[-2:], confidence_columns(confidence)
            log_odds = log_odds + np.einsum("ij,j->i", columns, weights)
            is_kept = pieces.without_overlaps(columns[:, 0] - columns[:, 1], self.pair_margin)
        # Turns with no speaker are one voice, each turn of which may be the agent's.
        is_unnamed = pieces.speakers == UNNAMED
        probabilities = sigmoid(log_odds) * np.where(is_unnamed, candidates.caller, 1)
        probabilities = np.minimum(probabilities, _NEARLY_SURE) * is_kept
        scales = self._scales(candidates, probabilities, np.where(is_unnamed, 1, candidates.caller))
        return Requests(pieces, probabilities, scales, self.backwards)

    def callers(self, pieces: Pieces, log_odds: Floats) -> Floats:
        """That each piece is the caller's, from the log odds that the role model gives each."""
        is_sure = (pieces.speakers == CALLER) | pieces.is_whole_row
        unnamed, named = self._unnamed_callers(pieces, log_odds), _named_callers(pieces, log_odds)
        return np.select([is_sure, pieces.speakers == UNNAMED], [1, unnamed], named)

    def _unnamed_callers(self, pieces: Pieces, log_odds: Floats) -> Floats:
        """Turns with no speaker may all be the caller's, unless others are clearly an agent's."""
        is_agents = log_odds < -self.agent_log_odds
        other_agents = np.bincount(pieces.rows, is_agents)[pieces.rows] - is_agents
        has_two_sides = np.minimum(other_agents / self.agent_turns, 1)
        against = np.minimum(log_odds + _by_alternation(pieces, log_odds), 0)
        callers: Floats = np.exp(against * has_two_sides)
        return callers

    def _scales(self, candidates: Candidates, probabilities: Floats, caller: Floats) -> Floats:
        """As in `Requests`. `caller` is the probability that each piece's voice is the caller."""
        rows, voices = candidates.pieces.rows, renumbered(candidates.pieces.voices)[1]
        voice_asks = 1 - np.exp(np.bincount(voices, np.log1p(-probabilities)))
        firsts = voices.searchsorted(np.arange(len(voice_asks)))
        has_request = np.bincount(rows[firsts], caller[firsts] * voice_asks)
        chances = candidates.sizes * self._brevity(candidates.sizes)
        has_none = np.minimum(self.no_request * chances, 1) * (1 - has_request).clip(0)
        scales: Floats = caller / (has_request + has_none)[rows]
        return scales

    def _brevity(self, sizes: Ints) -> Floats:
        """What the odds of a request are multiplied by, in calls of so many pieces."""
        factors: Floats = np.square(np.maximum(self.few_pieces / sizes, 1))
        return factors

    def check(self) -> None:
        sizes = len(self.requests.weights), len(self.roles.weights)
        require(sizes == (7, 4), "its request finder has the wrong shape")


def confidence_columns(confidence: Floats) -> Floats:
    """Both are 0 at one half, which is what a finder with no classifier assumes."""
    confidence = confidence.clip(1e-4, 1 - 1e-3)
    return np.log(2 * np.column_stack([confidence, 1 - confidence]))


def _named_callers(pieces: Pieces, log_odds: Floats) -> Floats:
    """A call's voices compete by a softmax of sum / sqrt(count), as turns are not independent.

    With nobody to compete with, a voice is the caller unless its words say otherwise.
    """
    voices = pieces.voices
    odds = np.exp((np.bincount(voices, log_odds) / np.sqrt(np.bincount(voices))).clip(-30, 30))
    rows = pieces.rows[voices.searchsorted(np.arange(len(odds)))]
    totals = np.bincount(rows, odds)[rows]
    shares: Floats = odds / np.where(np.bincount(rows)[rows] > 1, totals, np.maximum(totals, 1))
    return shares[voices]


def _by_alternation(pieces: Pieces, log_odds: Floats) -> Floats:
    """What each turn gains from the others, as far as they show that two sides take turns."""
    rows, signs = pieces.rows, np.where(pieces.turns % 2, 1, -1) * (pieces.turns > 0)
    lead, total = np.bincount(rows, signs * log_odds), np.bincount(rows, np.abs(log_odds))
    agreement = np.square(lead / total.clip(1e-9))
    gains: Floats = signs * (agreement * lead / np.sqrt(np.bincount(rows)))[rows]
    return gains
