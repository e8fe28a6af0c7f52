"""The options that cut predictions into periods."""

import functools
from datetime import date, datetime
from typing import Any

import click

from callclass.cli.options import Command, stacked
from callclass.core.errors import UsageError
from callclass.records.periods import Periods
from callclass.records.source import Source

_options = stacked(
    click.option(
        "--by", metavar="COLUMN", help="Take periods from this column, not from the files."
    ),
    click.option(
        "--period",
        type=click.Choice(["day", "week", "month"]),
        help="Group the dates in --by into periods this long.",
    ),
    click.option(
        "--date-format", metavar="FORMAT", help="How the dates are written, such as '%d/%m/%Y'."
    ),
    click.option(
        "--as-of",
        metavar="DATE",
        help="Expect calls on the days before this one: 'today', or such as 2026-03-09.",
    ),
)


def _day(as_of: str | None) -> date | None:
    if as_of == "today":
        return datetime.now().astimezone().date()
    try:
        return None if as_of is None else date.fromisoformat(as_of)
    except ValueError:
        raise UsageError("`as_of` must be 'today', or a date such as 2026-03-09") from None


def in_periods(command: Command) -> Command:
    """As `periods`. Put it below `reads`."""

    @functools.wraps(command)
    def call(
        source: Source,
        by: str | None,
        period: str | None,
        date_format: str | None,
        as_of: str | None,
        **given: Any,
    ) -> None:
        periods = Periods(source.paths, by, period, date_format, _day(as_of))
        command(source=source, periods=periods, **given)

    return _options(call)
