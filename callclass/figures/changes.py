"""The sections of the report that compare periods."""

from calendar import SATURDAY, day_name
from collections.abc import Sequence

import numpy as np

from callclass.core.arrays import Bools, Floats
from callclass.core.feedback import counted
from callclass.evaluation.groups import NewGroup
from callclass.evaluation.trends import Trends
from callclass.figures.canvas import BLUE, GREY, ORANGE
from callclass.figures.page import Html, folded, joined, percent, quote, section, table, tag, whole

MOST_GROUPS = 6
_LINES_SHOWN = 16
_MOST_POINTS = 120  # a small line has no room for more
_WIDTH, _HEIGHT, _MARGIN = 200, 48, 4


def changes_section(trends: Trends, unit: str, groups: Sequence[NewGroup]) -> Html:
    traffic, latest = trends.traffic, trends.traffic.latest
    title, content = "What rose and fell", []
    if shortfall := trends.shortfall():
        content.append(tag("p", _alert(-1, f"This {unit} has {shortfall}.")))
    if not traffic.calls[latest]:
        return section(title, "With no calls, there are no reasons to compare.", *content)
    if not trends.baselines[latest].for_shares:
        return section(title, f"There is no earlier {unit} to compare this one with.", *content)
    rows = [
        [
            joined([_named(trends, reason), tag("small", trends.resemblance(reason))]),
            whole(traffic.counts[latest, reason]),
            percent(trends.shares[latest, reason]),
            percent(trends.usual[latest, reason]),
        ]
        for reason in trends.latest_alerts()
    ]
    if groups:
        grown = f"A group of calls that the model doubts has grown: {groups[0].name}."
        content.append(tag("p", _alert(1, f"{grown} It is shown below.")))
    if rows:
        content.append(table(["Reason", "Calls", "Share", "Usual"], rows))
    elif not groups:
        content.append(tag("b", "No reason changed by more than that."))
    return section(
        title,
        f"Against the {_compared_with(trends, unit)} before. A reason counts its accepted calls,"
        " and is listed if chance and the usual variation do not explain its change.",
        *content,
    )


def _compared_with(trends: Trends, unit: str) -> str:
    baseline, weekday = trends.baselines[trends.traffic.latest], trends.traffic.first_weekday
    if weekday is not None:
        weekday = (weekday + trends.traffic.latest) % len(day_name)
        kind = "weekend day" if weekday >= SATURDAY else "working day"
        unit = day_name[weekday] if baseline.is_same_weekday else kind
    return counted(len(baseline.for_shares), unit)


def groups_section(groups: Sequence[NewGroup], before: str | None) -> Html:
    """`before` is the period that they were compared with, if any."""
    entries = [
        tag(
            "div",
            tag("h3", group.name),
            tag(
                "small",
                counted(group.calls, "call"),
                f", against {group.expected:,.0f} before" if before else "",
                f"; {group.unaccepted:,} not accepted" if group.unaccepted else "",
                f" · {', '.join(group.keywords)}" if group.keywords else "",
            ),
            *map(quote, group.examples),
            class_="group",
        )
        for group in groups[:MOST_GROUPS]
    ]
    grown = f" that have grown since {before} faster than all calls" if before else ""
    return section(
        f"Largest {'new ' if before else ''}groups among the calls not accepted",
        f"Similar calls{grown}. Each group may be a reason that the model does not have yet.",
        *entries or [tag("b", "There are none.")],
    )


def lines_section(trends: Trends) -> Html:
    periods = trends.traffic.periods[-_MOST_POINTS:]
    # Not by the last share, which would put first those that happen to be rising.
    order = dict.fromkeys([*trends.latest_alerts(), *range(len(trends.traffic.reasons))])
    tiles = [_tile(trends, reason) for reason in order]
    content = [tag("div", *tiles[:_LINES_SHOWN], class_="lines")]
    if rest := tiles[_LINES_SHOWN:]:
        content.append(folded(len(rest), tag("div", *rest, class_="lines")))
    legend = " A ring is an unfinished period." if trends.traffic.unfinished else ""
    legend += "" if trends.traffic.calls[-_MOST_POINTS:].all() else " A gap has no calls."
    return section(
        "Each reason over time",
        f"Its accepted calls as a share of all, from {periods[0]} to {periods[-1]}. Each line has"
        f" its own scale, from zero. A dot is an alert.{legend}",
        *content,
    )


def _tile(trends: Trends, reason: int) -> Html:
    traffic = trends.traffic
    share, usual = trends.shares[traffic.latest, reason], trends.usual[traffic.latest, reason]
    caption = "no calls" if np.isnan(share) else percent(share)
    caption += "" if np.isnan(usual) else f", usually {percent(usual)}"
    shown = np.arange(len(traffic.periods))[-_MOST_POINTS:]
    is_unfinished = np.isin(shown, list(traffic.unfinished))
    line = _line(trends.shares[shown, reason], trends.alerts[shown, reason] != 0, is_unfinished)
    return tag("div", tag("div", _named(trends, reason)), tag("small", caption), line)


def _named(trends: Trends, reason: int) -> Html:
    sign, name = trends.alerts[trends.traffic.latest, reason], trends.traffic.reasons[reason]
    return _alert(sign, name) if sign else joined([name])


def _alert(sign: int, text: str) -> Html:
    return tag("b", tag("span", "▲\xa0" if sign > 0 else "▼\xa0", class_="alert"), text)


def _line(shares: Floats, is_alert: Bools, is_unfinished: Bools) -> Html:
    """A share is NaN in a period with no calls."""
    floor, known = _HEIGHT - _MARGIN, np.flatnonzero(~np.isnan(shares))
    xs = np.linspace(_MARGIN, _WIDTH - _MARGIN, len(shares)).round(1)
    ys = (floor - shares / (shares[known].max(initial=0) or 1) * (floor - _MARGIN)).round(1)
    shapes = []
    for run in filter(len, np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)):
        points = " ".join(f"{xs[place]},{ys[place]}" for place in run)
        area = f"{xs[run[0]]},{floor} {points} {xs[run[-1]]},{floor}"
        shapes.append(tag("polygon", points=area, fill=BLUE, opacity="0.1"))
        shapes.append(tag("polyline", points=points, fill="none", stroke=BLUE))
        if len(run) == 1:  # a line of one point shows nothing
            shapes.append(tag("circle", cx=f"{xs[run[0]]}", cy=f"{ys[run[0]]}", r="1.5", fill=BLUE))
    for is_marked, fill, stroke in (is_alert, ORANGE, "none"), (is_unfinished, "white", GREY):
        shapes += [
            tag("circle", cx=f"{x}", cy=f"{y}", r="3.5", fill=fill, stroke=stroke)
            for x, y in zip(xs[is_marked], ys[is_marked], strict=True)
        ]
    if len(known):
        first, last = shares[known[[0, -1]]]
        shapes.append(tag("title", f"From {percent(first)} to {percent(last)}"))
    return tag("svg", *shapes, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img")
