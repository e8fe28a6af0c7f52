"""Which earlier periods a period is compared with."""

from calendar import SATURDAY

import numpy as np
from scipy.special import fdtrc

from callclass.core.arrays import Floats, Ints
from callclass.core.frozen import frozen
from callclass.evaluation.traffic import Traffic

USUAL_PERIODS = 12  # so that a change that lasts becomes the usual
USUAL_DAYS = 28  # how far back a day looks
_WEEK = 7
_PATTERN_RISK = 0.05  # of seeing a weekly pattern where there is none


@frozen
class Baseline:
    """Places of finished periods, in order. An unfinished period is compared with none."""

    for_shares: list[int]  # only those with calls
    for_volume: list[int]
    is_same_weekday: bool = False  # of `for_shares`

    @staticmethod
    def of(traffic: Traffic, period: int) -> "Baseline":
        if period in traffic.unfinished:
            return Baseline([], [])
        reach = USUAL_PERIODS if traffic.first_weekday is None else USUAL_DAYS
        earlier = [p for p in range(max(0, period - reach), period) if p not in traffic.unfinished]
        if traffic.first_weekday is None:
            return Baseline(_with_calls(traffic, earlier), earlier)
        weekdays = {day: (traffic.first_weekday + day) % _WEEK for day in [*earlier, period]}
        same = [day for day in earlier if weekdays[day] == weekdays[period]]
        # A short history cannot show that weekends differ, and they nearly always do.
        is_weekend = weekdays[period] >= SATURDAY
        alike = [day for day in earlier if (weekdays[day] >= SATURDAY) == is_weekend]
        if _with_calls(traffic, same) and _has_weekly_pattern(traffic, earlier):
            return Baseline(_with_calls(traffic, same), same, is_same_weekday=True)
        return Baseline(_with_calls(traffic, alike)[-USUAL_PERIODS:], same or alike)


def _with_calls(traffic: Traffic, periods: list[int]) -> list[int]:
    return [period for period in periods if traffic.calls[period]]


def _has_weekly_pattern(traffic: Traffic, days: list[int]) -> bool:
    """Whether any reason's share depends on the weekday, with Bonferroni's correction."""
    places = np.array(_with_calls(traffic, days))
    calls = traffic.calls[places]
    stabilised = np.arcsin(np.sqrt(traffic.counts[places] / calls[:, None]))
    p_values = _analysis_of_variance(stabilised, places % _WEEK)
    return bool(p_values.min() * len(p_values) < _PATTERN_RISK)


def _analysis_of_variance(values: Floats, groups: Ints) -> Floats:
    """For each column, the p-value of the one-way F test that the rows' groups have one mean."""
    group_count = len(np.unique(groups))
    if not 1 < group_count < len(groups):
        return np.ones(values.shape[1])
    is_same = groups[:, None] == groups
    fitted = is_same @ values / is_same.sum(axis=1, keepdims=True)
    between = np.square(fitted - values.mean(axis=0)).sum(axis=0) / (group_count - 1)
    within = np.square(values - fitted).sum(axis=0) / (len(groups) - group_count)
    ratios = between / within.clip(1e-12)
    p_values: Floats = fdtrc(group_count - 1, len(groups) - group_count, ratios)
    return p_values
