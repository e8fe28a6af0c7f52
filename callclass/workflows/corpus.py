"""Labelled rows, ready to train on."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from callclass.arrays import Floats, Ints, lengths_of, pick
from callclass.errors import CallclassError
from callclass.feedback import note
from callclass.model.extractor import Utterances
from callclass.streams.fields import NUMBER_PATTERN, Field, listed, named_field
from callclass.streams.source import Source
from callclass.streams.table import Table, read_table
from callclass.text.labels import Labels
from callclass.text.recipe import Recipe
from callclass.workflows.stages import table_arrival, utterance_fields

_HEAVIEST = 1e9


@dataclass(frozen=True)
class Corpus:
    """A row is a call. Calls that say the same share one entry of `utterances`."""

    utterances: Utterances  # distinct
    said: Ints  # each row's utterance
    labels: Ints
    weights: Floats  # positive
    names: list[str]  # of the classes

    def __len__(self) -> int:
        return len(self.labels)

    @staticmethod
    def of(rows: Utterances, labels: Ints, weights: Floats, names: list[str]) -> "Corpus":
        return Corpus(*rows.distinct(), labels, weights, names)

    def take(self, rows: Ints) -> "Corpus":
        """Some of the rows, with only their utterances. Every class stays, even if it is empty."""
        used, said = np.unique(self.said[rows], return_inverse=True)
        return Corpus(
            self.utterances.take(used), said, self.labels[rows], self.weights[rows], self.names
        )


@dataclass(frozen=True)
class Reading:
    corpus: Corpus
    recipe: Recipe | None  # that the rows came with
    table: Table
    rows: Ints  # where the corpus's rows stand in the table


def read_corpus(
    source: Source,
    weight_column: str | None = None,
    *,
    needs_text: bool = False,
    keep_records: bool = False,
    extra: Sequence[Field] = (),
) -> Reading:
    fields = [*utterance_fields(source, needs_text=needs_text), source.label(), *extra]
    if weight_column:
        weight = named_field("weight", weight_column, "--weight-column")
        shape = "a number from 0 to 1e15, with a point for decimals"
        fields.append(replace(weight, presence="every", pattern=NUMBER_PATTERN, shape=shape))
    table = read_table(source, fields, keep_records=keep_records)
    arrived = table_arrival(table, source)
    labels = checked_labels(table, source)
    rows = labels.labelled_rows(table.name)
    weights = np.ones(len(table))
    if weight_column:
        weights[rows] = np.array(pick(table.fields["weight"], rows), dtype=np.float64)
        if not weights[rows].any():
            raise CallclassError(f"{table.name}: every labelled row has the weight 0")
        weighed = rows[weights[rows] > 0]
        if lost := pick(labels.names, np.setdiff1d(labels.ids[rows], labels.ids[weighed])):
            note(f"{table.name}: left out {listed(lost)}, whose rows all have the weight 0")
        rows = weighed
        weights[rows] = _as_calls(weights[rows])
    used, ids = np.unique(labels.ids[rows], return_inverse=True)
    utterances = arrived.utterances if len(rows) == len(table) else arrived.utterances.take(rows)
    corpus = Corpus.of(utterances, ids, weights[rows], [labels.names[index] for index in used])
    return Reading(corpus, arrived.recipe, table, rows)


def checked_labels(table: Table, source: Source) -> Labels:
    """The labels, unless they are really the texts."""
    typed, texts = table.fields.get("label") or [""] * len(table), table.fields.get("text", [])
    uses = Counter(typed)
    del uses[""]
    # Few texts are enough to show that there are as many of those as of labels.
    if "text" not in table.partial and len(set(texts[: 4 * len(uses)])) < len(uses):
        _require_right_way_round(set(uses), set(texts) - {""}, table.name, source)
    if source.columns and uses[next(iter(typed), "")] == 1 and np.median(list(uses.values())) > 1:
        note(
            f"{table.name}: only the first row has the label {typed[0]!r}; if that row is a"
            " header, use --text-column and --label-column in place of --columns"
        )
    return Labels.of(typed, table.name)


def _require_right_way_round(labels: set[str], texts: set[str], name: str, source: Source) -> None:
    if not 1 < len(texts) < len(labels):
        return
    if len(labels) > 2 * len(texts) or lengths_of([*labels]).mean() > lengths_of([*texts]).mean():
        text, label = source.text(), source.label()
        advice = "exchange the two columns with --text-column and --label-column"
        if source.columns:
            order = list(source.columns)
            first, second = text.find(order)[0], label.find(order)[0]
            order[first], order[second] = order[second], order[first]
            advice = f"give --columns {shlex.quote(','.join(order))}"
        raise CallclassError(
            f"{name}: {len(labels):,} labels for {len(texts):,} different texts, so the text and"
            f" the label look swapped; {advice}"
        )


def _as_calls(weights: Floats) -> Floats:
    """Weights that average less than a call are shares, which smoothing and priors would swamp."""
    if weights.mean() < 1:
        weights = weights / weights.mean()
    if weights.max() > _HEAVIEST:
        weights = weights * (_HEAVIEST / weights.max())
    return np.maximum(weights, 1 / _HEAVIEST)
