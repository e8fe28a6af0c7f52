"""Labelled rows, ready to train on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from callclass.arrays import Floats, Ints
from callclass.errors import CallclassError
from callclass.model.extractor import Utterances
from callclass.streams.fields import NUMBER_PATTERN, Field, named_field
from callclass.streams.reader import Source
from callclass.streams.table import Table, read_table
from callclass.text.labels import Labels
from callclass.text.recipe import Recipe
from callclass.workflows.stages import table_arrival, utterance_fields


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
        shape = "a number, 0 or more, with a point for decimals"
        fields.append(replace(weight, presence="every", pattern=NUMBER_PATTERN, shape=shape))
    table = read_table(source, fields, keep_records=keep_records)
    arrived = table_arrival(table)
    labels = Labels.of(table.fields["label"], table.name)
    rows = labels.labelled_rows(table.name)
    weights = np.ones(len(table))
    if weight_column:
        weights = np.array(table.fields["weight"], dtype=np.float64)
        rows = rows[weights[rows] > 0]
        if not len(rows):
            raise CallclassError(f"{table.name}: every labelled row has the weight 0")
    used, ids = np.unique(labels.ids[rows], return_inverse=True)
    utterances = arrived.utterances if len(rows) == len(table) else arrived.utterances.take(rows)
    corpus = Corpus.of(utterances, ids, weights[rows], [labels.names[index] for index in used])
    return Reading(corpus, arrived.recipe, table, rows)
