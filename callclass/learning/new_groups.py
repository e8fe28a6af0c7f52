"""Groups of like calls that a period has more of than the one before."""

import math
from collections.abc import Callable

import numpy as np

from callclass.core.arrays import Bools, Ints, pick
from callclass.data.calls import Calls
from callclass.evaluation.groups import NewGroup
from callclass.learning.discover import EXAMPLES, MOST_TEXTS, MOST_WHOLE_CALLS, discover

_LEAST_DEVIATIONS = 2  # by which a group must have grown, or chance could have done it
_LEAST_DOUBTED = 0.2  # of a group of whole calls


def new_groups(texts: list[str], earlier: list[str], growth: float) -> list[NewGroup]:
    """The greatest gain first. This period has `growth` times the other's calls in all.

    Both are grouped together, so that calls which were always hard do not pass for new.
    """
    (rows, weight), (old_rows, old_weight) = (
        _sampled(np.arange(len(given)), MOST_TEXTS) for given in (texts, earlier)
    )
    now = pick(texts, rows)
    found = discover(Calls.of(now + pick(earlier, old_rows)), all_doubted=True)
    current, others = np.split(found.reason_of_row, [len(now)])
    groups = []
    for place, reason in enumerate(found.reasons):
        members = pick(now, np.flatnonzero(current == place))
        if grown := _grown(current == place, others == place, weight, old_weight * growth):
            typical = [text for text in reason.examples if text in members]
            examples = list(dict.fromkeys(typical + members))[:EXAMPLES]
            groups.append(NewGroup(reason.name, reason.keywords, *grown, examples))
    return sorted(groups, key=lambda group: group.expected - group.calls)


def new_groups_of_calls(
    calls_at: Callable[[Ints], Calls], now: Ints, earlier: Ints, is_doubted: Bools
) -> list[NewGroup]:
    """The same for these rows of whole calls, of which the accepted ones are grouped too.

    A model that lacks a call's reason often accepts another turn of it, and quotes that.
    """
    (rows, weight), (old_rows, old_weight) = (
        _sampled(given, MOST_WHOLE_CALLS) for given in (now, earlier)
    )
    found = discover(calls_at(np.append(rows, old_rows)))
    current, others = np.split(found.reason_of_row, [len(rows)])
    growth, groups = len(now) / len(earlier), []
    for place, reason in enumerate(found.reasons):
        grown = _grown(current == place, others == place, weight, old_weight * growth)
        if grown and (doubted := is_doubted[rows[current == place]].mean()) >= _LEAST_DOUBTED:
            unaccepted = round(doubted * grown[0])
            groups.append(
                NewGroup(reason.name, reason.keywords, *grown, reason.examples, unaccepted)
            )
    return sorted(groups, key=lambda g: (g.expected - g.calls) * (g.unaccepted or 0) / g.calls)


def _grown(is_now: Bools, was: Bools, weight: float, old_weight: float) -> tuple[int, float] | None:
    """A group's calls, and those expected of it, if chance does not explain the gain."""
    size, old = int(is_now.sum()), int(was.sum())
    deviation = math.sqrt((size + old) * weight * old_weight)
    has_grown = size > 1 and size * weight - old * old_weight > _LEAST_DEVIATIONS * deviation
    return (round(size * weight), old * old_weight) if has_grown else None


def _sampled(rows: Ints, most_of_both: int) -> tuple[Ints, float]:
    """Some of a period's rows, and how many calls each stands for."""
    some = np.random.default_rng(0).permutation(rows)[: most_of_both // 2]
    return some, max(1, len(rows) / max(1, len(some)))
