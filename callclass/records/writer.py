"""Rows out: each input record with new columns after it, or a table made from nothing."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from callclass.core.errors import UsageError
from callclass.core.files import Sink, ending
from callclass.core.frozen import frozen
from callclass.records.batch import FORMAT_OF_ENDING, Batch, Format, chosen
from callclass.records.binary_tables import require_pyarrow
from callclass.records.columns import Columns, JsonCells, like
from callclass.records.table import Table
from callclass.records.text_writer import TextWriter, result_cell, result_text

if TYPE_CHECKING:
    from callclass.records.parquet_writer import ParquetWriter

Result: TypeAlias = Mapping[str, Sequence[object]]
_ROWS_AT_ONCE = 1 << 14


class RowWriter(Protocol):
    """Rendering writes nothing, so a worker process can do it."""

    def render(self, batch: Batch, added: Columns) -> Any: ...

    def reordered(self, parts: Sequence[tuple[Batch, Columns]], order: list[int]) -> Any:
        """The rows of all the parts, rendered in this order."""

    def write(self, rendered: Any, /) -> None: ...

    def close(self) -> None: ...


@frozen
class Destination:
    """An open output, and what the output options say."""

    sink: Sink
    to: Format | None = None
    header: bool = True

    def __post_init__(self) -> None:
        if self.is_parquet:
            require_pyarrow()
            if self.sink.is_terminal():
                raise UsageError("Parquet is not text; give -o FILE, or redirect the output")

    @property
    def is_parquet(self) -> bool:
        return self.format_for("tsv") == "parquet"

    def format_for(self, input_format: Format) -> Format:
        by_input: Format = "jsonl" if input_format == "jsonl" else "tsv"
        return self.to or FORMAT_OF_ENDING.get(ending(self.sink.path), by_input)

    def row_writer(self, first: Batch, added: Columns, *, is_one_file: bool) -> RowWriter:
        """For rows that start with this batch."""
        if self.is_parquet:
            return self.parquet_writer(is_uniform=is_one_file and first.format != "jsonl")
        return TextWriter(self.sink, self.format_for(first.format), self.header, first, added)

    def write_nothing(self) -> None:
        """Of an input that has not even columns. An empty file would be no Parquet."""
        write_tables(self, [])

    def parquet_writer(self, *, is_uniform: bool) -> "ParquetWriter":
        from callclass.records.parquet_writer import ParquetWriter

        return ParquetWriter(self.sink, is_uniform=is_uniform)


def write_rows(
    destination: Destination,
    table: Table,
    rows: Sequence[int],
    added: Mapping[str, list[str]] | None = None,
) -> None:
    """Write some rows of a table that kept its records. `added` has a value for each of those."""
    added = added or {}
    first = next((batch for batch in table.batches if batch.shapes()), None)
    if first is None:
        destination.write_nothing()
        return

    def part(batch: Batch, start: int, places: list[int]) -> tuple[Batch, Columns]:
        columns = {name: like(cells, chosen(cells, places)) for name, cells in added.items()}
        return batch.take([rows[place] - start for place in places]), columns

    is_one_file = all(batch.source == first.source for batch in table.batches)
    writer = destination.row_writer(first, added, is_one_file=is_one_file)
    for start in range(0, max(len(rows), 1), _ROWS_AT_ONCE):
        places = sorted(range(start, min(start + _ROWS_AT_ONCE, len(rows))), key=rows.__getitem__)
        parts = [
            part(table.batches[index], table.starts[index], list(group))
            for index, group in groupby(places, lambda place: table.batch_of(rows[place]))
        ]
        order = sorted(range(len(places)), key=places.__getitem__)
        # With no rows, Parquet still needs the columns' types.
        writer.write(writer.reordered(parts or [part(first, 0, [])], order))
    writer.close()


def write_table(destination: Destination, result: Result, input_format: Format = "tsv") -> None:
    """Floats get four decimals. None and NaN are empty, or null."""
    write_tables(destination, [result], input_format)


def write_tables(
    destination: Destination, parts: Iterable[Result], input_format: Format = "tsv"
) -> None:
    """A result that is made a part at a time."""
    if destination.is_parquet:
        writer = destination.parquet_writer(is_uniform=False)
        for part in parts:
            writer.write_columns({name: _typed(values) for name, values in part.items()})
        writer.close()
        return
    format = destination.format_for(input_format)
    for number, part in enumerate(parts):
        destination.sink.write(result_text(part, format, destination.header, is_first=not number))


def _typed(values: Sequence[object]) -> list[str]:
    """A column is of numbers only if all its values are."""
    cells, kinds = list(map(result_cell, values)), set(map(type, values)) - {type(None)}
    if not kinds or bool in kinds or not all(issubclass(kind, Real) for kind in kinds):
        return cells
    is_whole = all(issubclass(kind, Integral) for kind in kinds)
    return JsonCells(cells, int if is_whole else float)
