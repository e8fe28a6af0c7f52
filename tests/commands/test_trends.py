"""trends, and the plot and page made from periods."""

import html
import json
import os
import re
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, SECONDS_A_COMMAND, read_rows, refusal, run, shell, table

from callclass.evaluation.traffic import Traffic
from callclass.evaluation.trends import Trends

WEEKLY = "--by", "time", "--period", "week"
HOSTILE = "<img src=x onerror=alert(1)>" + "long" * 30


def calls(**counts):
    """Those whose name starts with `maybe_` are not accepted."""
    return [
        (name.removeprefix("maybe_"), "confirm" if name.startswith("maybe_") else "accept")
        for name, count in counts.items()
        for _ in range(count)
    ]


def two_files(before, now):
    for name, rows in ("before.tsv", before), ("now.tsv", now):
        Path(name).write_text(table("predicted decision", rows))
    return "before.tsv", "now.tsv"


def alerts_of(counts):
    counts = np.array(counts)
    return Trends.of(Traffic([], [], counts, counts.sum(axis=1), [], counts[:, :0])).alerts


def days(*cells, options=()):
    dated = table("time predicted", [(cell, "a") for cell in cells])
    rows = run("trends", "--by", "time", "--period", "day", *options, stdin=dated).rows
    return [row["period"] for row in rows if row["calls"] != "0"]


def test_the_alarm_keeps_its_table():
    files = two_files(calls(a=500, b=488, maybe_a=12), calls(a=460, b=447, maybe_a=93))
    done = run("trends", *files, "--fail-on-alert", "-o", "out.tsv", status=3)
    assert "(not accepted) is up: 93 calls, 9.3% against a usual 1.2%" in done.err
    rows = read_rows(Path("out.tsv"))
    assert list(rows[0].values()) == ["before.tsv", "a", "500", "0.5000", "", "", "", ""]
    assert [row["alert"] for row in rows[3:]] == ["", "", "up"]
    assert "(not accepted)" in run("plot", "--to", "svg", "out.tsv").out


def test_only_the_last_period_fails_the_command():
    files = two_files(calls(a=100, b=100), calls(a=20, b=180))
    Path("later.tsv").write_text(table("predicted decision", calls(a=60, b=140)))
    done = run("trends", *files, "later.tsv", "--fail-on-alert")
    assert done.column("alert")[2:] == ["up", "down", "", ""] and not done.err


def test_doubted_calls_that_gather_at_one_guess():
    files = two_files(calls(a=1700, maybe_a=298, maybe_b=2), calls(a=1675, maybe_a=295, maybe_b=30))
    assert "resemble b" in run("trends", *files, "--fail-on-alert", status=3).err


def test_lists_and_a_label_map():
    Path("map.tsv").write_text(table("from to", [("b", "a")]))
    rows = table("predicted", [('["a", "b"]',), ('["B", "c"]',), ("[]",), ("A",)])
    found = run("trends", "--label-map", "map.tsv", stdin=rows).rows
    shares = {row["reason"]: float(row["share"]) for row in found}
    assert shares == {"a": 0.75, "c": 0.25, "(no reason)": 0.25}


def test_chance_and_trifles_raise_few_alerts():
    rng = np.random.default_rng(0)
    pairs = rng.multinomial(2000, [1 / 77] * 77, (200, 2))
    assert sum(alerts_of(pair).any() for pair in pairs) <= 10
    assert not alerts_of([[500_000, 300_000, 200_000], [490_000, 300_000, 210_000]]).any()


def test_a_reason_is_judged_by_its_overdispersion_and_a_spike_hides_no_other():
    varying = [50, 90, 40, 70, 100, 45, 80, 60, 110]
    spiking = [10, 10, 10, 30, 10, 10, 10, 10, 30]
    counts = [[1000 * n for n in (2000, 900, *pair)] for pair in zip(varying, spiking, strict=True)]
    assert alerts_of(counts)[-1].tolist() == [0, 0, 0, 1]


