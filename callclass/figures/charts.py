"""A chart for each table that has one. A table is known by its columns."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from callclass.core.arrays import Floats, numbered
from callclass.core.frozen import frozen
from callclass.evaluation.traffic import ALL_CALLS
from callclass.figures.canvas import BLUE, GREY, ORANGE, render, short
from callclass.records.periods import latest_finished

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Data: TypeAlias = Mapping[str, Sequence[Any]]  # numbers are floats, NaN where there is none

MOST_NAMED = 200  # classes; a chart of more leaves their names out
MOST_LINES = 24
_COLOURS = (BLUE, ORANGE, "#2f9e6e", "#c0392b", "#7b52ab", "#8c6239", "#d664a8", GREY, "#17a2b8")


@frozen
class Chart:
    source: str  # the command that writes its table
    names: tuple[str, ...]
    numbers: tuple[str, ...]
    draw: "Callable[[Figure, Data], None]"
    optional: tuple[str, ...] = ()  # names that are empty where the table lacks them

    def render(self, data: Data, kind: str) -> bytes:
        text = "".join(name for column in self.names for name in set(data[column]))
        return render(lambda figure: self.draw(figure, data), kind, text)


def _column(data: Data, name: str) -> Floats:
    return np.array(data[name], dtype=np.float64)


def _axes(figure: "Figure", title: str, x: str, y: str) -> "Axes":
    axes = figure.add_subplot()
    axes.set(title=title, xlabel=x, ylabel=y)
    axes.grid(True)
    return axes


def _percent(*scales: Any) -> None:
    for scale in scales:
        scale.set_major_formatter(lambda value, _: f"{100 * value:.4g}%")


def _plain_numbers(scale: Any) -> None:
    """For a log scale, whose usual labels are formulas."""
    from matplotlib.ticker import LogLocator, NullFormatter

    low, high = scale.get_view_interval()
    scale.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 2000 * low else (1,)))
    scale.set_major_formatter(lambda value, _: f"{value:,.0f}" if value >= 1 else "")
    scale.set_minor_formatter(NullFormatter())


def _bars(figure: "Figure", title: str, x: str, names: Sequence[str], values: Floats) -> "Axes":
    """A named bar for each class, on a page that grows to hold them."""
    named = len(names) <= MOST_NAMED
    figure.set_size_inches(8, 1.6 + len(names) * (0.3 if len(names) < 15 else 0.16) if named else 8)
    axes = _axes(figure, title, x, "" if named else "classes, commonest first")
    axes.grid(False, axis="y")
    places = np.arange(len(names))
    if named:
        axes.barh(places, values, color=BLUE, height=0.75)
        axes.set_yticks(places, map(short, names), fontsize=10 if len(names) < 15 else 8)
    else:
        axes.fill_betweenx(places, values, step="mid", color=BLUE, linewidth=0)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="x", labeltop=len(names) > 40)
    return axes


def _distribution(figure: "Figure", data: Data) -> None:
    rows = _column(data, "rows")
    axes = _bars(figure, "Calls in each class", "calls", data["label"], rows)
    if rows.max() > 50 * max(1, rows.min()):
        axes.set(xscale="log", xlabel="calls (log scale)", xlim=(0.7, 2 * rows.max()))
        _plain_numbers(axes.xaxis)
    else:
        axes.margins(x=0.08)
    for bars in axes.containers:
        axes.bar_label(bars, fmt="{:,.0f}", padding=2, fontsize=8)  # type: ignore[arg-type]


def _class_scores(figure: "Figure", data: Data) -> None:
    title = "F1 of each class, commonest first"
    axes = _bars(figure, title, "F1", data["label"], _column(data, "f1"))
    axes.set_xlim(0, 1)


def _coverage(figure: "Figure", data: Data) -> None:
    axes = _axes(figure, "Macro F1 of the commonest classes", "share of calls covered", "macro F1")
    axes.plot(data["coverage"], data["macro_f1"], "o-", color=BLUE, markersize=3.5, clip_on=False)
    axes.set_xlim(0, 1)
    axes.set_ylim(top=1)
    _percent(axes.xaxis)


def _comparison(figure: "Figure", data: Data) -> None:
    names, algorithms = numbered(data["algorithm"])
    size, accuracy, low, high = (
        _column(data, name) for name in ("size", "accuracy", "accuracy_low", "accuracy_high")
    )
    if len(names) == len(algorithms):
        axes = _bars(figure, "Accuracy, with its 95% interval", "accuracy", names, accuracy)
        axes.hlines(algorithms, low, high, color="black", linewidth=1.5)
        _percent(axes.xaxis)
        return
    figure.set_size_inches(9, 5)
    axes = _axes(figure, "Accuracy by training size", "training calls (log scale)", "accuracy")
    lines = []
    for algorithm, colour, marker in zip(range(len(names)), cycle(_COLOURS), cycle("osD^vP*X")):
        points = np.flatnonzero(algorithms == algorithm)
        points = points[np.argsort(size[points])]
        lines += axes.plot(
            size[points], accuracy[points], marker=marker, color=colour, markersize=4.5
        )
    figure.legend(lines, list(map(short, names)), loc="outside right center", fontsize=9)
    axes.set_xscale("log")
    _plain_numbers(axes.xaxis)
    _percent(axes.yaxis)


def _confusion(figure: "Figure", data: Data) -> None:
    from matplotlib.colors import PowerNorm

    names, numbers = numbered([*data["label"], *data["predicted"]])
    gold, predicted = np.split(numbers, 2)
    rows = np.nan_to_num(_column(data, "rows"))
    totals = np.bincount(gold, rows, len(names))
    order = sorted(range(len(names)), key=lambda index: (-totals[index], names[index]))[:MOST_NAMED]
    places = np.full(len(names), len(order))
    places[order] = np.arange(len(order))
    counts = np.zeros((len(order) + 1, len(order) + 1))
    np.add.at(counts, (places[gold], places[predicted]), rows)
    counts = counts[:-1, :-1]
    shares = counts / np.maximum(totals[order], 1)[:, None]
    labels = [short(names[index]) for index in order]
    is_small = len(order) <= 30
    font = 10 if len(order) <= 12 else 8 if is_small else 6.5
    side = max(3, len(order) * (0.5 if len(order) <= 12 else 0.3 if is_small else 0.115))
    margin = 0.9 + max(map(len, labels)) * font / 125
    figure.set_size_inches(side + margin + 1.2, side + margin + 0.2)
    some = f" of the {len(order)} commonest classes" if len(order) < len(names) else ""
    axes = _axes(figure, f"Confusion{some}", "predicted", "true label")
    # The root makes a few percent visible beside a strong diagonal.
    shown = np.ma.masked_equal(shares, 0)
    image = axes.imshow(shown, cmap="Blues", norm=PowerNorm(0.4, 0, 1), interpolation="none")
    axes.set_xticks(range(len(order)), labels, rotation=90, fontsize=font)
    axes.set_yticks(range(len(order)), labels, fontsize=font)
    axes.grid(linewidth=0 if is_small else 0.3)
    for y, x in np.argwhere(counts) if is_small else ():
        count, colour = f"{counts[y, x]:.0f}", "white" if shares[y, x] > 0.3 else "black"
        axes.text(x, y, count, ha="center", va="center", color=colour, size=font - 1)
    bar = figure.colorbar(image, shrink=min(1, 4 / side), ticks=[0, 0.02, 0.1, 0.25, 0.5, 1])
    bar.set_label("share of the true label's calls")
    _percent(bar.ax.yaxis)


def _thresholds(figure: "Figure", data: Data) -> None:
    axes = _axes(figure, "What each threshold routes", "confidence needed to accept", "")
    line = partial(axes.plot, data["threshold"], linewidth=2, clip_on=False)
    line(data["precision"], color=BLUE, label="routed calls that are right")
    line(data["routed_share"], color=ORANGE, label="calls routed")
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="lower left")
    _percent(axes.yaxis)


def _calibration(figure: "Figure", data: Data) -> None:
    axes = _axes(figure, "Calibration of the confidence", "mean confidence", "calls that are right")
    rows = np.nan_to_num(_column(data, "rows"))
    axes.plot([0, 1], [0, 1], "--", color=GREY, label="perfect calibration")
    sizes = 12 + 260 * np.sqrt(rows / max(1, rows.sum()))
    label = "a group of calls, sized by number"
    axes.scatter(data["mean_confidence"], data["accuracy"], sizes, BLUE, label=label, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="upper left", markerscale=0.6)
    _percent(axes.yaxis)


def _trends(figure: "Figure", data: Data) -> None:
    """A small chart for each reason: first those with the latest alerts, then the commonest."""
    periods, period_ids = numbered(data["period"])
    reasons, reason_ids = numbered(data["reason"])
    shares, usual = np.full((2, len(reasons), len(periods)), np.nan)
    is_alert = np.zeros(shares.shape, dtype=np.bool_)
    cells = reason_ids, period_ids
    shares[cells], usual[cells] = data["share"], data["usual_share"]
    is_alert[cells] = list(map(bool, data["alert"]))
    unfinished = np.unique(period_ids[list(map(bool, data["unfinished"]))])
    latest = latest_finished(len(periods), unfinished.tolist())
    is_volume = np.array(reasons) == ALL_CALLS
    shortfalls = np.flatnonzero(is_alert[is_volume].any(axis=0))
    order = np.lexsort((-np.nansum(shares, axis=1), ~is_alert[:, latest]))
    charted = order[~is_volume[order]] if not is_volume.all() else order
    order = charted[:MOST_LINES]
    columns = min(len(order), 3 if len(order) < 10 else 4)
    rows = -(-len(order) // columns)
    figure.set_size_inches(max(7, 3.2 * columns), 1.2 + 1.7 * rows)
    some = f", for {len(order)} of {len(charted)} reasons" if len(order) < len(charted) else ""
    title = f"Share of calls{some}\nDashes are the usual share, and a dot is an alert"
    title += "\nAn orange band has too few calls" * bool(len(shortfalls))
    figure.suptitle(title + "\nA grey band is an unfinished period" * bool(len(unfinished)))
    places = np.arange(len(periods))
    ticks = np.unique(np.linspace(0, places[-1], 4).round().astype(int))
    grid = figure.add_gridspec(rows, columns)
    for cell, reason in enumerate(order):
        axes = figure.add_subplot(grid[cell])
        axes.set_title(short(reasons[reason]), fontsize=9)
        axes.plot(places, usual[reason], "--", color=GREY, linewidth=1)
        axes.plot(places, shares[reason], ".-", color=BLUE, markersize=3)
        for banded, colour in (shortfalls, ORANGE), (unfinished, GREY):
            axes.bar(banded, 1, 1, color=colour, alpha=0.2, transform=axes.get_xaxis_transform())
        marked = is_alert[reason]
        axes.plot(places[marked], shares[reason, marked], "o", color=ORANGE)
        axes.set_ylim(0, 1.15 * np.nanmax([*shares[reason], *usual[reason], 0.001]))
        is_lowest = cell + columns >= len(order)
        names = [short(periods[tick]) * is_lowest for tick in ticks]
        axes.set_xticks(ticks, names, rotation=30, ha="right")
        axes.tick_params(labelsize=8)
        _percent(axes.yaxis)


THRESHOLDS = Chart(
    "evaluate --table thresholds", (), ("threshold", "routed_share", "precision"), _thresholds
)
CALIBRATION = Chart(
    "evaluate --table calibration", (), ("rows", "mean_confidence", "accuracy"), _calibration
)
CHARTS = (
    Chart(
        "trends", ("period", "reason", "alert"), ("share", "usual_share"), _trends, ("unfinished",)
    ),
    Chart("evaluate --table confusion", ("label", "predicted"), ("rows",), _confusion),
    Chart("evaluate --table coverage", (), ("coverage", "macro_f1"), _coverage),
    Chart("evaluate --table classes", ("label",), ("f1",), _class_scores),
    THRESHOLDS,
    CALIBRATION,
    Chart(
        "compare",
        ("algorithm",),
        ("size", "accuracy", "accuracy_low", "accuracy_high"),
        _comparison,
    ),
    Chart("stats --table classes", ("label",), ("rows", "share"), _distribution),
)
