"""What TSV, CSV and plain lines share: named columns of cells."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from callclass.core.frozen import frozen
from callclass.records.batch import BadRow, Batch, Format, Parser, chosen, rows_except
from callclass.records.fields import Field, column_key, fields_of_table
from callclass.records.quoting import unquoted


@frozen
class TableBatch(Batch):
    names: tuple[str, ...]
    cells: list[list[str]]  # by column; TSV cells keep their quotes

    def take(self, rows: Sequence[int]) -> Self:
        return replace(super().take(rows), cells=[chosen(cells, rows) for cells in self.cells])

    def shapes(self) -> dict[tuple[str, ...], int]:
        return {self.names: 0}

    def values(self, position: int) -> list[str]:
        cells = self.cells[position]
        return unquoted(cells) if self.format == "tsv" else cells

    def columns(self) -> list[tuple[str, list[str]]]:
        return [(name, self.values(position)) for position, name in enumerate(self.names)]

    def values_of(self, field: Field) -> list[Any] | None:
        positions = field.find(self.names)
        return field.values(self.by_name(positions), {}) if positions else None

    def by_name(self, positions: Sequence[int]) -> dict[str, list[str]]:
        return {self.names[position]: self.values(position) for position in positions}

    def without(self, name: str) -> Self:
        kept = [i for i, column in enumerate(self.names) if column_key(column) != column_key(name)]
        if len(kept) == len(self.names):
            return self
        return replace(self, names=tuple(chosen(self.names, kept)), cells=chosen(self.cells, kept))


class TableParser(Parser):
    def __init__(
        self,
        source: str,
        format: Format,
        delimiter: str,
        names: Sequence[str],
        fields: Sequence[Field],
    ) -> None:
        """Raises ColumnError unless `names` is a usable header."""
        self.source, self.format, self.delimiter = source, format, delimiter
        self.names = tuple(names)
        self._positions = {field.role: field.find(names) for field in fields}
        present = {role for role, positions in self._positions.items() if positions}
        self._fields = fields_of_table(fields, present, names)
        self._keys = list(map(column_key, names))

    @abstractmethod
    def split(self, text: str, first_line: int, bad: list[BadRow]) -> TableBatch:
        """Cut lines into cells, adding to `bad` the records that cannot be."""

    def parse(self, text: str, first_line: int, bad: list[BadRow]) -> list[Batch]:
        batch = self.split(text, first_line, bad)
        if len(self.names) > 1 and (skipped := self._rows_to_skip(batch)):
            batch = batch.take(rows_except(len(batch), skipped))
        faults: dict[int, str] = {}
        for field in self._fields:
            columns = batch.by_name(self._positions[field.role])
            batch.fields[field.role] = field.values(columns, faults)
        return [batch.without_faults(faults, bad)]

    def batch(self, records: list[str], lines: Sequence[int], cells: list[list[str]]) -> TableBatch:
        return TableBatch(self.source, self.format, records, lines, {}, self.names, cells)

    def misshapen(self, line: int, record: str, cells: int) -> BadRow:
        width = len(self.names)
        advice = (
            f"put quotes round a value that holds {self.delimiter!r}"
            if cells > width
            else "if it is no call, set it aside with --bad-rows FILE"
        )
        found = f"{cells} cell{'s' * (cells != 1)}"
        return BadRow(line, f"{found} where the header has {width}; {advice}", record)

    def _rows_to_skip(self, batch: TableBatch) -> list[int]:
        """The wholly empty rows and the repeats of the header."""
        # Few rows pass on their first cell, so try that one alone first.
        firsts, first_keys = _keys(batch.values(0)), {"", self._keys[0]}
        if first_keys.isdisjoint(firsts):
            return []
        rows = [row for row, key in enumerate(firsts) if key in first_keys]
        suspects = zip(*(_keys(values) for _, values in batch.take(rows).columns()), strict=True)
        return [
            row
            for row, keys in zip(rows, suspects, strict=True)
            if not any(keys) or list(keys) == self._keys
        ]


def _keys(cells: list[str]) -> list[str]:
    return list(map(str.casefold, map(str.strip, cells)))
