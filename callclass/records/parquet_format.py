"""Parquet's rows as batches. They stay Arrow's columns, and only wanted values are converted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import pyarrow as pa

from callclass.core.frozen import frozen
from callclass.records.arrow_values import as_json, cell_of, taken, values_in
from callclass.records.batch import BadRow, Batch, Parser, chosen
from callclass.records.columns import JsonCells
from callclass.records.fields import Field, column_key, fields_of_table, note_lacking
from callclass.records.json_paths import candidates, field_values, paths_of


@frozen
class _JsonRecords(Sequence[str]):
    """Rows as JSON objects, which are made only if one is asked for."""

    rows: pa.RecordBatch

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: Any) -> Any:
        return self._texts[row]

    @cached_property
    def _texts(self) -> list[str]:
        rows = zip(*map(values_in, self.rows.columns), strict=True)
        return [as_json(dict(zip(self.rows.schema.names, row, strict=True))) for row in rows]


@frozen
class ParquetBatch(Batch):
    rows: pa.RecordBatch

    def take(self, rows: Sequence[int]) -> Self:
        fields = {role: chosen(values, rows) for role, values in self.fields.items()}
        kept = self._with(taken(self.rows, rows))
        return replace(kept, lines=chosen(self.lines, rows), fields=fields)

    def _with(self, rows: pa.RecordBatch) -> Self:
        return replace(self, rows=rows, records=_JsonRecords(rows))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.rows.schema.names)

    def shapes(self) -> dict[tuple[str, ...], int]:
        return {self.names: 0}

    def columns(self) -> list[tuple[str, list[str]]]:
        cells = (list(map(cell_of, values_in(column))) for column in self.rows.columns)
        return list(zip(self.names, cells, strict=True))

    def typed_columns(self) -> list[tuple[str, list[str]]]:
        cells = (JsonCells(map(as_json, values_in(column)), object) for column in self.rows.columns)
        return list(zip(self.names, cells, strict=True))

    def values_of(self, field: Field, faults: dict[int, str] | None = None) -> list[Any] | None:
        found = candidates(field, self.names, lambda name: values_in(self.rows[name]))
        return field_values(field, found, {} if faults is None else faults) if found else None

    def without(self, name: str) -> Self:
        kept = [i for i, column in enumerate(self.names) if column_key(column) != column_key(name)]
        return self._with(self.rows.select(kept))


class ParquetParser(Parser):
    def __init__(self, source: str, schema: pa.Schema, fields: Sequence[Field]) -> None:
        """Raises ColumnError if the schema lacks a column that is needed."""
        self.source, self.format = source, "parquet"
        names = {field.role: [*schema.names, *paths_of(field, schema.names)] for field in fields}
        found = {field.role for field in fields if field.find(names[field.role])}
        self._fields = fields_of_table(fields, found, schema.names)
        for field in self._fields:
            note_lacking(source, field, names[field.role])

    def parse(self, rows: pa.RecordBatch, first_line: int, bad: list[BadRow]) -> list[Batch]:
        numbers = range(first_line, first_line + len(rows))
        batch = ParquetBatch(self.source, "parquet", _JsonRecords(rows), numbers, {}, rows)
        faults: dict[int, str] = {}
        for field in self._fields:
            batch.fields[field.role] = batch.values_of(field, faults) or []
        return [batch.without_faults(faults, bad)]