def test_a_lasting_change_becomes_the_usual():
    rises = alerts_of([[1900, 100]] * 40 + [[1700, 300]] * 10)[:, 1]
    assert rises[40] == 1 and not rises[46:].any()
    after_a_spike = alerts_of([[19_000, 1000]] * 8 + [[9000, 11_000], [19_000, 1000]])
    assert after_a_spike[-2:, 1].tolist() == [1, 0]


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-03-02", "2026-03-02T23:30:00.123-08:00", "2026-03-02 09:30:00 UTC", "2026/3/2"),
        *("20260302", "20260302T093000Z", "20260302093000", "1772443800", "1772443800000"),
        *(
            "2 March 2026",
            "Mon, Mar 2nd, 2026 at 9:30 PM",
            "02-Mar-26",
            "02/Mar/2026:09:30:00 +0000",
        ),
        *("Mon Mar  2 09:30:00 CET 2026", "Mon, 02 Mar 2026 09:30:00 GMT"),
    ],
)
def test_dates_as_exports_write_them(cell):
    assert days(cell) == ["2026-03-02"]


def test_the_column_or_an_option_settles_the_order():
    assert days("02/03/2026 9:30", "13/03/2026") == ["2026-03-02", "2026-03-13"]
    assert days("2/3/26 9:30 AM", "3/13/26") == ["2026-02-03", "2026-03-13"]
    for pattern in "%d.%m.%Y", "%d.%m.%Y %H:%M":
        assert days("02.03.2026 09:30", options=("--date-format", pattern)) == ["2026-03-02"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["02/03/2026"], "give --date-format '%d/%m/%Y' or '%m/%d/%Y'"),
        (["13/03/2026", "03/13/2026"], "no one order"),
        (["2026-03-02", "46083"], "stdin:3: '46083' is not a whole date"),
        (["March 2"], "not a whole date"),
        (["2026-02-30"], "not a whole date"),
        ([""], "no period"),
    ],
)
def test_no_date_is_guessed(cells, message):
    rows = table("time predicted", [(cell, "a") for cell in cells])
    assert message in refusal("trends", *WEEKLY, stdin=rows)


def test_periods_are_put_in_order():
    rows = table("time n predicted", [("2027-01-04", "W10", "a"), ("2027-01-03", "W9", "a")])
    assert run("trends", *WEEKLY, stdin=rows).column("period") == ["2026-12-28", "2027-01-04"]
    assert run("trends", "--by", "n", stdin=rows).column("period") == ["W9", "W10"]
    assert "needs --by" in refusal("trends", "--period", "day", stdin=rows, status=2)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("W52 W1", "W52 W1"),
        ("W02 W01 W52 W51", "W51 W52 W01 W02"),
        ("11 12 1 2 3 4 5 6 7", "11 12 1 2 3 4 5 6 7"),
        ("W1 W52", "W1 W52"),
        ("W14 W12 W13", "W12 W13 W14"),
        ("W13 W12", "W12 W13"),
    ],
)
def test_numbered_periods_may_cross_a_new_year(given, expected):
    rows = table("week predicted", [(week, "a") for week in given.split()])
    assert run("trends", "--by", "week", stdin=rows).column("period") == expected.split()


def weeks(reasons):
    """In the last, one reason surges and a new one comes."""
    names = [HOSTILE, *(f"reason_{number}" for number in range(1, reasons))]
    usual = [(f"about {name}", name, "accept") for name in names] * 4
    usual += [(f"uh hello {word} there", names[1], "reject") for word in "abcdefghij"]
    new = [
        (f"{start} parcel delivery {end} 5551234567 <b>", names[1], "confirm")
        for start in ("my", "the", "a", "that", "our")
        for end in ("is late", "was lost", "never came", "is late again", "got lost")
    ]
    last = usual + new * 2 + usual[:1] * 60
    dated = (("2026-03-02", usual), ("2026-03-09", usual), ("2026-03-16", last))
    return table(
        "time text predicted decision", [(d, *row) for d, of_day in dated for row in of_day]
    )


def test_the_page_is_about_the_last_period():
    page = run("report", *WEEKLY, stdin=weeks(5)).out
    groups = re.search("Largest new groups.*?</section>", page)[0]
    assert "parcel delivery" in groups and "hello" not in groups
    assert "140 calls in the week of 2026-03-16" in page and page.count("<svg") == 6
    assert "5551234567" not in page and "<img" not in page and "&lt;b&gt;" in groups


