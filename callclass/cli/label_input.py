"""Read an input's label column. A call may stand on several rows, with a label on each."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from callclass.core.arrays import lengths_of
from callclass.core.errors import CallclassError
from callclass.core.feedback import counted, listed, note
from callclass.core.limits import MAX_CLASSES
from callclass.data.label_column import parse_labels
from callclass.data.labels import Labels, label_key
from callclass.records.label_cells import all_labels, labels_in, list_cell
from callclass.records.label_columns import call_column
from callclass.records.source import Source
from callclass.records.table import Table


def checked_labels(table: Table, source: Source) -> Labels:
    """The label column, unless it is really the texts or an id."""
    typed, texts = labels_by_call(table, source), table.fields.get("text", [])
    uses = Counter(typed)
    del uses[""]
    plain = {cell for cell in uses if labels_in(cell, source.label_separator) is None}
    # With more to go on than its text, one "yes" may rightly have many labels.
    has_parts = not {"alternatives", "context 0"}.isdisjoint(table.fields)
    has_parts |= any(table.fields.get("spare turns", []))
    has_texts = "text" not in table.partial and not has_parts
    # Few texts are enough to show that there are as many of those as of labels.
    if has_texts and len(set(texts[: 4 * len(plain)])) < len(plain):
        _require_right_way_round(plain, set(texts) - {""}, table.name, source)
    if source.columns and uses[next(iter(typed), "")] == 1 and np.median([*uses.values()]) > 1:
        note(
            f"{table.name}: only the first row has the label {typed[0]!r}; if that row is a"
            " header, use --text-column and --label-column in place of --columns"
        )
    if len(plain) > MAX_CLASSES and len(set(map(label_key, plain))) > MAX_CLASSES:
        raise CallclassError(
            f"{table.name}: over {MAX_CLASSES:,} classes; is the label column an id? Name another"
            " with --label-column"
        )
    return parse_labels(typed, table.name, source.label_separator, source.rename)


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


def labels_by_call(table: Table, source: Source) -> Sequence[str]:
    """The label column. With `--call-column`, each row lists all the labels of its call."""
    cells, calls = table.fields.get("label") or [""] * len(table), table.fields.get("call", [])
    if source.call_column and len(table) and not any(calls):
        raise CallclassError(
            f"{table.name}: no ids in {source.call_column!r}; give --call-column one of"
            f" {listed(table.names)}"
        )
    if len(set(calls)) == len(calls):
        return cells
    cells_of: defaultdict[int, set[str]] = defaultdict(set)
    for call, cell in zip(calls, cells, strict=True):
        if call and cell.strip():
            cells_of[call].add(cell)
    separator = source.label_separator
    lists = {
        call: list_cell(sorted({label for cell in found for label in all_labels(cell, separator)}))
        for call, found in cells_of.items()
        if len(found) > 1 and len(set(map(label_key, found))) > 1
    }
    if source.call_column:
        return [lists.get(call, cell) for call, cell in zip(calls, cells, strict=True)]
    if lists:
        note(
            f"{table.name}: the same id and text come with different labels in"
            f" {counted(len(lists), 'call')}; if all of those apply, give --call-column"
            f" {shlex.quote(call_column(table.names, source) or 'NAME')} to read them as lists"
        )
    return cells
