"""Dataclasses to the named arrays of a model file."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from itertools import count
from typing import Any, TypeAlias

import numpy as np

from callclass.core.arrays import Array, Floats, Ints, Keys, Sparse
from callclass.core.field_types import SCALARS, FieldType, field_types, side_for
from callclass.core.stored import FromHolder, SharesWithFirst

Arrays: TypeAlias = dict[str, Array]


def arrays_of(value: Any, declared: type | None = None) -> Arrays:
    """A dataclass's arrays. Give `declared` if it will be read as an abstract class."""
    arrays = {"kind": text_array(type(value).__name__)} if inspect.isabstract(declared) else {}
    for name, types in field_types(value.__class__).items():
        if FromHolder not in types[0].marks:
            arrays |= _field_arrays(name, getattr(value, name), types)
    return arrays


def nested(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """Arrays that `Stored.part(prefix)` finds again."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def text_array(text: str) -> Array:
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), dtype=np.uint8)


def string_array(strings: Iterable[str]) -> Array:
    """Each string ends in a character that none of them holds: a line break, if possible."""
    strings = list(strings)
    joined = "".join(strings)
    end = next(end for end in map(chr, count(ord("\n"))) if end not in joined)
    return text_array(end.join([*strings, ""]))


def _field_arrays(name: str, value: Any, types: list[FieldType]) -> Arrays:
    if value is None:
        return {f"{name}/none": np.zeros(0, np.int8)}
    declared = side_for(
        types, is_single_array=not (is_dataclass(value) or hasattr(value, "indptr"))
    )
    kind = declared.kind
    if kind in (Floats, Ints, Keys):
        return {name: value}
    if kind in SCALARS:
        return {name: np.array([value], SCALARS[kind])}
    if kind is str:
        return {name: text_array(value)}
    if kind in (list[str], frozenset[str]):
        return {name: string_array(value if kind == list[str] else sorted(value))}
    if kind is Sparse:
        columns = value.shape[1]
        indices = value.indices.astype(np.int16) if columns < 1 << 15 else value.indices
        parts = {"data": value.data, "indices": indices, "indptr": value.indptr}
        return nested(name, {**parts, "columns": np.array([columns])})
    return nested(name, _item_arrays(value, declared) if kind is tuple else arrays_of(value, kind))


def _item_arrays(items: tuple[object, ...], declared: FieldType) -> Arrays:
    arrays = {"count": np.array([len(items)])}
    for place, item in enumerate(items):
        for name, array in _field_arrays(str(place), item, declared.items).items():
            first = arrays.get("0" + name.removeprefix(str(place)))
            # Scalars stay, so that every item has an array and `count` can be checked.
            may_share = SharesWithFirst in declared.marks and first is not None and array.size > 1
            if not (may_share and np.array_equal(array, first)):  # type: ignore[arg-type]
                arrays[name] = array
    return arrays
