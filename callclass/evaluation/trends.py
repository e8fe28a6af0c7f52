"""Which reasons rose or fell by more than sampling noise and the usual variation explain.

A new reason hardly moves the total of calls that are not accepted. But its calls gather at a few
best guesses, so those calls are also tested guess by guess.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy.special import stdtr

from callclass.core.arrays import Bools, Floats, Ints
from callclass.core.feedback import counted
from callclass.core.frozen import frozen
from callclass.evaluation.baselines import USUAL_DAYS, USUAL_PERIODS, Baseline
from callclass.evaluation.outcomes import Result
from callclass.evaluation.overdispersion import Change
from callclass.evaluation.traffic import ALL_CALLS, NOT_ACCEPTED, Traffic

RISK = 0.05  # of any false alert about the reasons in a period
# Its parts: for the reasons, for all calls that were not accepted, and for those by best guess.
_FOR_REASONS, _FOR_UNACCEPTED, _FOR_GUESSES = 0.5, 0.1, 0.4
VOLUME_RISK = 0.01  # of a false alert that files may have been lost
# The prior on the standard deviation of log volume, and how many periods it counts for.
_PRIOR_DEVIATION, _PRIOR_PERIODS = 0.15, 4
_COLUMNS = "period", "reason", "calls", "share", "usual_share", "p_value", "alert", "unfinished"


@frozen
class Trends:
    """Arrays are periods x reasons, with NaN where there are no calls or none to compare with."""

    traffic: Traffic
    baselines: list[Baseline]
    shares: Floats
    usual: Floats
    p_values: Floats  # allowing for the period's other reasons
    alerts: Ints  # 1 for up, -1 for down, else 0
    resembled: dict[int, str]  # by period: the best guess at which its unaccepted calls rose
    shortfalls: dict[int, float]  # the periods with too few calls, and their p-values

    @staticmethod
    def of(traffic: Traffic) -> "Trends":
        counts, calls = traffic.counts, traffic.calls
        baselines = [Baseline.of(traffic, period) for period in range(len(calls))]
        shares = counts / np.where(calls, calls, np.nan)[:, None]
        usual, p_values = np.full((2, *shares.shape), np.nan)
        resembled = {}
        for period, means, unadjusted, rose in _comparisons(traffic, baselines):
            usual[period] = means[: counts.shape[1]]
            p_values[period], guess = _adjusted(traffic, unadjusted, rose, rose | (means > 0))
            if guess is not None:
                resembled[period] = guess
        alerts = np.where(p_values < RISK, np.where(shares > usual, 1, -1), 0)
        shortfalls = {
            period: p_value
            for period, baseline in enumerate(baselines)
            if baseline.for_volume
            and (p_value := shortfall_p_value(calls[period], calls[baseline.for_volume]))
            < VOLUME_RISK
        }
        return Trends(traffic, baselines, shares, usual, p_values, alerts, resembled, shortfalls)

    def table(self) -> Result:
        return dict(zip(_COLUMNS, map(list, zip(*self._rows(), strict=True)), strict=True))

    def latest_alerts(self) -> list[int]:
        """The reasons, with the greatest change first."""
        latest = self.traffic.latest
        alerted = np.flatnonzero(self.alerts[latest])
        changes = np.abs(self.shares[latest] - self.usual[latest])[alerted]
        ordered: list[int] = alerted[np.argsort(-changes, kind="stable")].tolist()
        return ordered

    def resemblance(self, reason: int) -> str:
        """What to add to that reason's alert in the latest period."""
        guess = self.resembled.get(self.traffic.latest)
        applies = guess and self.traffic.reasons[reason] == NOT_ACCEPTED
        return f"above all, calls that resemble {guess}" if applies else ""

    def shortfall(self) -> str:
        """What to say of the latest period, if it has too few calls."""
        latest, calls = self.traffic.latest, self.traffic.calls
        if latest not in self.shortfalls:
            return ""
        found = f"only {counted(calls[latest], 'call')}" if calls[latest] else "no calls"
        usual = np.median(calls[self.baselines[latest].for_volume])
        return f"{found}, against a usual {usual:,.0f}; files may be missing"

    def _rows(self) -> Iterator[tuple[object, ...]]:
        traffic = self.traffic
        for period, name in enumerate(traffic.periods):
            unfinished = "yes" if period in traffic.unfinished else None
            if period in self.shortfalls:
                calls, p_value = int(traffic.calls[period]), self.shortfalls[period]
                yield name, ALL_CALLS, calls, np.nan, np.nan, p_value, "down", unfinished
            columns = traffic.counts, self.shares, self.usual, self.p_values, self.alerts
            cells = (column[period].tolist() for column in columns)
            for reason, *numbers, sign in zip(traffic.reasons, *cells, strict=True):
                yield name, reason, *numbers, (None, "up", "down")[sign], unfinished


