"""Alerts beside weekends, unfinished periods, missing calls and shares that vary."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from harness import read_rows, refusal, run, table

from callclass.evaluation.traffic import Traffic
from callclass.evaluation.trends import Trends
from callclass.records.dates import hour_of

DAILY, WEEKLY, MONTHLY = (("--by", "time", "--period", unit) for unit in ("day", "week", "month"))
MONDAY = date(2026, 3, 2)


def day(number, hours=(9, 12, 15, 18), **counts):
    """That many calls in each of the hours. By default, weekends have another mix."""
    counts = counts or ({"bill": 4, "outage": 16} if number % 7 >= 5 else {"bill": 45, "outage": 5})
    return [
        (f"{MONDAY + timedelta(number)}T{hour:02}:30:00", reason, "hello")
        for hour in hours
        for reason, count in counts.items()
        for _ in range(count)
    ]


def days(numbers):
    return [call for number in numbers for call in day(number)]


def tsv(calls):
    return table("time predicted text", calls)


def marked(rows, column):
    return sorted({row["period"] for row in rows if row[column]})


@pytest.mark.parametrize(
    "layout", ['{{"time": {}, "predicted": "bill"}}', "time\tpredicted\n{}\tbill"]
)
def test_a_call_with_several_dates_counts_on_the_first(layout):
    call = layout.format('["2026-03-02 23:59", "2026-03-03 00:05"]')
    assert set(run("trends", *DAILY, stdin=f"{call}\n").column("period")) == {"2026-03-02"}


def test_a_placeholder_date_is_a_bad_row():
    calls = tsv([*day(0), ("1970-01-01", "bill", "hello")])
    assert ":202: '1970-01-01' stands for no date" in refusal("trends", *WEEKLY, stdin=calls)
    assert len(run("trends", *WEEKLY, "--bad-rows", "bad", stdin=calls).rows) == 2


def test_a_day_is_compared_with_its_weekday():
    calls = tsv(days(range(26)) + day(26, bill=18, outage=2))  # usual on any day but this
    done = run("trends", *DAILY, "--fail-on-alert", stdin=calls, status=3)
    assert marked(done.rows, "alert") == ["2026-03-28"] and not marked(done.rows, "unfinished")
    assert "bill is up: 72 calls, 90.0% against a usual 20.0%" in done.err
    assert "Against the 3 Saturdays before" in run("report", *DAILY, stdin=calls).out


def test_days_with_no_weekly_pattern_go_by_the_latest():
    calls = tsv([call for number in range(24) for call in day(number, bill=9, outage=1)])
    assert "Against the 12 working days before" in run("report", *DAILY, stdin=calls).out


@pytest.mark.parametrize(
    ("period", "calls", "unfinished"),
    [
        (WEEKLY, days(range(5, 29)), ["2026-03-02", "2026-03-30"]),
        (WEEKLY, days(range(26)), ["2026-03-23"]),
        (WEEKLY, days(number for number in range(26) if number % 7 < 5), []),
        (MONTHLY, days(range(-29, 32)), ["2026-04"]),
        (MONTHLY, days(number for number in range(-28, 89) if number % 7 < 5), []),
        (
            DAILY,
            day(0, [18]) + days(range(1, 9)) + day(9, [9], outage=30),
            ["2026-03-02", "2026-03-11"],
        ),
        (DAILY, days(number for number in range(19) if number % 7 < 5), []),
    ],
    ids=["both", "Friday", "closed weekends", "month", "month ends on Sunday", "hours", "closed"],
)
def test_unfinished_periods_are_marked_and_raise_no_alert(period, calls, unfinished):
    rows = run("trends", *period, "--fail-on-alert", stdin=tsv(calls[::-1])).rows
    assert marked(rows, "unfinished") == unfinished and not marked(rows, "alert")


def test_an_unfinished_week_does_not_hide_the_one_before():
    calls = tsv(days(range(28)) + day(24, bill=0, outage=500) + day(28, [9]))
    done = run("trends", *WEEKLY, "--fail-on-alert", "-o", "weeks.tsv", stdin=calls, status=3)
    assert "outage is up" in done.err and "alerts in 2026-03-23" in done.err
    page = run("report", *WEEKLY, stdin=calls).out
    assert "3,160 calls in the week of 2026-03-23" in page and "2026-03-30 are left out" in page
    assert "grey band is an unfinished period" in run("plot", "--to", "svg", "weeks.tsv").out


def test_a_day_with_no_calls_is_an_alert():
    calls = tsv(days(range(9)) + day(10, [9]))
    done = run("trends", *DAILY, "--fail-on-alert", "-o", "days.tsv", stdin=calls, status=3)
    assert "no calls, against a usual 200" in done.err
    [alert] = [row for row in read_rows(Path("days.tsv")) if row["alert"]]
    assert list(alert.values())[:4] == ["2026-03-11", "(all calls)", "0", ""]
    page = run("report", *DAILY, stdin=calls).out
    assert "This day has no calls" in page and "nan" not in page
    chart = run("plot", "--to", "svg", "days.tsv").out
    assert "orange band has too few calls" in chart and "(all calls)" not in chart


def test_an_empty_file_is_an_alert():
    for name, calls in ("a.tsv", day(0)), ("b.tsv", day(1)), ("c.tsv", []):
        Path(name).write_text(tsv(calls))
    done = run("trends", "a.tsv", "b.tsv", "c.tsv", "--fail-on-alert", status=3)
    assert "1 alert in c.tsv" in done.err


def test_lost_days_are_an_alert():
    calls = tsv(days([*range(29), 33, 34]))
    done = run("trends", *WEEKLY, "--fail-on-alert", stdin=calls, status=3)
    assert "only 360 calls, against a usual 1,160; files may be missing" in done.err
    assert "This week has only 360 calls" in run("report", *WEEKLY, stdin=calls).out


def test_calls_that_stopped_are_an_alert_as_of_a_later_day():
    calls, alarm = tsv(days(range(29))), ("trends", *WEEKLY, "--fail-on-alert", "--as-of")
    assert marked(run(*alarm, "2026-03-31", stdin=calls).rows, "unfinished") == ["2026-03-30"]
    for as_of in "2026-04-06", "2026-04-08":
        assert "only 200 calls" in run(*alarm, as_of, stdin=calls, status=3).err
    assert "such as 2026-03-09" in refusal(*alarm, "Monday", stdin=calls, status=2)


def test_today_is_unfinished_even_where_dates_have_no_time():
    calls = tsv([(time[:10], *rest) for time, *rest in days(range(9)) + day(9, [9])])
    rows = run("trends", *DAILY, "--fail-on-alert", "--as-of", "2026-03-11", stdin=calls).rows
    assert marked(rows, "unfinished") == ["2026-03-11"]


def test_the_limit_on_periods_counts_the_empty_ones():
    calls = tsv([("1971-01-01", "bill", "hello"), *day(0)])
    for command in "trends", "report":
        message = refusal(command, *DAILY, stdin=calls)
        assert "from 1971-01-01 to 2026-03-02, which is over 5,000 days" in message


def test_the_hour_as_exports_write_it():
    evening = "2026-03-02T21:30:00-08:00", "2026/03/02 21:30", "3/2/26 9:30 PM", "20260302T213000Z"
    evening += "02/Mar/2026:21:30:00 +0000", "Mon Mar  2 21:30:00 CET 2026", "1772487000000"
    evening += "20260302213000", "2026-03-02 09:30:00 PM", " 2026-03-02 21:30"
    assert [hour_of(cell) for cell in evening] == [21] * len(evening)
    assert [hour_of(cell) for cell in ("2026-03-02", "20260302", "2/3/26 12:05 am")] == [0] * 3


def simulated(rng, odds, calls, first_weekday=None):
    """The alerts. `odds` multiply shares that follow Zipf's law."""
    odds = odds / np.arange(1, odds.shape[1] + 1)
    counts = rng.multinomial(calls, odds / odds.sum(axis=1, keepdims=True))
    traffic = Traffic(
        [], [], counts, counts.sum(axis=1), [], counts[:, :0], frozenset(), first_weekday
    )
    return Trends.of(traffic).alerts


