"""Values inside JSON records, named by paths such as `results.*.alternatives.0.transcript`."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from callclass.records.fields import Field, column_key
from callclass.records.json_text import scalar_text

MISSING = object()


def is_path(name: str, keys: Sequence[str]) -> bool:
    """Whether `name` leads into one of the keys, and is not itself one."""
    known = set(map(column_key, keys))
    return column_key(name) not in known and column_key(name.partition(".")[0]) in known


def paths_of(field: Field, keys: Sequence[str]) -> list[str]:
    parts = (part for name in field.chosen or field.preferred for part in field.parts_of(name))
    return [part for part in dict.fromkeys(parts) if is_path(part, keys)]


def candidates(
    field: Field, keys: Sequence[str], column: Callable[[str], list[Any]]
) -> dict[str, list[Any]]:
    """The values under each key or path that gives the field. `column` gives those of a key."""
    names = [*keys, *paths_of(field, keys)]
    found = {}
    for name in map(names.__getitem__, field.find(names)):
        top, *steps = [name] if name in keys else name.strip().split(".")
        key = next(key for key in keys if column_key(key) == column_key(top))
        found[name] = follow(column(key), steps)
    return found


def field_values(
    field: Field, columns: Mapping[str, list[Any]], faults: dict[int, str]
) -> list[str]:
    """From its `candidates`."""
    texts = {name: cell_texts(values, field, faults) for name, values in columns.items()}
    return field.values(texts, faults)


def follow(values: list[Any], steps: Sequence[str]) -> list[Any]:
    """What the steps lead to in each value: None past a null or empty one, or MISSING."""
    for done, step in enumerate(steps, 1):
        if step == "*":
            return [_every(value, steps[done:]) for value in values]
        index = int(step) if step.isdecimal() else None
        values = [
            value[step] if type(value) is dict and step in value else _step(value, step, index)
            for value in values
        ]
    return values


def _step(value: Any, step: str, index: int | None) -> Any:
    if isinstance(value, list) and index is not None and index < len(value):
        return value[index]
    if isinstance(value, dict) and value:
        return next((value[key] for key in value if column_key(key) == column_key(step)), MISSING)
    return None if value in (None, [], {}) else MISSING


def _every(value: Any, steps: Sequence[str]) -> Any:
    """An element that lacks the rest of the path is passed over, unless they all do."""
    if not isinstance(value, list | dict):
        return None if value is None else MISSING
    elements = list(value.values()) if isinstance(value, dict) else value
    segments = [segment for segment in follow(elements, steps) if segment is not MISSING]
    return segments if segments or not elements else MISSING


def cell_texts(values: list[Any], field: Field, faults: dict[int, str]) -> list[str]:
    """The values as text. A row whose value is none is entered in `faults`."""
    if field.parse:
        return ["" if value is MISSING else value for value in values]
    if set(map(type, values)) <= {str}:
        return values
    texts = [_list_text(v) if field.keeps_lists else _text(v, field.joins) for v in values]
    for row, text in enumerate(texts):
        if text is None:
            faults[row] = (
                f"the {field.role} is a list or an object; name one value inside it with a path,"
                " such as results.0.transcript"
            )
    return [text or "" for text in texts]


def _list_text(value: Any) -> str | None:
    if isinstance(value, dict) and list(value) == ["choices"]:  # as Label Studio saves it
        value = value["choices"]
    if not isinstance(value, list):
        return _text(value, joins=False)
    names = [_text(label, joins=False) for label in value]
    return None if None in names else json.dumps(names, ensure_ascii=False)


def _text(value: Any, joins: bool) -> str | None:
    if value is MISSING:
        return ""
    if isinstance(value, list) and (joins or len(value) < 2):
        segments = [_text(segment, joins) for segment in value]
        return None if None in segments else " ".join(filter(None, segments))
    return scalar_text(value)
