"""A column of dates, as exports write them. The whole column settles the order of day and month."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import TypeAlias

from callclass.core.errors import CallclassError, UsageError

# The day that a cell stands for in each of `_ORDERS`, or None where it cannot be read so.
_Readings: TypeAlias = tuple[date | None, ...]

_ORDERS = (("d", "m", "Y"), ("m", "d", "Y"), ("Y", "m", "d"))
_THREE_NUMBERS = re.compile(r"([A-Za-z]*)([, ]*)\d\d?([-/. ] ?)\d\d?([-/. ] ?)(\d\d|\d{4})(\.?)")
# Without its time and zone, a date recurs, and so is parsed only once.
_CLOCK = re.compile(
    r"(?:,? at |,? +|[T_]|(?<=\d{4}):)(?:\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?|(?<=T)\d{4,6})"
    r"(?:\s?[AaPp]\.?[Mm]\.?)?(?: ?[A-Z]{1,5}\b)?(?: ?[+-]\d\d?(?::?\d\d)?)?(?: [A-Z]{3,5}\b)?"
    r"(?: \(.*\)|\[.*\])?"
)
_CLOCK_FORMAT = re.compile(
    r"(?:,? at |,? +|[T_:])(?:%[HI]:%M(?::%S(?:[.,]%f)?)?|%T)( ?(%[pzZ]|Z))*"
)
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3}|\d{6}|\d{9}|\.\d+)?")
# A part that differs between two readings came from the default, and not from the cell.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)
# What databases and spreadsheets write for a missing date.
_PLACEHOLDERS = {"0001-01-01", "1753-01-01", "1899-12-30", "1900-01-01", "1970-01-01"}
_DAY_SECONDS, _HOUR_SECONDS = 86_400, 3600
_HOURS = {f"{gap}{hour:02}": hour for gap in "T " for hour in range(24)}
_HOUR = re.compile(
    r"(?:(?<=[ T_])|(?<=\d{4}:))(\d\d?):\d\d[\d:.,]*\s?(?:([AaPp])\.?[Mm])?|\d{8}T?(\d\d)\d\d"
)


class Dates:
    """Numbers each cell's day as it streams by. The day is the one written, whatever its zone."""

    def __init__(self, date_format: str | None, *, needs_day: bool) -> None:
        self._format = _CLOCK_FORMAT.sub("", date_format or "").replace("%F", "%Y-%m-%d").strip()
        if date_format is not None:
            _check_format(self._format, needs_day)
        self._needs_day = needs_day
        self._numbers: dict[_Readings, int] = {}
        self._examples: list[str] = []
        self._number_of = lru_cache(1 << 14)(self._numbered)

    def number(self, cell: str) -> int:
        """Raises ValueError if it is no date."""
        cell = cell.strip()
        if cell[4:11:3] in ("--T", "-- ") and not self._format:  # ISO 8601, with no search
            return self._number_of(cell[:10])
        if not self._format and (time := _UNIX_TIME.fullmatch(cell)):
            return self._number_of(_day_of(int(time[1]) // _DAY_SECONDS))
        return self._number_of(_CLOCK.sub("", cell))

    def days(self, origin: str) -> list[date]:
        """For each number, once every cell has been seen."""
        by_order = list(zip(*self._numbers, strict=True))
        fitting = {days for days in by_order if None not in days}
        if len(fitting) == 1 or not by_order:
            return list(next(iter(fitting), ()))
        if fitting:
            choices = enumerate(zip(*fitting, strict=True))
            place, days = next((place, dates) for place, dates in choices if len(set(dates)) > 1)
            cell = self._examples[place]
            formats = [
                repr(pattern)
                for pattern, day in zip(_formats_of(cell), by_order, strict=True)
                if day in fitting
            ]
            raise CallclassError(
                f"{origin}: the date {cell!r} could be {' or '.join(map(str, sorted(set(days))))};"
                f" give `date_format` {' or '.join(formats)}"
            )
        first, second = (self._examples[days.index(None)] for days in by_order[:2])
        raise CallclassError(
            f"{origin}: no one order of day and month fits both {first!r} and {second!r}; mend"
            " them, or give `date_format` and `bad_rows`"
        )

    def _numbered(self, cell: str) -> int:
        readings = self.readings(cell)
        if not any(readings):
            advice = "give `date_format`, such as '%d/%m/%Y'"
            if re.fullmatch(r"\d{5}(?:[.,]\d+)?", cell):
                advice = "if it is a spreadsheet's number, format the column as dates"
            raise ValueError(
                f"{cell[:60]!r} is not a date like {self._format!r}; check `date_format`"
                if self._format
                else f"{cell[:60]!r} is not a whole date; mend it, or {advice}"
            )
        if not _PLACEHOLDERS.isdisjoint(map(str, readings)):
            raise ValueError(f"{cell[:60]!r} stands for no date; fill it in, or give `bad_rows`")
        if readings not in self._numbers:
            self._numbers[readings] = len(self._numbers)
            self._examples.append(cell)
        return self._numbers[readings]

    def readings(self, cell: str) -> _Readings:
        if self._format:
            return (_formatted(cell, self._format),) * len(_ORDERS)
        if formats := _formats_of(cell):
            return tuple(_formatted(cell, pattern) for pattern in formats)
        return (self._unambiguous(cell),) * len(_ORDERS)

    def _unambiguous(self, cell: str) -> date | None:
        """With the year first or the month in letters. The parser would guess at anything else."""
        from dateutil.parser import parse

        if re.match(r"(?:19|20)\d\d(?:\D|\d{4})", cell) or not re.search(
            r"\d\W+\d+\W+\d|\d{5}", cell
        ):
            with suppress(ValueError, OverflowError):
                one, other = (
                    parse(cell, default=default, ignoretz=True).date() for default in _DEFAULTS
                )
                if one == (other if self._needs_day else other.replace(day=one.day)):
                    return one
        return None


def nearest_days(cells: Sequence[str]) -> list[date]:
    """One call's dates, in the order of day and month that puts them closest, if any fits."""
    by_order = zip(*map(Dates(None, needs_day=True).readings, cells), strict=True)
    fitting = [list(days) for days in by_order if None not in days]
    return min(fitting, key=lambda days: max(days) - min(days), default=[])


def hour_of(cell: str) -> int:
    """The hour that is written beside a date, or 0 if there is none."""
    hour = _HOURS.get(cell[10:13])
    if hour is not None and cell[4] == "-" and cell[-1] not in "Mm.":  # ISO 8601, with no search
        return hour
    if time := _UNIX_TIME.fullmatch(cell.strip()):
        return int(time[1]) % _DAY_SECONDS // _HOUR_SECONDS
    if not (found := _HOUR.search(cell)):
        return 0
    hour = int(found[1] or found[3])
    return hour % 12 + 12 * (found[2] in "Pp") if found[2] else min(hour, 23)


def _formats_of(cell: str) -> list[str]:
    """For each of `_ORDERS`, if the cell is three numbers that leave the order open."""
    if not (found := _THREE_NUMBERS.fullmatch(cell)):
        return []
    weekday, gap, first, second, year, stop = found.groups("")
    start = ("" if not weekday else "%a" if len(weekday) == 3 else "%A") + gap
    formats = (f"{start}%{a}{first}%{b}{second}%{c}{stop}" for a, b, c in _ORDERS)
    return [pattern if len(year) == 4 else pattern.replace("Y", "y") for pattern in formats]


def _formatted(cell: str, pattern: str) -> date | None:
    with suppress(ValueError, re.error):
        return datetime.strptime(cell, pattern).date()
    return None


@lru_cache(1 << 12)
def _day_of(days_since_1970: int) -> str:
    return datetime.fromtimestamp(days_since_1970 * _DAY_SECONDS, UTC).date().isoformat()


def _check_format(pattern: str, needs_day: bool) -> None:
    day = datetime(2026, 11, 23 if needs_day else 1, tzinfo=UTC)
    if _formatted(day.strftime(pattern), pattern) != day.date():
        raise UsageError("`date_format` must give the year, month and day, as '%d/%m/%Y' does")