@pytest.mark.parametrize("deviations", [(0.15, 0.15), (0.02, 0.3)])
@pytest.mark.parametrize(("before", "trials"), [(1, 200), (4, 200), (12, 100)])
def test_shares_that_vary_raise_few_alerts(deviations, before, trials):
    rng, deviations = np.random.default_rng(1), np.geomspace(*deviations, 77)
    odds = (rng.lognormal(0, rng.permutation(deviations), (before + 1, 77)) for _ in range(trials))
    assert np.mean([simulated(rng, trial, 10**6)[-1].any() for trial in odds]) <= 0.07


@pytest.mark.parametrize("reasons", [5, 15])
def test_few_reasons_with_one_period_before_raise_few_alerts(reasons):
    rng, deviations = np.random.default_rng(1), np.geomspace(0.02, 0.3, reasons)
    odds = (rng.lognormal(0, rng.permutation(deviations), (2, reasons)) for _ in range(300))
    assert np.mean([simulated(rng, trial, 10**6)[-1].any() for trial in odds]) <= 0.05


def test_a_tripled_reason_is_found_after_four_periods():
    rng, found = np.random.default_rng(1), []
    for _ in range(300):
        odds = rng.lognormal(0, rng.permutation(np.geomspace(0.02, 0.3, 77)), (5, 77))
        odds[-1, 38] *= 3
        found.append(simulated(rng, odds, 10**6)[-1, 38] > 0)
    assert np.mean(found) >= 0.85


def test_a_weekend_mix_raises_few_alerts():
    rng, alerted = np.random.default_rng(1), []
    for first_weekday in range(7):
        odds = rng.lognormal(0, 0.1, (56, 77))
        odds[(first_weekday + np.arange(56)) % 7 >= 5] *= 4 ** rng.uniform(-1, 1, 77)
        alerted.append(simulated(rng, odds, 100_000, first_weekday).any(axis=1))
    assert np.mean(alerted) <= 0.07
