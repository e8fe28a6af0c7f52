"""Arrow's columns as the values that JSON has, and as cells."""

import base64
import json
from collections.abc import Sequence
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from callclass.records.batch import chosen
from callclass.records.json_text import scalar_text

types = pa.types


def simplified(column: pa.Array) -> pa.Array:
    """With no dictionaries, and with text in place of the types that JSON lacks."""
    kind = column.type
    if types.is_dictionary(kind):
        column = column.dictionary_decode()
    elif types.is_float32(kind):  # or 0.1 would be 0.10000000149
        return column.cast(pa.string()).cast(pa.float64())
    if (simple := _simple_type(kind)) != column.type:
        column = column.cast(simple, safe=False)
    if types.is_timestamp(kind) or types.is_time(kind):
        return pc.replace_substring_regex(column, r"\.0+([Z+-]|$)", r"\1")
    return column


def _simple_type(kind: pa.DataType) -> pa.DataType:
    if types.is_dictionary(kind):
        return _simple_type(kind.value_type)
    if types.is_struct(kind):
        return pa.struct([field.with_type(_simple_type(field.type)) for field in kind])
    if types.is_map(kind):
        return pa.map_(_simple_type(kind.key_type), _simple_type(kind.item_type))
    if types.is_nested(kind):
        return pa.list_(_simple_type(kind.value_type))
    if types.is_duration(kind):  # as text it would lose its unit
        return pa.duration("us")
    is_text = types.is_temporal(kind) or types.is_decimal(kind) or types.is_null(kind)
    is_text = is_text or types.is_string_view(kind)
    return pa.string() if is_text else kind


def values_in(column: pa.Array) -> list[Any]:
    """As if they had been read from JSON."""
    column = simplified(column)
    if types.is_nested(column.type):
        # The option makes the library five times as slow.
        return list(column.to_pylist(maps_as_pydicts="lossy" if _has_map(column.type) else None))
    values: list[Any] = column.to_pylist()
    if column.type == pa.string() or set(map(type, values)) <= {str, int, float, bool, type(None)}:
        return values
    return [None if value is None else _text(value) for value in values]


def _has_map(kind: pa.DataType) -> bool:
    inner = (kind.field(place).type for place in range(kind.num_fields))
    return types.is_map(kind) or any(map(_has_map, inner))


def _text(value: object) -> str:
    """Hive and Impala store text as bytes."""
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return base64.b64encode(value).decode()


def taken(table: pa.Table | pa.RecordBatch, rows: Sequence[int]) -> pa.Table | pa.RecordBatch:
    indices = pa.array(rows, pa.int64())

    def take(column: pa.Array) -> pa.Array:
        try:
            return column.take(indices)
        except NotImplementedError:  # for string views
            return pa.array(chosen(column.to_pylist(), rows), column.type)

    return table.from_arrays(list(map(take, table.columns)), schema=table.schema)


def as_json(value: object) -> str:
    try:
        return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    except UnicodeError:  # half a surrogate pair, which came from JSON
        return json.dumps(value)


def cell_of(value: object) -> str:
    """As a table holds it: a list or an object is JSON."""
    text = scalar_text(value)
    return as_json(value) if text is None else text
