"""Tables that hold a call's labels in several columns or several rows."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import mul
from typing import Any

from callclass.core.errors import CallclassError
from callclass.core.feedback import listed
from callclass.records.batch import Batch
from callclass.records.call_ids import CALL_IDS, OTHER_CALL_IDS, VAGUE_CALL_IDS, column_among
from callclass.records.fields import ColumnError, Field, column_key
from callclass.records.flags import is_flag
from callclass.records.source import Source
from callclass.records.usual_fields import TEXT_NAMES


def call_column(names: Sequence[str], source: Source) -> str | None:
    """A plain `id` comes last, since here it may number the rows."""
    usual = (*CALL_IDS, *OTHER_CALL_IDS, *VAGUE_CALL_IDS, "id")
    return column_among(names, source.call_column, usual)


def label_evidence(batch: Batch, source: Source) -> dict[str, list[Any]]:
    """More fields: each of several label columns, and `call`, which is equal in a call's rows."""
    names = list(dict.fromkeys(name for shape in batch.shapes() for name in shape))
    found = {}
    if len(source.label_columns) > 1:
        found = {f"label {name}": _cells(batch, name) for name in source.label_columns}
    words = [batch.fields["text"]] if "text" in batch.fields else []
    if source.call_column and not words:
        words = [_cells(batch, name) for name in names if column_key(name) in TEXT_NAMES]
    is_wanted = "label" in batch.fields and (words or "turns" in batch.fields)
    if (is_wanted or source.call_column) and (column := call_column(names, source)):
        ids = _cells(batch, column)
        keys = map(hash, zip(ids, *words, strict=True))
        found["call"] = list(map(mul, keys, map(bool, ids)))  # 0 where there is no id
    return found


def refuse_flag_columns(fields: Mapping[str, Sequence[Any]], source: Source) -> None:
    """Later label columns fill gaps in the first, so one that has few gaps was not meant so."""
    names = [name for name in source.label_columns if f"label {name}" in fields]
    if len(names) < 2 or any(column_key(name).endswith("predicted") for name in names):
        return
    columns = [list(filter(str.strip, fields[f"label {name}"])) for name in names]
    is_first_full = 10 * len(columns[0]) >= 9 * len(fields["label"])
    is_ticks = len({cell for cells in columns for cell in cells}) == 1
    are_flags = is_first_full and all(all(map(is_flag, set(cells))) for cells in columns)
    if all(columns) and (are_flags or is_ticks):
        raise CallclassError(
            f"{source.name()}: {listed(names)} hold flags, and --label-column takes the first"
            f" non-empty value; give --flag-columns {shlex.quote(','.join(names))} in its place"
        )


def _cells(batch: Batch, name: str) -> list[Any]:
    with suppress(ColumnError):
        if cells := batch.values_of(Field(name, (name,))):
            return cells
    return [""] * len(batch)