def test_a_reason_has_one_count_and_a_grown_group_is_no_all_clear():
    usual = [("pay", "bill", "accept")] * 204 + [("pay it", "bill", "confirm")] * 20
    weekly = usual, usual + [("parcel is late", "bill", "confirm")] * 9
    rows = [(f"2026-03-0{day}", *row) for day, of in zip((2, 9), weekly, strict=True) for row in of]
    page = run("report", *WEEKLY, stdin=table("time text predicted decision", rows)).out
    assert ">204<" in page and ">233<" not in page
    assert "has grown: parcel_is_late" in page and "No reason changed" not in page


def test_the_page_takes_whole_calls_over_two_periods():
    def period(*requests):
        turns = ([{"speaker": "agent", "text": "Hello."}, {"text": text}] for text in requests)
        answer = {"predicted": "a", "decision": "reject", "turn": 2}
        records = (answer | {"turns": said, "quote": said[1]["text"]} for said in turns)
        return "".join(json.dumps(record) + "\n" for record in records)

    old = [f"my remote control is dead since {day}" for day in ("monday", "friday", "today")] * 5
    new = [f"i want to order a pizza with {food}" for food in ("ham", "olives", "tuna")] * 5
    Path("before.jsonl").write_text(period(*old))
    Path("now.jsonl").write_text(period(*old, *new))
    assert re.search("has grown: [a-z_]*pizza", run("report", "before.jsonl", "now.jsonl").out)


def test_the_sample_crontabs_pages_and_alarms():
    Path("out/labelled").mkdir(parents=True)
    Path("out/labelled/a.tsv").write_text(weeks(5))
    lines = (EXAMPLES / "crontab").read_text().splitlines()
    selection = next(line for line in lines if line.startswith("WEEKS=")).partition("=")[2]
    jobs = [line.split(None, 5)[5] for line in lines if "$WEEKS" in line]
    start = f"BIN=$(dirname $(command -v callclass)) DATA=. WEEKS='{selection}'"
    done = shell(f"{start}; {'; '.join(jobs[:2])} || echo $?")
    assert done.out == "3\n" and "is up" in done.err and "alert in 2026-03-16" in done.err
    assert "What rose and fell" in Path("week.html").read_text()
    today = datetime.now().astimezone().date()
    stopped = [(str(today - timedelta(back)), "a") for back in range(4, 30)] * 20
    Path("out/labelled/a.tsv").write_text(table("time predicted", stopped))
    assert "no calls, against a usual 20" in shell(f"{start}; {jobs[2]} || true").err


# The page may run no script, so one that frames it does the measuring.
FRAME = """<body onload="
    const found = [...document.querySelectorAll('iframe')].map(({contentDocument: page}) => {
        page.querySelectorAll('details').forEach(folded => folded.open = true);
        const boxes = [page.documentElement, ...page.querySelectorAll('section')];
        const lines = [...page.querySelectorAll('polyline')];
        return {
            overflows: boxes.filter(box => box.scrollWidth > box.clientWidth).length,
            lines: lines.filter(line => line.getBoundingClientRect().width > 80).length,
            outside: page.querySelectorAll('img, script, link, a').length,
            alert: page.querySelector('td').innerText,
        };
    });
    document.body.textContent = JSON.stringify(found);
">"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
@pytest.mark.parametrize("reasons", [5, 150])
def test_the_page_fits_a_desktop_and_a_phone(reasons):
    page = html.escape(run("report", *WEEKLY, stdin=weeks(reasons)).out)
    frames = (f'<iframe width={width} srcdoc="{page}"></iframe>' for width in (1280, 360))
    Path("frames.html").write_text("<meta charset=utf-8>" + FRAME + "".join(frames))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync user-data-dir=profile dump-dom"
    flags += " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), "frames.html"]
    shown = subprocess.run(
        command, capture_output=True, text=True, timeout=SECONDS_A_COMMAND, check=True
    ).stdout
    found = json.loads(html.unescape(re.search(r"(\[\{.*\}\])</body>", shown)[1]))
    wanted = {"overflows": 0, "lines": reasons + 1, "outside": 0, "alert": f"▲\xa0{HOSTILE}"}
    assert [{**row, "alert": row["alert"].strip()} for row in found] == [wanted] * 2


@pytest.mark.parametrize("counts", [(2, 5, 7, 28), (3, 3, 8, 28), (1, 5, 8, 28), (1, 5, 8, 50)])
def test_chance_in_a_few_small_counts_does_not_hide_a_surge(counts):
    assert alerts_of([[130 - count, count] for count in counts])[-1, 1] == 1
