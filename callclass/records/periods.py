"""Which period each row belongs to: its file, a column's value, or a date's day, week or month."""

from calendar import monthrange
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from datetime import date, timedelta
from statistics import median
from typing import Any

from callclass.core.errors import CallclassError, UsageError
from callclass.core.files import input_name
from callclass.core.frozen import frozen
from callclass.records.batch import Batch
from callclass.records.dates import Dates, hour_of
from callclass.records.fields import Field
from callclass.records.json_text import scalar_text
from callclass.records.label_cells import labels_in
from callclass.records.period_names import in_order, short_names
from callclass.records.usual_fields import NO_LABEL

MAX_PERIODS = 5000
_DAY_HOURS, _WEEK, _WEEKS_COMPARED = 24, 7, 4
# Fewer calls may be missing by chance, and a smaller part of a period changes nothing.
_LEAST_CALLS, _LEAST_SHARE = 5, 0.02


@frozen
class Placed:
    periods: list[str]  # in order, with those that have no rows
    places: dict[Hashable, int]  # of each key, among those
    unit: str = "period"  # or day, week or month
    unfinished: frozenset[int] = frozenset()  # places: the first, the last, both or neither
    first_weekday: int | None = None  # if the periods are days; Monday is 0

    @property
    def latest(self) -> int:
        return latest_finished(len(self.periods), self.unfinished)

    def phrase(self, place: int) -> str:
        """For a sentence."""
        start = {"week": "the week of ", "period": "the period "}.get(self.unit, "")
        return start + self.periods[place]


def latest_finished(periods: int, unfinished: Collection[int]) -> int:
    """The place of the period that an alarm or a page is about. The last, if none is finished."""
    return next(
        (place for place in reversed(range(periods)) if place not in unfinished), periods - 1
    )