def shortfall_p_value(calls: int, past_calls: Ints) -> float:
    """One-sided, by a moderated t test on the log of the volume."""
    usual = float(np.median(past_calls))
    if 2 * np.count_nonzero(past_calls) <= len(past_calls):  # usually closed
        return 1.0
    if not calls:
        return float(np.exp(-usual))  # Poisson: only a very quiet line has none by chance
    logs = np.log(past_calls[past_calls > 0])
    freedom = _PRIOR_PERIODS + len(logs) - 1
    prior_variance = _PRIOR_DEVIATION**2 + 1 / usual
    variance = (_PRIOR_PERIODS * prior_variance + len(logs) * logs.var()) / freedom
    return float(stdtr(freedom, np.log(calls / usual) / np.sqrt(variance * (1 + 1 / len(logs)))))


def _comparisons(
    traffic: Traffic, baselines: list[Baseline]
) -> Iterator[tuple[int, Floats, Floats, Bools]]:
    """Each period that can be compared, with its columns' usual shares, their p-values, and
    whether they rose. The columns are the reasons, and then the unaccepted calls by best guess.
    """
    counts, calls = np.hstack([traffic.counts, traffic.unaccepted]), traffic.calls
    overlaps = np.arange(counts.shape[1]) >= traffic.counts.shape[1]
    if traffic.guesses:
        overlaps[traffic.reasons.index(NOT_ACCEPTED)] = True
    memory = USUAL_PERIODS if traffic.first_weekday is None else USUAL_DAYS
    log_likelihoods = deque[Floats](maxlen=memory)
    previous_signs = np.zeros(counts.shape[1])
    for period, baseline in enumerate(baselines):
        if not calls[period] or not (past := baseline.for_shares):
            continue
        means = counts[past].sum(axis=0) / calls[past].sum()
        rose = counts[period] / calls[period] > means
        change = Change.of(counts[period], calls[period], counts[past], calls[past], overlaps)
        p_values = change.p_values(sum(log_likelihoods, np.zeros_like(change.log_likelihoods)))
        # A change that lasts is one outlier, and no sign that the column varies widely.
        signs = np.where(rose, 1, -1) * (p_values < RISK / len(p_values))
        log_likelihoods.append(change.log_likelihoods * (signs * previous_signs <= 0)[:, None])
        previous_signs = signs
        yield period, means, p_values, rose


def _adjusted(
    traffic: Traffic, p_values: Floats, rose: Bools, is_seen: Bools
) -> tuple[Floats, str | None]:
    """The reasons' p-values, allowing for all the tests, and any guess that raised an alert."""
    reasons, guesses = slice(traffic.counts.shape[1]), slice(traffic.counts.shape[1], None)
    if not is_seen[guesses].any():
        return _holm(p_values[reasons], is_seen[reasons]), None
    place = traffic.reasons.index(NOT_ACCEPTED)
    is_tested = is_seen[reasons].copy()
    is_tested[place] = False
    adjusted = _holm(p_values[reasons] / _FOR_REASONS, is_tested)
    rises = np.where(rose[guesses], p_values[guesses] / 2, 1)
    least = _holm(rises / _FOR_GUESSES, is_seen[guesses]).min() if rose[place] else 1
    adjusted[place] = min(least, p_values[place] / _FOR_UNACCEPTED)
    return adjusted, traffic.guesses[rises.argmin()] if least < RISK else None


def _holm(p_values: Floats, is_tested: Bools) -> Floats:
    order = np.flatnonzero(is_tested)[np.argsort(p_values[is_tested], kind="stable")]
    adjusted = np.ones(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)
