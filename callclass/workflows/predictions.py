"""Read back what `predict` wrote."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from callclass.arrays import Bools, Floats, Ints, numbered
from callclass.errors import CallclassError
from callclass.evaluation.outcomes import Outcomes
from callclass.feedback import note
from callclass.streams.fields import Field, column_key
from callclass.streams.source import Source
from callclass.streams.table import Table
from callclass.text.labels import Labels, label_key, matching

DECISIONS = ("reject", "confirm", "accept")
# A spreadsheet may have given it a decimal comma, which below 1 can mean only one thing.
_PROBABILITY = r"\s*(?:0?[.,][0-9]+|0[.,]?|1(?:[.,]0*)?|[0-9](?:[.,][0-9]*)?[eE]-0*[1-9][0-9]*)\s*"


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


@dataclass(frozen=True)
class Predictions:
    confidence: Floats | None
    decisions: Ints | None  # indices of DECISIONS

    @staticmethod
    def of(table: Table) -> "Predictions":
        for role in sorted(table.partial & {"confidence", "decision"}):
            raise CallclassError(f"{table.name}: only some rows have a {role}; predict them all")
        confidence = decisions = None
        if "confidence" in table.fields:
            typed, numbers = numbered(table.fields["confidence"])
            confidence = np.array([float(value.replace(",", ".") or 0) for value in typed])[numbers]
        if "decision" in table.fields:
            typed, numbers = numbered(table.fields["decision"])
            decisions = matching(DECISIONS, typed)[numbers]
        return Predictions(confidence, decisions)

    def decided(self, decision: str) -> Bools | None:
        return None if self.decisions is None else self.decisions == DECISIONS.index(decision)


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

    predictions = Predictions.of(table)
    outcomes = Outcomes(
        names,
        gold.ids,
        classes("predicted"),
        predictions.confidence,
        predictions.decided("accept"),
        classes("rival") if "rival" in table.fields else None,
    )
    return outcomes.take(rows), rows
