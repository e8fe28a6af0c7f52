"""Rows out as TSV, CSV or JSONL."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import repeat
from json.encoder import encode_basestring
from typing import TypeAlias

from callclass.core import numbers
from callclass.core.coded import Coded
from callclass.core.files import Sink
from callclass.records.batch import Batch, Format, chosen
from callclass.records.columns import (
    Columns,
    JsonCells,
    SomeRows,
    check_unused,
    distinct_names,
    places,
)
from callclass.records.csv_format import csv_records
from callclass.records.quoting import on_one_line, tsv_cells
from callclass.records.tabular import TableBatch

# What records are made of, in order: a value for each row, or one string for them all.
Pieces: TypeAlias = list[list[str] | Coded | str]


class TextWriter:
    """The first batch fixes a table's columns."""

    def __init__(
        self, sink: Sink, format: Format, header: bool, first: Batch, added: Columns
    ) -> None:
        self._sink, self._format = sink, format
        self._names = next(iter(first.shapes()), ())
        # A column that only some rows have needs the first row to have it. A table's first batch
        # may be only its header, so a table never gains one.
        self._added = [
            name
            for name, cells in added.items()
            if not isinstance(cells, SomeRows) or (first.format == "jsonl" and cells.is_present[0])
        ]
        names = [*self._names, *self._added]
        check_unused(first, self._added)
        has_header = header and format != "jsonl" and bool(self._names)
        top = _delimited(format, [[name] for name in names]) if has_header else []
        sink.write(_start(format) + _encoded(_interleaved(top, 1)))

    def render(self, batch: Batch, added: Columns) -> bytes:
        return _encoded(_interleaved(self._pieces(batch, added), len(batch)))

    def reordered(self, parts: Sequence[tuple[Batch, Columns]], order: list[int]) -> bytes:
        records: list[str] = []
        for batch, added in parts:
            pieces = self._pieces(batch, added)
            columns = (repeat(p, len(batch)) if isinstance(p, str) else p for p in pieces)
            records += map("".join, zip(*columns, strict=True))
        return _encoded("".join(chosen(records, order)))

    def write(self, rendered: bytes) -> None:
        self._sink.write(rendered)

    def close(self) -> None:
        """Text has no footer."""

    def _pieces(self, batch: Batch, added: Columns) -> Pieces:
        if self._format == "jsonl":
            check_unused(batch, added)
            return _json_pieces(batch, added)
        for name in added.keys() - set(self._added):
            if not isinstance(added[name], SomeRows):
                raise batch.error(0, f"the first record has no column {name!r}; give --to jsonl")
        check_unused(batch, added.keys() & self._added)
        found = (added.get(name, [""] * len(batch)) for name in self._added)
        columns = [cells.filled() if isinstance(cells, SomeRows) else cells for cells in found]
        if self._format == "csv":
            return [csv_records([*self._aligned(batch), *map(list, columns)]), "\n"]
        quoted = (
            cells if isinstance(cells, JsonCells) else _converted(tsv_cells, cells)
            for cells in columns
        )
        return _tabbed([*self._aligned(batch, as_tsv=True), *quoted])

    def _aligned(self, batch: Batch, *, as_tsv: bool = False) -> list[list[str]]:
        """The batch's columns, in the order of the first record's."""
        if as_tsv and isinstance(batch, TableBatch) and batch.format == "tsv":
            columns = list(zip(batch.names, map(on_one_line, batch.cells), strict=True))
        else:
            columns = [(n, tsv_cells(cells) if as_tsv else cells) for n, cells in batch.columns()]
        wanted = places(self._names)
        for shape, row in batch.shapes().items():
            for place, name in zip(places(shape), shape, strict=True):
                if place not in wanted:
                    raise batch.error(
                        row, f"the first record has no column {name!r}; give --to jsonl to keep it"
                    )
        found = dict(zip(places([name for name, _ in columns]), columns, strict=True))
        return [found[place][1] if place in found else [""] * len(batch) for place in wanted]


