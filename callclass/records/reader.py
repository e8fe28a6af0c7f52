"""The input of a command: its files as one stream of batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from callclass.core.errors import CallclassError
from callclass.core.files import input_name, open_input, seekable_input
from callclass.core.frozen import frozen
from callclass.records.bad_rows import MostlyBadError
from callclass.records.batch import BadRow, Batch, Parser
from callclass.records.binary_tables import PARQUET_SIGNATURE, refuse_binary_table, require_pyarrow
from callclass.records.blocks import (
    MAX_RECORD_BYTES,
    DecodingError,
    byte_blocks,
    is_decoded,
    line_count,
    lines_of,
    oversized,
    text_blocks,
    undecodable,
)
from callclass.records.fields import ColumnError, Field
from callclass.records.opening import Opening
from callclass.records.source import Source
from callclass.records.workbook import SIGNATURES, sheet_as_csv

# Each chunk has a fixed cost, so one of long rows takes in several blocks.
_FEWEST_ROWS, _MOST_BLOCKS = 2000, 4
_LEAST_SCANNED = 1 << 16  # characters


@frozen
class Chunk:
    """Whole records, not yet parsed, so that a worker process can do that."""

    parser: Parser
    content: Any  # text, or a block of Parquet
    first_line: int
    fields: Sequence[Field]
    encoding: str | None
    stop_at_bad_row: bool

    def size(self) -> int:
        return len(self.content) if isinstance(self.content, str) else int(self.content.nbytes)

    def parse(self) -> tuple[list[Batch], list[BadRow]]:
        bad: list[BadRow] = []
        parsed = self.parser.parse(self.content, self.first_line, bad)
        decoded = not isinstance(self.content, str) or is_decoded(self.content)
        problem = undecodable(self.encoding)
        bad = [row if is_decoded(row.record) else replace(row, problem=problem) for row in bad]
        batches = []
        for batch in parsed:
            faults: dict[int, str] = {}
            for wanted in self.fields:
                faults |= wanted.pattern_errors(batch.fields) | wanted.parse_in_place(batch.fields)
            if not decoded:
                faults.update(
                    (i, problem) for i, r in enumerate(batch.records) if not is_decoded(r)
                )
            batches.append(batch.without_faults(faults, bad))
        bad.sort()
        if bad and self.stop_at_bad_row:
            # The rows above the fault still come out, wherever the read happened to end.
            cut = [b.take([i for i, n in enumerate(b.lines) if n < bad[0].line]) for b in batches]
            return [batch for batch in cut if len(batch)], bad[:1]
        return batches, bad


class Reader:
    def __init__(self, source: Source, fields: Sequence[Field]) -> None:
        self._source, self._fields = source, fields
        self._good = self._bad = 0

    def batches(self) -> Iterator[Batch]:
        for chunk in self.chunks():
            if chunk:
                batches, bad = chunk.parse()
                self.account(chunk.parser.source, sum(map(len, batches)), bad)
                yield from batches
        self.finish()

    def chunks(self) -> Iterator[Chunk | None]:
        """Chunks in order, and None before each wait for more input."""
        for path in self._source.paths:
            with open_input(path) as file:
                yield from self.chunks_of(path, byte_blocks(file, path))

    def chunks_of(self, path: str, data: Iterator[bytes | None]) -> Iterator[Chunk | None]:
        """Those of one file that is already open."""
        source, name = self._source, input_name(path)
        while (first := next(data)) is None:
            yield None
        data = chain([first], data)
        blocks, other_sheets = text_blocks(data, source.encoding), list[str]()
        refuse_binary_table(name, first)
        if first.startswith(PARQUET_SIGNATURE) or source.format_of(path) == "parquet":
            yield from self._parquet_chunks(path, data)
            return
        if first.startswith(SIGNATURES):
            content = b"".join(filter(None, data))
            columns = {key for field in self._fields for key in field.names()}
            texts, other_sheets = sheet_as_csv(content, source.sheet, name, columns)
            blocks = iter(texts)
            source = replace(source, format="csv", delimiter=",")
        yield from _Chunker(Opening(name, source, self._fields, other_sheets)).chunks(blocks)

    def _parquet_chunks(self, path: str, data: Iterator[bytes | None]) -> Iterator[Chunk]:
        require_pyarrow()
        from callclass.records.parquet_file import blocks_in
        from callclass.records.parquet_format import ParquetParser

        name, parser, row = input_name(path), None, 1
        strict = not self._source.bad_rows.tolerated
        with seekable_input(path, filter(None, data)) as file:
            for block in blocks_in(file, name):
                if not block.num_columns:
                    return
                try:
                    parser = parser or ParquetParser(name, block.schema, self._fields)
                except ColumnError as error:
                    raise CallclassError(f"{name}: {error}") from None
                yield Chunk(parser, block, row, self._fields, None, strict)
                row += len(block)

    def account(self, name: str, good: int, bad: Sequence[BadRow]) -> None:
        """Tell it how each chunk parsed, in order."""
        self._source.bad_rows.add(name, bad, self._source.encoding)
        self._good += good
        self._bad += len(bad)

    def finish(self) -> None:
        if self._bad > self._good:
            raise MostlyBadError(
                f"{self._source.name()}: most rows are bad ({self._bad:,} of"
                f" {self._bad + self._good:,}); check --format, --encoding and the column names"
            )


class _Chunker:
    """Takes one file's blocks past its header, and cuts them where records end."""

    def __init__(self, opening: Opening) -> None:
        self._opening = opening
        self._text, self._line = "", 1  # what is not yet cut, and where that starts
        self._line_size = 0  # the mean in the last chunk
        self._started = False

    def chunks(self, blocks: Iterator[str | None]) -> Iterator[Chunk | None]:
        parser, scanned, size = None, 0, 0
        unscanned: list[str] = []
        try:
            for block in blocks:
                unscanned.append(block or "")
                ended, paused, size = block == "", block is None, size + len(block or "")
                # A long record is scanned only as it doubles, and a short file only at its end.
                least = min(_FEWEST_ROWS * self._line_size, _MOST_BLOCKS * len(block or "") - 1)
                due = min(max(2 * scanned, least, _LEAST_SCANNED), self._size_limit(parser))
                if ended or paused or size > due:
                    self._text, unscanned = "".join([self._text, *unscanned]), []
                    self._refuse_oversized_line(parser)
                    if parser := parser or self._read_header(ended):
                        yield from self._cut_records(parser, ended, paused)
                    size = len(self._text)
                    scanned = size if parser else 0
                if paused:
                    yield None
        except DecodingError as error:
            lines = line_count("".join([self._text, *unscanned])) + error.lines_ahead
            raise self._error(str(error), lines) from None

    def _size_limit(self, parser: Parser | None) -> int:
        return parser.size_limit(self._text) if parser else MAX_RECORD_BYTES

    def _read_header(self, ended: bool) -> Parser | None:
        found = self._opening.parser_for(self._text, ended or oversized(self._text))
        if found is None:
            return None
        parser, header_size = found
        self._cut(parser, header_size)
        return parser

    def _cut_records(self, parser: Parser, ended: bool, paused: bool) -> Iterator[Chunk]:
        size = len(self._text) if ended else parser.whole_records(self._text, paused)
        # Even an empty chunk has the header, which a table with no rows must pass on.
        if size or not self._started:
            self._started = True
            yield self._cut(parser, size)
        # An unclosed quote, whose line must stand alone.
        while oversized(self._text, limit := self._size_limit(parser)):
            self._refuse_oversized_line(parser)
            if limit > MAX_RECORD_BYTES:
                raise self._error(f"a JSON object of over {limit >> 20} MiB; write one call a line")
            yield self._cut(parser, len(lines_of(self._text)[0]))
            yield self._cut(parser, parser.whole_records(self._text, paused))

    def _refuse_oversized_line(self, parser: Parser | None) -> None:
        text, limit = self._text, self._size_limit(parser)
        if oversized(text, limit) and oversized(lines_of(text)[0].rstrip("\r\n"), limit):
            raise self._error(f"a record of more than {limit >> 20} MiB; write one call a line")

    def _error(self, problem: str, lines_ahead: int = 0) -> CallclassError:
        return CallclassError(f"{self._opening.name}:{self._line + lines_ahead}: {problem}")

    def _cut(self, parser: Parser, size: int) -> Chunk:
        source, text = self._opening.source, self._text[:size]
        strict = not source.bad_rows.tolerated
        chunk = Chunk(parser, text, self._line, self._opening.fields, source.encoding, strict)
        lines = line_count(text)
        self._text, self._line = self._text[size:], self._line + lines
        self._line_size = size // max(lines, 1)
        return chunk
