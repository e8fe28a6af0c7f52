"""The sections of the report."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from callclass.core.arrays import Bools, Ints, pick
from callclass.core.feedback import counted, note
from callclass.data.labels import Labels
from callclass.evaluation.classes import ClassScores, confusion_table
from callclass.evaluation.outcomes import Outcomes, share
from callclass.evaluation.routing import calibration_table
from callclass.evaluation.summary import summary
from callclass.evaluation.thresholds import threshold_for, threshold_table
from callclass.figures.canvas import NoMatplotlibError
from callclass.figures.charts import CALIBRATION, THRESHOLDS
from callclass.figures.page import (
    Figure,
    Html,
    bar,
    card,
    percent,
    picture,
    section,
    table,
    tag,
    whole,
)
from callclass.text.private import hidden

_LISTED = 10
_LONGEST_QUOTE = 200
_TARGETS = (0.9, 0.95, 0.98, 0.99)


def scored_sections(outcomes: Outcomes, texts: Sequence[str]) -> list[Html]:
    metrics = summary(outcomes)
    likely = f"likely {percent(metrics['accuracy_low'])} to {percent(metrics['accuracy_high'])}"
    cards = [
        card(percent(metrics["accuracy"]), "labelled right", likely),
        card(percent(metrics["macro_f1"]), "macro F1", "every reason counts alike"),
    ]
    if "accepted_share" in metrics:
        cards += [
            card(percent(metrics["accepted_share"]), "accepted", "routed without a question"),
            card(
                percent(metrics["accepted_precision"]), "of those were right", "routing precision"
            ),
        ]
    sections = [tag("div", *cards, class_="cards"), _weakest(outcomes), _confused(outcomes, texts)]
    if outcomes.confidence is not None:
        sections.append(_routing(outcomes, metrics["calibration_error"]))
    return sections


def traffic_sections(
    predicted: Labels,
    accepted: Bools | None,
    rejected: Bools | None,
    texts: Sequence[str],
    news: Sequence[Html],
) -> list[Html]:
    """`news` goes near the top."""
    calls, names = len(predicted.ids), predicted.names
    rows, reasons = predicted.members(predicted.ids)
    if accepted is None or rejected is None:
        return [*news, _reasons(names, reasons, None, calls, 0)]
    kept = ~rejected[rows]
    decisions = (
        (accepted, "accepted", "routed without a question"),
        (~accepted & ~rejected, "to confirm", "the caller is asked"),
        (rejected, "rejected", "no reason fits well"),
    )
    cards = [
        card(percent(share(rows.sum(), calls)), name, f"{counted(int(rows.sum()), 'call')}: {what}")
        for rows, name, what in decisions
    ]
    commonest = Counter(
        hidden(" ".join(text.casefold().split())) for text in pick(texts, np.flatnonzero(rejected))
    )
    return [
        tag("div", *cards, class_="cards"),
        *news,
        _reasons(names, reasons[kept], accepted[rows][kept], calls, int(rejected.sum())),
        section(
            "Commonest rejected calls",
            "A call that recurs here may be a reason that the model does not have yet.",
            table(
                ["Call", "Times"],
                [[quote(text), whole(n)] for text, n in commonest.most_common(100)],
            ),
        ),
    ]


def _reasons(
    names: list[str], predicted: Ints, accepted: Bools | None, calls: int, rejected: int
) -> Html:
    counts = np.bincount(predicted, minlength=len(names))
    sure = np.bincount(predicted, accepted, len(names))
    headings = ["Reason", "Calls", "Share of all", "", "Accepted"][: 4 if accepted is None else 5]
    rows = [
        [
            names[index],
            whole(counts[index]),
            percent(counts[index] / calls),
            bar(counts[index] / counts.max()),
            percent(sure[index] / counts[index]),
        ][: len(headings)]
        for index in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ]
    lead = "The model's best guess" + (", leaving out the rejected calls." if rejected else ".")
    return section("Why people called", lead, table(headings, rows))


def _weakest(outcomes: Outcomes) -> Html:
    scores = ClassScores.of(outcomes)
    rows = [
        [
            scores.names[index],
            whole(scores.rows[index]),
            percent(scores.recall[index]),
            percent(scores.precision[index] if scores.predicted[index] else np.nan),
            percent(scores.f1[index]),
            bar(scores.f1[index]),
        ]
        for index in np.argsort(scores.f1, kind="stable")
        if scores.rows[index]
    ]
    return section(
        "Weakest reasons",
        "Recall is the share of a reason's calls that were found. Precision is the share of calls"
        " given that reason that really had it. F1 combines the two.",
        table(["Reason", "Calls", "Recall", "Precision", "F1", ""], rows, _LISTED),
    )


def _confused(outcomes: Outcomes, texts: Sequence[str]) -> Html:
    wrong = np.flatnonzero(~outcomes.right)
    if outcomes.confidence is not None:
        wrong = wrong[np.argsort(-outcomes.confidence[wrong], kind="stable")]
    mistakes = outcomes.take(wrong)
    pairs: list[Any] = list(zip(*confusion_table(mistakes).values(), strict=True))
    rows = []
    for gold, predicted, count in pairs[:_LISTED]:
        own = (mistakes.gold == outcomes.names.index(gold)) & (
            mistakes.predicted == outcomes.names.index(predicted)
        )
        examples = list(dict.fromkeys(pick(texts, wrong[own])))[:2]
        rows.append([gold, predicted, whole(count), tag("div", *map(quote, examples))])
    return section(
        "Most confused pairs",
        "The examples are the model's most confident mistakes. Some may be wrongly labelled.",
        table(["True reason", "Taken for", "Calls", "Examples"], rows),
    )


def _routing(outcomes: Outcomes, calibration_error: float) -> Html:
    charts = (
        (THRESHOLDS, threshold_table, "Thresholds"),
        (CALIBRATION, calibration_table, "Calibration"),
    )
    try:
        pictures = [
            picture(chart.render(data(outcomes), "svg"), name) for chart, data, name in charts
        ]
    except NoMatplotlibError as error:
        note(f"the report has no plots: {error}")
        pictures = []
    rows = []
    for target in _TARGETS:
        found = threshold_for(outcomes, target)
        threshold = f"{found['threshold']:.4f}" if found["routed_share"] else "out of reach"
        rows.append([f"{target:.0%} right", Figure(threshold), percent(found["routed_share"])])
    return section(
        "How many calls can be routed safely",
        "A higher threshold routes fewer calls and gets more of them right. On these calls, the"
        f" confidence is off by {100 * calibration_error:.1f} points on average.",
        tag("div", *pictures, class_="pictures"),
        table(["To get routed calls", "Accept from", "Calls routed"], rows),
    )


def quote(text: str) -> Html:
    if not text.strip():
        return tag("i", "(no text)")
    text = hidden(text)
    return tag("q", text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")
