"""Times as transcripts write them, in seconds."""

import re
from calendar import timegm
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any

from callclass.records.dates import nearest_days
from callclass.transcripts.call import DamagedError, Turn

_NO_TIME = ("", "nan", "na", "n/a", "#n/a", "null", "none", "\\n")
_CLOCK = re.compile(r"(?i)(?:(\d+):)?(\d+):(\d\d?(?:[.,]\d+)?)(?:\s?([ap])\.?m\.?)?")
_DATED = re.compile(
    r"(?i)(.+?)(?:,? at |,? +)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?"
    r"(?:\s?([ap])\.?m\.?)?(?: UTC| GMT)?"
)
# 1,500 could mean two things.
_NUMBER = re.compile(r"-?(?:\d+(?:\.\d*|,(?!\d{3}$)\d+)?|\.\d+)(?:[eE][-+]?\d\d?)?")
_EPOCH = 1e8  # no call lasts this many seconds, so a larger time is a date
_DAY_MINUTES, _DAY_SECONDS = 1440, 86_400
_SPREADSHEET_DAYS = 36_526, 73_051  # how a spreadsheet numbers the years 2000 to 2099


class _ClockTime(float):
    """Written with colons, so it may be a time of day."""

    midnight: int  # the value of 24:00, or of 24:00:00
    date: str = ""  # as written beside it


def seconds(value: Any, per_second: int = 1) -> float | None:
    """From a count of units, from `1.5s`, from a clock's `01:02.5`, or from a date and time."""
    if value is None:
        return None
    if len(text := str(value).strip()) < 40:
        if _NUMBER.fullmatch(number := text.removesuffix("s")):
            return float(number.replace(",", ".")) / per_second
        if clock := _CLOCK.fullmatch(text):
            return _clock_time(*clock.groups(""))
        if text.lower() in _NO_TIME:
            return None
        with suppress(ValueError):
            date = datetime.fromisoformat(text)
            return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
        if (dated := _DATED.fullmatch(text)) and _is_date(dated[1]):
            time = _clock_time(dated[2], dated[3], dated[4] or "0", dated[5] or "")
            time.date = dated[1]
            return time
    raise DamagedError(f"{text[:40]!r} is not a time; write seconds, as 62.5 or 01:02.5")


@lru_cache(256)
def _is_date(cell: str) -> bool:
    return bool(nearest_days([cell]))


def _clock_time(hours: str, minutes: str, rest: str, half_of_day: str) -> _ClockTime:
    hour, minute, second = float(hours or 0), float(minutes), float(rest.replace(",", "."))
    if half_of_day:
        hour, minute, second = (hour, minute, second) if hours else (minute, second, 0)
        hour = hour % 12 + (12 if half_of_day in "pP" else 0)
    time = _ClockTime(hour * 3600 + minute * 60 + second)
    time.midnight = _DAY_SECONDS if hours or half_of_day else _DAY_MINUTES
    return time


def _seconds_in_date_unit(first: float, last: float) -> float:
    """0 unless the times are dates: days in a spreadsheet, or (milli)seconds since 1970."""
    if first >= _EPOCH:
        return 0.001 if first > 1000 * _EPOCH else 1
    is_days = _SPREADSHEET_DAYS[0] < first < last < min(first + 1, _SPREADSHEET_DAYS[1])
    return _DAY_SECONDS if is_days and not isinstance(first, _ClockTime) else 0


def _with_dates_read(turns: list[Turn]) -> list[Turn]:
    """Times beside a date such as 02/03/2026 become seconds since 1970."""
    written = [getattr(turn.start, "date", "") for turn in turns]
    if not (cells := sorted(set(written) - {""})):
        return turns
    if not (days := nearest_days(cells)):
        raise DamagedError("no one order of day and month fits its dates; mend them")
    midnights = {cell: timegm(day.timetuple()) for cell, day in zip(cells, days, strict=True)}
    return [
        turn._replace(start=midnights[cell] + (turn.start or 0)) if cell else turn
        for turn, cell in zip(turns, written, strict=True)
    ]


def on_one_timeline(turns: list[Turn]) -> list[Turn]:
    """Dates count from the first turn, and times of day run on past midnight."""
    turns = _with_dates_read(turns)
    starts = [turn.start for turn in turns if turn.start is not None]
    if not starts:
        return turns
    first = min(starts)
    if unit := _seconds_in_date_unit(first, max(starts)):
        return [t if t.start is None else t._replace(start=(t.start - first) * unit) for t in turns]
    midnight = getattr(max(starts), "midnight", 0)
    if not midnight / 2 < max(starts) < midnight:
        return turns
    morning, evening = max(pairwise([first, *sorted(starts)]), key=lambda pair: pair[1] - pair[0])
    # 23:59 may also be minutes and seconds, so there the order of the file must agree.
    is_time_of_day = midnight == _DAY_SECONDS or starts[-1] <= morning < starts[0]
    if evening - morning <= midnight / 2 or not is_time_of_day:
        return turns
    return [
        t._replace(start=t.start + midnight) if t.start is not None and t.start <= morning else t
        for t in turns
    ]
