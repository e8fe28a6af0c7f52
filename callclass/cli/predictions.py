"""The columns of predictions: written by `predict`, and read back by other commands."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from callclass.core.arrays import Bools, Floats, Ints, numbered, pick
from callclass.core.errors import CallclassError
from callclass.core.feedback import note
from callclass.data.labels import Labels, label_key, matching
from callclass.evaluation.outcomes import Outcomes
from callclass.model.routing import DECISIONS, STEPS
from callclass.records.fields import Field, column_key
from callclass.records.source import Source
from callclass.records.table import Table
from callclass.records.writer import Numbers

if TYPE_CHECKING:
    from callclass.model.model import Ranking

# Spelt as needed, so that one line does not pay for all ten thousand.
_SPELLINGS = np.empty(STEPS + 1, dtype=object)
_IS_SPELT = np.zeros(STEPS + 1, dtype=np.bool_)
# A spreadsheet may have given it a decimal comma, which below 1 can mean only one thing.
_PROBABILITY = r"\s*(?:0?[.,][0-9]+|0[.,]?|1(?:[.,]0*)?|[0-9](?:[.,][0-9]*)?[eE]-0*[1-9][0-9]*)\s*"


def prediction_columns(ranking: "Ranking", labels: list[str], top: int) -> dict[str, list[str]]:
    rows, places = ranking.classes.shape
    columns = {}
    for place in range(top):
        suffix = f"_{place + 1}" if place else ""
        if place < places:
            columns["predicted" + suffix] = pick(labels, ranking.classes[:, place])
            columns["confidence" + suffix] = _spelt(ranking.confidences[:, place])
        else:
            columns["predicted" + suffix] = [""] * rows
            columns["confidence" + suffix] = Numbers([""] * rows)
        if not place:
            columns["decision"] = pick(DECISIONS, ranking.decisions)
    return columns


def _spelt(confidences: Floats) -> Numbers:
    steps = np.rint(confidences * STEPS).astype(np.int64)
    used = np.zeros(STEPS + 1, dtype=np.bool_)
    used[steps] = True
    for step in np.flatnonzero(used & ~_IS_SPELT).tolist():
        _SPELLINGS[step], _IS_SPELT[step] = f"{step / STEPS:.4f}", True
    return Numbers(_SPELLINGS.take(steps).tolist())


def prediction_fields(source: Source) -> list[Field]:
    prefix = source.prefix
    return [
        Field(
            "predicted",
            chosen=(prefix + "predicted",),
            advice="give the output of predict, and the same --prefix",
        ),
        Field(
            "confidence",
            (prefix + "confidence",),
            presence="optional",
            pattern=_PROBABILITY,
            shape="a number from 0 to 1",
        ),
        Field(
            "decision",
            (prefix + "decision",),
            presence="optional",
            pattern=rf"(?i)\s*(?:{'|'.join(DECISIONS)})\s*",
            shape="accept, confirm or reject",
        ),
    ]


def note_other_predictions(table: Table, used: Sequence[str]) -> None:
    keys = set(map(column_key, used))
    for name in table.names:
        if column_key(name).endswith("predicted") and column_key(name) not in keys:
            note(f"scoring {used[0]!r}, not {name!r}; see --prefix and --against")


def decided(table: Table, decision: str) -> Bools | None:
    if not _has_whole(table, "decision"):
        return None
    typed, numbers = numbered(table.fields["decision"])
    is_it: Bools = (matching(DECISIONS, typed) == DECISIONS.index(decision))[numbers]
    return is_it


def _confidences(table: Table) -> Floats | None:
    if not _has_whole(table, "confidence"):
        return None
    typed, numbers = numbered(table.fields["confidence"])
    return np.array([float(value.replace(",", ".") or 0) for value in typed])[numbers]


def _has_whole(table: Table, role: str) -> bool:
    if role in table.partial:
        raise CallclassError(f"{table.name}: only some rows have a {role}; predict them all")
    return role in table.fields


def outcomes_of(table: Table) -> tuple[Outcomes, Ints]:
    """The outcomes of the rows that have a gold label, and where those stand in the table."""
    gold = Labels.of(table.fields["label"], table.name)
    rows = gold.labelled_rows(table.name)
    names = list(gold.names)

    def classes(role: str) -> Ints:
        """A prediction that is no gold label becomes a class of its own."""
        typed, numbers = numbered(table.fields[role])
        unseen = {label_key(name): name.strip() for name in sorted(typed, reverse=True)}
        names.extend(sorted(unseen[key] for key in unseen.keys() - set(map(label_key, names))))
        return matching(names, typed)[numbers]

    outcomes = Outcomes(
        names,
        gold.ids,
        classes("predicted"),
        _confidences(table),
        decided(table, "accept"),
        classes("rival") if "rival" in table.fields else None,
    )
    return outcomes.never_routing(*_junk_classes(table, outcomes)).take(rows), rows


def _junk_classes(table: Table, outcomes: Outcomes) -> list[int]:
    """Those that are always rejected, even when surer than a call that was not."""
    rejected, confidence = decided(table, "reject"), outcomes.confidence
    if rejected is None or confidence is None or rejected.all():
        return []
    suspects = outcomes.predicted[rejected & (confidence > confidence[~rejected].min())]
    junk: list[int] = np.setdiff1d(suspects, outcomes.predicted[~rejected]).tolist()
    return junk