def result_text(
    columns: Mapping[str, Sequence[object]], format: Format, header: bool, *, is_first: bool
) -> bytes:
    """One part of a result table."""
    has_header = header and is_first
    rows = len(next(iter(columns.values())))
    if format == "jsonl":
        values = {name: JsonCells(map(_json_cell, v), object) for name, v in columns.items()}
        pieces = _members("{", values)
    else:
        cells = [[name] * has_header + list(map(result_cell, v)) for name, v in columns.items()]
        pieces, rows = _delimited(format, cells), rows + has_header
    return _start(format) * is_first + _encoded(_interleaved(pieces, rows))


def _converted(
    convert: Callable[[list[str]], list[str]], cells: list[str] | Coded
) -> list[str] | Coded:
    return Coded(convert(cells.values), cells.codes) if isinstance(cells, Coded) else convert(cells)


def _merged(pieces: Pieces) -> Pieces:
    """The fewer there are, the quicker they are joined."""
    merged = pieces[:1]
    for piece in pieces[1:]:
        last = merged[-1]
        if isinstance(last, Coded) and isinstance(piece, str):
            merged[-1] = Coded([value + piece for value in last.values], last.codes)
        elif isinstance(last, str) and isinstance(piece, Coded):
            merged[-1] = Coded([last + value for value in piece.values], piece.codes)
        else:
            merged.append(piece)
    return merged


def _interleaved(pieces: Pieces, rows: int) -> str:
    pieces = _merged(pieces)
    row = [piece if isinstance(piece, str) else "" for piece in pieces]
    flat = row * rows
    for place, piece in enumerate(pieces):
        if not isinstance(piece, str):
            flat[place :: len(pieces)] = piece
    return "".join(flat)


def _encoded(text: str) -> bytes:
    # JSON can hold half a surrogate pair, but UTF-8 cannot, so that stays escaped.
    return text.encode("utf-8", "backslashreplace")


def result_cell(value: object) -> str:
    if isinstance(value, float):
        return numbers.format_number(value)
    return "" if value is None else str(value)


def _json_cell(value: object) -> str:
    return encode_basestring(value) if isinstance(value, str) else result_cell(value)


def _delimited(format: Format, columns: list[list[str]]) -> Pieces:
    return [csv_records(columns), "\n"] if format == "csv" else _tabbed(map(tsv_cells, columns))


def _tabbed(columns: Iterable[list[str] | Coded]) -> Pieces:
    pieces: Pieces = []
    for cells in columns:
        pieces += [cells, "\t"]
    return [*pieces[:-1], "\n"]


def _json_pieces(batch: Batch, added: Columns) -> Pieces:
    if batch.format == "jsonl":
        return [list(map(str.removesuffix, batch.records, repeat("}"))), *_members(", ", added)]
    names, cells = zip(*batch.typed_columns(), strict=True)
    return _members("{", {**dict(zip(distinct_names(batch, names), cells, strict=True)), **added})


def _members(opening: str, columns: Columns) -> Pieces:
    """The rest of a JSON object."""
    pieces: Pieces = []
    for name, cells in columns.items():
        key = f"{', ' if pieces else opening}{encode_basestring(name)}: "
        if isinstance(cells, SomeRows):
            values = zip(_json_values(cells.cells), cells.is_present, strict=True)
            pieces.append([key + value if is_present else "" for value, is_present in values])
        else:
            pieces += [key, _json_values(cells)]
    return [*pieces, "}\n"]


def _json_values(cells: list[str] | Coded) -> list[str] | Coded:
    if isinstance(cells, JsonCells):
        return cells if all(cells) else [cell or "null" for cell in cells]
    return _converted(lambda texts: list(map(encode_basestring, texts)), cells)


def _start(format: Format) -> bytes:
    """Excel needs a BOM to read CSV as UTF-8."""
    return "\ufeff".encode() if format == "csv" else b""
