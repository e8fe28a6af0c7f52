"""Rows of any format, and the columns added to them, as Arrow's typed tables."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, get_args

import msgspec
import pyarrow as pa

from callclass.core.coded import Coded
from callclass.records.arrow_values import cell_of, values_in
from callclass.records.batch import Batch
from callclass.records.columns import Columns, JsonCells, SomeRows, distinct_names, places
from callclass.records.parquet_format import ParquetBatch
from callclass.records.tabular import TableBatch

_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_decode = json.JSONDecoder(
    parse_int=lambda digits: int(digits) if len(digits) <= 20 else digits,
    parse_constant=lambda name: None if name == "NaN" else float(name),  # pandas' missing value
).decode


def table_of(batch: Batch) -> pa.Table:
    """Parquet's columns keep their types, JSON's take those of their values, and cells are text."""
    if isinstance(batch, ParquetBatch):
        # Spark's metadata lists the columns, and would hide the new ones.
        metadata = {k: v for k, v in (batch.rows.schema.metadata or {}).items() if k == b"pandas"}
        return pa.table(batch.rows).replace_schema_metadata(metadata)
    if isinstance(batch, TableBatch):
        arrays = [_texts(cells) for _, cells in batch.columns()]
        return pa.table(arrays, distinct_names(batch, batch.names))
    places_of = {shape: places(shape) for shape in batch.shapes()}
    names: dict[tuple[str, int], str] = {}
    for shape, shape_places in places_of.items():
        names |= {p: name for p, name in zip(shape_places, shape, strict=True) if p not in names}
    # The batch's own objects hold numbers as text.
    objects = [
        dict(zip(places_of[tuple(found)], found.values(), strict=True))
        for found in map(_decode, batch.records)
    ]
    arrays = [_inferred([found.get(place) for found in objects]) for place in names]
    return pa.table(arrays, distinct_names(batch, names.values()))


def _inferred(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) < 2 or kinds == {int, float}:
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            return pa.array(values)
    return _as_text(values)


def _as_text(values: list[Any]) -> pa.Array:
    """For values that have no one type."""
    return _texts([None if value is None else cell_of(value) for value in values])


def arrays_of(columns: Columns) -> dict[str, pa.Array]:
    return {name: _array(cells) for name, cells in columns.items()}


def _array(cells: list[str] | Coded | SomeRows) -> pa.Array:
    if isinstance(cells, SomeRows):
        rows = [row if is_present else None for row, is_present in enumerate(cells.is_present)]
        return _array(cells.cells).take(pa.array(rows, pa.int64()))
    if isinstance(cells, Coded):
        return _texts(cells.values).take(cells.codes)
    if isinstance(cells, JsonCells):
        filled = cells if all(cells) else [cell or "null" for cell in cells]
        return pa.array(msgspec.json.decode(_encodable(f"[{','.join(filled)}]")), _type(cells.kind))
    return _texts(cells)


def _type(kind: type) -> pa.DataType:
    return _TYPES.get(kind) or pa.list_(_type(*get_args(kind)))


def _texts(cells: list[Any]) -> pa.Array:
    try:
        return pa.array(cells, pa.string())
    except UnicodeError:
        return pa.array([cell and _encodable(cell) for cell in cells], pa.string())


def _encodable(text: str) -> str:
    """JSON can hold half a surrogate pair, but UTF-8 cannot."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Every column of any of them, matched by name. Types that cannot be merged give text."""
    first, *others = schemas
    fields = dict(zip(places(first.names), first, strict=True))
    for schema in others:
        for place, field in zip(places(schema.names), schema, strict=True):
            fields[place] = _merged(fields.get(place, field), field)
    is_same = all(schema == first for schema in others)
    storable = (
        field.with_type(pa.string()) if _has_empty_struct(field.type) else field
        for field in fields.values()
    )
    merged = [field.with_nullable(field.nullable or not is_same) for field in storable]
    return pa.schema(merged, first.metadata if is_same else None)


def _merged(old: pa.Field, new: pa.Field) -> pa.Field:
    pair = [pa.schema([field]) for field in (old, new.with_name(old.name))]
    with suppress(pa.ArrowException):
        return pa.unify_schemas(pair, promote_options="permissive")[0]
    return old.with_type(pa.string())


def _has_empty_struct(kind: pa.DataType) -> bool:
    """Parquet has no type for `{}`."""
    inner = [kind.field(place).type for place in range(kind.num_fields)]
    return any(map(_has_empty_struct, inner)) if inner else bool(pa.types.is_struct(kind))


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """To a `common_schema` of its own and others."""
    found = dict(zip(places(table.column_names), table.columns, strict=True))
    columns = [
        _cast(found[place], kind) if place in found else pa.nulls(len(table), kind)
        for place, kind in zip(places(schema.names), schema.types, strict=True)
    ]
    return pa.table(columns, schema=schema)


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if column.type == kind:
        return column
    if kind == pa.string():
        return pa.chunked_array([_as_text(values_in(column.combine_chunks()))])
    if pa.types.is_nested(kind):  # the library's cast breaks a list of structs with a null field
        return pa.chunked_array([pa.array(column.to_pylist(), kind)])
    return column.cast(kind)