class Periods:
    """Rows get keys as they are read. Only all the keys together say which period each is."""

    def __init__(
        self,
        paths: Sequence[str],
        column: str | None,
        length: str | None,
        date_format: str | None,
        as_of: date | None,
    ) -> None:
        """Calls are expected on the days before `as_of`, so the periods run at least to there."""
        if length and not column:
            raise UsageError("`period` needs `by`, which names the column of dates")
        if date_format is not None and not length:
            raise UsageError("`date_format` goes with `period`")
        if as_of and not length:
            raise UsageError("`as_of` goes with `period`")
        self._expected_until = as_of.toordinal() - 1 if as_of else 0
        self._files, self._column, self._length = list(map(input_name, paths)), column, length
        self._dates = Dates(date_format, needs_day=length != "month") if length else None
        self._names: dict[str, str] = {}
        # Only a day needs its hours to tell whether it is finished, and they take time to read.
        self._hours = _DAY_HOURS if length == "day" else 1
        self._calls_at: Counter[int] = Counter()  # by a date's number x `_hours` + the hour
        if not column and len(set(paths)) > MAX_PERIODS:
            raise UsageError(f"each file is a period, and {MAX_PERIODS:,} is the limit; give `by`")

    def fields(self) -> list[Field]:
        if not self._column:
            return []
        return [Field("period", chosen=(self._column,), advice="check --by", parse=self._key)]

    def keys(self, batch: Batch) -> list[Hashable]:
        """Ask once for each batch."""
        keys = batch.fields.get("period") or [batch.source] * len(batch)
        if self._dates:
            self._calls_at.update(keys)
        return keys if self._hours == 1 else [key // _DAY_HOURS for key in keys]

    def placed(self, keys: Sequence[Any], origin: str) -> Placed:
        """From all the keys, in order of appearance."""
        if self._dates:
            return self._on_calendar(self._dates.days(origin), keys, origin)
        ordered = in_order(keys) if self._column else list(dict.fromkeys([*self._files, *keys]))
        places: dict[Hashable, int] = {key: place for place, key in enumerate(ordered)}
        return Placed(ordered if self._column else short_names(ordered), places)

    def _on_calendar(self, days: list[date], keys: Sequence[int], origin: str) -> Placed:
        first, last = min(days[key] for key in keys), max(days[key] for key in keys)
        until = date.fromordinal(max(last.toordinal(), self._expected_until))
        starts = [self._bounds(first)[0]]
        while (end := self._bounds(starts[-1])[1]) < until.toordinal():
            starts.append(date.fromordinal(end + 1))
            if len(starts) > MAX_PERIODS:
                raise CallclassError(
                    f"{origin}: the dates run from {first} to {until}, which is over"
                    f" {MAX_PERIODS:,} {self._length}s; mend any wrong date, or give fewer"
                )
        place_of = {start: place for place, start in enumerate(starts)}
        places: dict[Hashable, int] = {key: place_of[self._bounds(days[key])[0]] for key in keys}
        by_hour = [[0] * self._hours for _ in range((last - first).days + 1)]
        calls = [0] * len(starts)
        for moment, count in self._calls_at.items():
            key, hour = divmod(moment, self._hours)
            by_hour[(days[key] - first).days][hour] += count
            calls[places[key]] += count
        unfinished = set()
        if _stops_early([day[::-1] for day in by_hour[::-1]], (first - starts[0]).days, calls[0]):
            unfinished.add(0)
        is_under_way = 0 < self._expected_until < last.toordinal()  # with calls on `as_of` itself
        if end > self._expected_until and (
            is_under_way
            or not calls[-1]
            or _stops_early(by_hour, end - last.toordinal(), calls[-1])
        ):
            unfinished.add(len(starts) - 1)
        return Placed(
            [start.isoformat()[: 7 if self._length == "month" else None] for start in starts],
            places,
            self._length or "period",
            frozenset(unfinished),
            first.weekday() if self._length == "day" else None,
        )

    def _bounds(self, day: date) -> tuple[date, int]:
        """Its period's first day, and the ordinal of the last, which may be past the year 9999."""
        if self._length == "month":
            start, days = day.replace(day=1), monthrange(day.year, day.month)[1]
        elif self._length == "week":
            start, days = day - timedelta(day.weekday()), 7
        else:
            start, days = day, 1
        return start, start.toordinal() + days - 1

    def _key(self, value: object) -> Hashable:
        cell = value if isinstance(value, str) else scalar_text(value)
        if cell is None or cell.startswith('["'):
            cell = self._first_date(value)
        if not cell or cell.isspace() or cell in NO_LABEL:
            raise ValueError(f"no period in {self._column!r}; fill it in, or give `bad_rows`")
        if self._dates:
            number = self._dates.number(cell)
            return number if self._hours == 1 else number * _DAY_HOURS + hour_of(cell)
        name = self._names.setdefault(cell.strip().casefold(), cell.strip())
        if len(self._names) > MAX_PERIODS:
            raise CallclassError(
                f"`by` {self._column}: over {MAX_PERIODS:,} values; if they are times, give"
                " `period` day, week or month"
            )
        return name

    def _first_date(self, value: object) -> str | None:
        """`convert` makes a list of a call's dates, if its rows have several."""
        values = labels_in(value, None) if isinstance(value, str) else value
        if not (self._dates and isinstance(values, list)):
            raise ValueError(f"{self._column!r} holds several values; keep one, or give `bad_rows`")
        return scalar_text(next(iter(values), None))


def _stops_early(days: Sequence[Sequence[int]], days_left: int, calls: int) -> bool:
    """Whether the last period, with `calls` so far and `days_left`, lacks calls that others have.

    The calendar cannot say: a week that stops on Friday is whole where the lines close at weekends.
    `days` has the calls in each hour of each day. To ask about the first period, reverse time.
    """
    last = len(days) - 1
    last_hour = max(hour for hour, count in enumerate(days[last]) if count)

    def usual_calls(day: int, first_hour: int) -> float:
        alike = range(day % _WEEK, last, _WEEK)[-_WEEKS_COMPARED:] or range(last)
        return median([sum(days[other][first_hour:]) for other in alike] or [0])

    missing = usual_calls(last, last_hour + 1)
    missing += sum(usual_calls(last + ahead, 0) for ahead in range(1, days_left + 1))
    return missing >= max(_LEAST_CALLS, _LEAST_SHARE * (calls + missing))
