"""From the requests in calls, and what a classifier makes of each, to the calls' reasons.

With r for the probability that a piece is a request and p for that of a label, given that it is:

    the main reason is y       sum over pieces of P(it is the main request) p(y)
    y is among the reasons     1 - product over pieces of (1 - r p(y))
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from callclass.core.arrays import (
    Array,
    Floats,
    Ints,
    argmax_in_groups,
    best_in_groups,
    pick,
    places_in_groups,
    renumbered,
)
from callclass.core.frozen import frozen
from callclass.model.finder import Candidates, RequestFinder, Requests
from callclass.model.ranking import NO_LABEL, Ranking


@frozen
class Reasons:
    requests: Requests
    ranked: Ranking  # a row for each piece

    @staticmethod
    def of(
        finder: RequestFinder, candidates: Candidates, ranked: Ranking, junk: int | None
    ) -> "Reasons":
        return Reasons(finder.find(candidates, reason_confidence(ranked, junk)), ranked)

    def main(self, top: int, places: int | None = None) -> Ranking:
        """Each call's likeliest labels, as one answer and its runners-up.

        The answer rests on each piece's first `places` labels, however many more were ranked.
        """
        pieces, labels, probabilities = self._entries
        shares = self.requests.main()[pieces] * probabilities
        rows = self.requests.pieces.rows[pieces]
        totals: Array
        if places is None or top <= places:
            sources, groups = _grouped(rows, labels, shares)
            totals = np.bincount(groups, shares)
        else:
            # Later places count only for the runners-up, and never lift one above the answer.
            counted = shares * np.where(places_in_groups(pieces) < places, 1, 1e-30)
            sources, groups = _grouped(rows, labels, counted)
            totals = np.bincount(groups, counted).astype(np.float64)
            best = best_in_groups(rows[sources], totals, 1)
            below_best = np.nextafter(totals[best], -1)[rows[sources]]
            totals = np.maximum(totals, np.minimum(np.bincount(groups, shares), below_best))
        ranking = self._ranking(sources, totals, top)
        return replace(ranking, confidence=ranking.probabilities[:, 0], is_multi_label=False)

    def every(self, most: int, later_share: float = 1) -> Ranking:
        """Each call's likeliest labels, with the probability that it raises each at all.

        Only `later_share` of what the requests beyond the main one add is believed.
        """
        pieces, labels, probabilities = self._entries
        requests = self.requests
        raised = requests.probabilities[pieces] * probabilities
        by_voice, groups = _grouped(requests.pieces.voices[pieces], labels, raised)
        shares = -np.expm1(np.bincount(groups, np.log1p(-raised)))
        shares *= requests.scales[pieces[by_voice]] * later_share
        shares += np.bincount(groups, requests.main()[pieces] * probabilities) * (1 - later_share)
        sources, groups = _grouped(requests.pieces.rows[pieces[by_voice]], labels[by_voice], shares)
        return self._ranking(by_voice[sources], np.bincount(groups, shares), most)

    def exactly(self, listed: Ints) -> Floats:
        """The probability that each call raises these labels and no other."""
        pieces, labels, probabilities = self._entries
        requests, ranked = self.requests, self.ranked
        rows, voices = requests.pieces.rows, renumbered(requests.pieces.voices)[1]
        is_listed = (listed[rows[pieces]] == labels[:, None]).any(axis=1)
        pieces, labels, probabilities = (array[is_listed] for array in self._entries)
        inside = np.bincount(pieces, probabilities, len(rows))
        inside = np.minimum(inside, ranked.confidence if ranked.is_multi_label else 1)
        no_other = 1 - requests.probabilities * (1 - inside)
        # Given that nothing else is raised, each listed label must be.
        raised = (requests.probabilities[pieces] * probabilities / no_other[pieces]).clip(0, 1)
        sources, groups = _grouped(voices[pieces], labels, raised)
        each = -np.expm1(np.bincount(groups, np.log(1 - raised + 1e-12))).clip(None, -1e-12)
        logs = np.bincount(voices, np.log(no_other))
        logs += np.bincount(voices[pieces[sources]], np.log(each), len(logs))
        firsts = voices.searchsorted(np.arange(len(logs)))
        found = np.bincount(voices[pieces[sources]], minlength=len(logs))
        has_all = found == (listed != NO_LABEL).sum(axis=1)[rows[firsts]]
        shares = np.exp(logs) * np.where(found, requests.scales[firsts], 1) * has_all
        return np.bincount(rows[firsts], shares).clip(0, 1).astype(np.float64)

    @cached_property
    def _entries(self) -> tuple[Ints, Ints, Floats]:
        """The piece, label and probability of each place that is filled."""
        pieces, places = np.nonzero(self.ranked.labels != NO_LABEL)
        probabilities = self.ranked.probabilities[pieces, places].astype(np.float64)
        probabilities *= 1 - 1e-9 * places  # a flat calibration must not undo the order
        return pieces, self.ranked.labels[pieces, places], probabilities

    def _ranking(self, entries: Ints, probabilities: Array, most: int) -> Ranking:
        """From one entry for each call and label: that of the piece to quote."""
        pieces, labels, _ = self._entries
        found = self.requests.pieces
        kept = best_in_groups(found.rows[pieces[entries]], probabilities, most)
        sources = pieces[entries[kept]]
        rows = found.rows[sources]
        places = places_in_groups(rows)
        quoted = self.requests.best()  # for a call that has no label
        quoted[rows[places == 0]] = sources[places == 0]

        def table(values: Array, blank: object) -> Array:
            cells = np.full((len(quoted), places.max(initial=0) + 1), blank, values.dtype)
            cells[rows, places] = values
            return cells

        return Ranking(
            table(labels[entries[kept]], NO_LABEL),
            table(probabilities[kept].astype(np.float64), 0),
            table(found.turns[sources], 0),
            table(found.quotes(sources), None),
            np.zeros(len(quoted)),
            self.ranked.highest_decision[quoted],
            True,
            {name: pick(column, quoted) for name, column in self.ranked.columns.items()},
        )


def reason_confidence(ranked: Ranking, junk: int | None) -> Floats:
    """For each row, the highest probability of a label that is a reason."""
    is_reason = (ranked.labels != NO_LABEL) & (ranked.labels != junk)
    confidence: Floats = (ranked.probabilities * is_reason).max(axis=1)
    return confidence


def _grouped(owners: Ints, labels: Ints, values: Floats) -> tuple[Ints, Ints]:
    """For each pair of owner and label, its entry of highest value; and each entry's pair."""
    groups = np.unique(owners * (labels.max(initial=0) + 1) + labels, return_inverse=True)[1]
    return argmax_in_groups(groups, values), groups
