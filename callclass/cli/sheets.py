"""The sheet that stands for whole calls: a row a call, with its request as the text."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from callclass.cli.call_input import CallInput
from callclass.core.arrays import Ints, pick
from callclass.data.calls import Calls
from callclass.data.quotes import hidden_quotes
from callclass.model.model import Model
from callclass.records.call_ids import RECORD_IDS, column_among
from callclass.records.fields import Field
from callclass.text.masks import hidden


def call_ids(pool: CallInput) -> tuple[Field, list[str]]:
    """The column that names the calls, and its values. Where there is none, rows are numbered."""
    name = column_among(pool.table.names, None, RECORD_IDS)  # as convert would name them
    field = Field("id", (name or "row",), presence="optional")
    if name is None:
        return field, list(map(str, range(1, len(pool.calls) + 1)))
    columns = (batch.values_of(field) or [""] * len(batch) for batch in pool.table.batches)
    return field, [cell for cells in columns for cell in cells]


def rows_left(pool: Calls, ids: list[str], done: Sequence[CallInput]) -> Ints:
    """A call is done if a row has its id and only words of it: other files may reuse the ids."""
    done_words: defaultdict[str, list[set[str]]] = defaultdict(list)
    for other in done:
        for call, words in zip(other.table.fields.get("id", []), _words(other.calls), strict=False):
            done_words[call].append(words)
    rows = np.flatnonzero([bool(call) and call in done_words for call in ids])
    said = zip(rows.tolist(), _words(pool.take(rows)), strict=True)
    gone = [row for row, words in said if any(map(words.issuperset, done_words[ids[row]]))]
    return np.delete(np.arange(len(pool)), gone)


def request_columns(
    pool: CallInput, rows: Ints, requests: Calls, model: Model | None
) -> dict[str, Sequence[object]]:
    """For these rows of the pool, which have these requests."""
    calls, prefix = pool.calls.take(rows), pool.source.prefix
    columns: dict[str, Sequence[object]] = {"text": hidden_quotes(requests.readable(), calls)}
    for name, context in zip(pool.origin.parts.context_column, calls.contexts, strict=False):
        columns[name] = hidden(context)
    if model:
        guesses = model.rank(calls).as_labels(model.names)
        columns[prefix + "guess"] = pick(guesses.cells(), guesses.ids)
    return columns


def _words(calls: Calls) -> list[set[str]]:
    return [set(words.split()) for words in calls.words_of_texts().strings()]
