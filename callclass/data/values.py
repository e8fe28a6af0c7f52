"""Calls and labels from a Python program's values."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from callclass.core.errors import UsageError
from callclass.core.feedback import listed
from callclass.data.assembly import calls_of
from callclass.data.calls import Calls
from callclass.records.call_lists import parse_hypotheses, parse_spare_turns, parse_turns
from callclass.records.fields import ColumnError, Field, column_key
from callclass.records.flags import flagged
from callclass.records.json_paths import MISSING, candidates, field_values, follow
from callclass.records.label_cells import list_cell
from callclass.records.parts import Parts
from callclass.records.tagged import Turns
from callclass.records.usual_fields import NO_LABEL, text_field

# A text; a list of turns; or a record with `text` or `turns`, and any alternatives and context.
Call: TypeAlias = str | Sequence[str | Mapping[str, Any]] | Mapping[str, Any] | None
Label: TypeAlias = str | int | Collection[str | int] | None
# How a label's name becomes the kind of value that a program gave.
LABEL_TYPES: dict[str, Callable[[str], object]] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": {"True": True, "False": False}.__getitem__,
}
_LIST_TYPES = list, tuple, set, frozenset, np.ndarray
_SCORE_KEYS = {"confidence", "score"}


def as_calls(
    values: Iterable[Call],
    parts: Parts,
    argument: str,
    text_columns: Sequence[str] = (),
    *,
    are_parts_given: bool = False,
) -> Calls:
    """A data frame gives a call a row. Its text is in `text_columns`, else as in a file."""
    given_parts = parts if are_parts_given else Parts()
    if (columns := _frame_columns(values)) is not None:
        field = text_field(text_columns) if are_parts_given else text_field(first=text_columns)
        values = _frame_calls(columns, field, parts, argument)
    # A lone string would pass for a list of its letters.
    if isinstance(values, (str, bytes, Mapping)) or not isinstance(values, Iterable):
        raise UsageError(f"`{argument}` must be a list of strings, not {type(values).__name__}")
    if isinstance(values, np.ndarray):
        if not values.ndim or values.shape[1:] not in ((), (1,)):
            raise UsageError(f"`{argument}` must be one column, not of shape {values.shape}")
        values = values.ravel()
    given = _listed(values)
    if not (are_texts := _are_texts(given)):
        # In a column of texts, a spreadsheet's reader makes a number of "12".
        numbers = (int, float) if hasattr(values, "__array__") and str in map(type, given) else ()
        given = [v if type(v) is str else _call(v, numbers) for v in given]
    if are_texts or _are_texts(given):
        return calls_of(given, None, None, [], parts, given_parts)
    try:
        records = list(map(_record, given))
        turns = [_turns(record, parts) for record in records]
        hypotheses = list(map(parse_hypotheses, _at(records, parts.alternatives)))
    except ValueError as error:
        raise UsageError(f"`{argument}`: {error}") from None
    contexts = [
        ["" if v is None else str(v) for v in _at(records, name)] for name in parts.context_column
    ]
    texts = [record.get("text") or "" for record in records]
    read = turns if any(turns) else None, hypotheses if parts.alternatives else None
    return calls_of(texts, *read, contexts, parts, given_parts)


def as_cells(labels: Iterable[object]) -> tuple[list[str], str]:
    """Each label, or list of labels, as a file would hold it; and which of LABEL_TYPES they are."""
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise UsageError("`labels` must hold a label for each text")
    if (columns := _frame_columns(labels)) is not None:
        labels = list(map(_frame_label, _frame_rows(columns)))
    kinds: set[type] = set()

    def cell(label: object) -> str:
        if text := _cell(label):
            kinds.add(type(label))
        return text

    cells = [
        list_cell(sorted(map(cell, label))) if isinstance(label, _LIST_TYPES) else cell(label)
        for label in _listed(labels)
    ]
    letters = {np.dtype(kind).kind.replace("u", "i") for kind in kinds}
    return cells, {"i": "int", "f": "float", "b": "bool"}.get("".join(letters), "str")


def _listed(values: Any) -> list[Any]:
    """A loop over a column of pandas, Polars or Arrow is slow, or gives that library's types."""
    if not hasattr(values, "__array__"):
        return list(values)
    if hasattr(values, "null_count"):  # numpy would turn their integers into floats
        return list(values.to_list() if hasattr(values, "to_list") else values.to_pylist())
    cells: list[Any] = np.asanyarray(values, object).tolist()
    return cells


