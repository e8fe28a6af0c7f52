"""Groups of like calls that a period has more of than the one before."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from callclass.core.arrays import Bools, Ints, pick
from callclass.data.calls import Calls
from callclass.evaluation.groups import NewGroup
from callclass.learning.discover import EXAMPLES, MOST_TEXTS, MOST_WHOLE_CALLS, Discovery, discover

_LEAST_DEVIATIONS = 2  # by which a group must have grown, or chance could have done it
_LEAST_DOUBTED = 0.2  # of a group of whole calls


def new_groups(texts: list[str], earlier: list[str], growth: float) -> list[NewGroup]:
    """The greatest gain first. This period has `growth` times the other's calls in all.

    Both are grouped together, so that calls which were always hard do not pass for new.
    """
    both, rows = texts + earlier, np.arange(len(texts) + len(earlier))

    def grouped(chosen: Ints) -> Discovery:
        return discover(Calls.of(pick(both, chosen)), all_doubted=True)

    groups = []
    for group, members in _grown(
        grouped, rows[: len(texts)], rows[len(texts) :], growth, MOST_TEXTS
    ):
        said = pick(both, members)
        typical = [text for text in group.examples if text in said]
        groups.append(replace(group, examples=list(dict.fromkeys(typical + said))[:EXAMPLES]))
    return sorted(groups, key=lambda group: group.expected - group.calls)


def new_groups_of_calls(
    calls_at: Callable[[Ints], Calls], now: Ints, earlier: Ints, is_doubted: Bools
) -> list[NewGroup]:
    """The same for these rows of whole calls, of which the accepted ones are grouped too.

    A model that lacks a call's reason often accepts another turn of it, and quotes that.
    """
    growth = len(now) / len(earlier)
    grown = _grown(lambda rows: discover(calls_at(rows)), now, earlier, growth, MOST_WHOLE_CALLS)
    groups = [
        replace(group, unaccepted=round(doubted * group.calls))
        for group, members in grown
        if (doubted := is_doubted[members].mean()) >= _LEAST_DOUBTED
    ]
    return sorted(groups, key=lambda g: (g.expected - g.calls) * (g.unaccepted or 0) / g.calls)


def _grown(
    grouped: Callable[[Ints], Discovery], now: Ints, earlier: Ints, growth: float, most: int
) -> Iterator[tuple[NewGroup, Ints]]:
    """Each group whose gain chance does not explain, and its sampled rows of this period."""
    rows, old_rows = (
        np.random.default_rng(0).permutation(period)[: most // 2] for period in (now, earlier)
    )
    # How many of this period's calls each sampled row stands for.
    weight, old_weight = max(1, len(now) / (most // 2)), growth * max(1, len(earlier) / (most // 2))
    found = grouped(np.append(rows, old_rows))
    current, others = np.split(found.reason_of_row, [len(rows)])
    for place, reason in enumerate(found.reasons):
        size, old = int((current == place).sum()), int((others == place).sum())
        calls, expected = size * weight, old * old_weight
        deviation = math.sqrt((size + old) * weight * old_weight)
        if size > 1 and calls - expected > _LEAST_DEVIATIONS * deviation:
            group = NewGroup(reason.name, reason.keywords, round(calls), expected, reason.examples)
            yield group, rows[current == place]
