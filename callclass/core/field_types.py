"""The annotations of a stored dataclass, taken apart."""

from dataclasses import fields
from functools import cache
from importlib import import_module
from types import NoneType, UnionType
from typing import Annotated, Any, ForwardRef, NamedTuple, Union, get_args, get_origin

import numpy as np

from callclass.core.arrays import Floats, Ints, Keys
from callclass.core.stored import ImportedFrom

SCALARS = {bool: np.int8, int: np.int64, float: np.float64}
SINGLE_ARRAYS = Floats, Ints, Keys, *SCALARS, str, list[str], frozenset[str]


class FieldType(NamedTuple):
    """An annotation, or one side of a union."""

    kind: Any
    marks: dict[type, Any]  # such as its `Shape`, by their classes
    items: "list[FieldType]"  # of a tuple


@cache
def field_types(kind: Any) -> dict[str, list[FieldType]]:
    """For each field, the sides of its union, or its one type."""
    return {entry.name: _parsed(entry.type, {}) for entry in fields(kind) if entry.init}


def _parsed(hint: Any, marks: dict[type, Any]) -> list[FieldType]:
    """The sides of a union, with None last."""
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, ForwardRef):
        hint = getattr(import_module(marks[ImportedFrom].module), hint.__forward_arg__)
    if origin is Annotated:
        more = {mark if isinstance(mark, type) else type(mark): mark for mark in arguments[1:]}
        return _parsed(arguments[0], marks | more)
    if origin in (Union, UnionType):
        sides = [parsed for side in arguments for parsed in _parsed(side, marks)]
        return sorted(sides, key=lambda side: side.kind is NoneType)
    items = _parsed(arguments[0], {}) if origin is tuple else []
    return [FieldType(hint if hint in SINGLE_ARRAYS else origin or hint, marks, items)]


def side_for(types: list[FieldType], *, is_single_array: bool) -> FieldType:
    """The side of a union that is stored as one array, or else as several."""
    for side in types:
        if side.kind is not NoneType and (side.kind in SINGLE_ARRAYS) == is_single_array:
            return side
    return types[0]