def _are_texts(values: list[Any]) -> bool:
    return all(issubclass(kind, str) for kind in set(map(type, values)))


def _is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _plain(value: object) -> object:
    """Parquet's lists arrive as arrays."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    return None if _is_missing(value) else value


def _call(value: object, text_types: tuple[type, ...]) -> object:
    value = _plain(value)
    return "" if value is None else str(value) if isinstance(value, text_types) else value


def _frame_columns(values: Any) -> dict[str, Any] | None:
    """Of a table of pandas, Polars or Arrow."""
    if not hasattr(type(values), "columns"):
        return None
    if hasattr(values, "notna"):
        return {str(name): column for name, column in values.items()}
    return {name: values[name] for name in getattr(values, "column_names", values.columns)}


def _cells(column: Any) -> list[Any]:
    return [value if type(value) is str else _plain(value) for value in _listed(column)]


def _frame_rows(columns: dict[str, Any]) -> list[dict[str, Any]]:
    rows = zip(*map(_cells, columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _frame_label(row: dict[Any, Any]) -> object:
    """One column holds the label, and several hold a flag for each label."""
    if len(row) == 1:
        return next(iter(row.values()))
    try:
        return flagged((name, _cell(flag)) for name, flag in row.items())
    except ValueError as error:
        raise UsageError(f"`labels` has several columns, so each is a flag: {error}") from None


def _frame_calls(frame: dict[str, Any], field: Field, parts: Parts, argument: str) -> list[Any]:
    names, count = list(frame), len(next(iter(frame.values()), ()))
    turns = next((name for name in names if column_key(name) == "turns"), "")
    try:
        columns = candidates(field, names, lambda name: _cells(frame[name]))
    except ColumnError:
        columns, turns = {}, ""
    faults: dict[int, str] = {}
    texts = field_values(field, columns, faults) if columns else [""] * count
    if count and (faults or not (columns or (turns and not field.chosen))):
        raise UsageError(
            f"`{argument}`: which of {listed(names)} is the text? Give that column alone, call it"
            " text, or name it with `text_column` in training"
        )
    if not (turns or parts.alternatives or parts.context_column):
        return texts
    return [
        call | {"text": text, "turns": call.get(turns)}
        for call, text in zip(_frame_rows(frame), texts, strict=True)
    ]


def _turns(record: dict[str, Any], parts: Parts) -> Turns | str:
    if parts.speaker or "text" not in record:
        return parse_turns(record.get("turns"))
    return "" if (record["text"] or "").strip() else parse_spare_turns(record.get("turns"))


def _cell(label: object) -> str:
    if _is_missing(label):
        return ""
    if not np.isscalar(label) or isinstance(label, bytes):
        raise UsageError(f"`labels` must hold strings or numbers, not {type(label).__name__}")
    return "" if label in NO_LABEL else str(label)


def _record(value: object) -> dict[str, Any]:
    if isinstance(value, list | tuple) and len(value) > 1 and all(map(_is_hypothesis, value)):
        raise ValueError(
            "a list is a call's turns, and these look like hypotheses; put them in a dict, under"
            " the key that was given to train as `alternatives`"
        )
    if isinstance(value, str | list | tuple):
        return {"text" if isinstance(value, str) else "turns": value}
    if not isinstance(value, Mapping):
        raise ValueError(
            f"a call is a string, a list of turns or a dict, not {type(value).__name__}"
        )
    record = {key: _plain(cell) for key, cell in value.items()}
    if not ("turns" in value or "text" in value) or not isinstance(record.get("text"), str | None):
        raise ValueError('a call that is a dict needs "turns", or a string as its "text"')
    return record


def _is_hypothesis(value: object) -> bool:
    return isinstance(value, Mapping) and len(value) == 2 and bool(value.keys() & _SCORE_KEYS)


def _at(records: list[dict[str, Any]], path: str | None) -> list[Any]:
    found = follow(records, path.split(".")) if path else [None] * len(records)
    return [
        record.get(path or "") if value is MISSING else value
        for record, value in zip(records, found, strict=True)
    ]
