"""The input of a command: its files as one stream of batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from callclass.errors import CallclassError
from callclass.streams.bad_rows import BadRows, MostlyBadError
from callclass.streams.batch import BadRow, Batch, Format, Parsed, Parser, rows_except
from callclass.streams.blocks import (
    MAX_RECORD_BYTES,
    LineError,
    is_decoded,
    line_blocks,
    oversized,
    undecodable,
)
from callclass.streams.fields import Field, label_field, text_field
from callclass.streams.files import STANDARD, input_name, open_input
from callclass.streams.opening import Opening


@dataclass(frozen=True)
class Source:
    """What the input options say."""

    paths: Sequence[str] = (STANDARD,)
    format: Format | None = None
    encoding: str | None = None
    columns: Sequence[str] = ()
    text_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()
    prefix: str = ""
    bad_rows: BadRows = field(default_factory=BadRows)
    usual_text: Sequence[str] = ()  # tried before the usual names, if none is chosen
    is_side_file: bool = False

    def text(self, unless: Sequence[str] = ()) -> Field:
        return text_field(self.text_columns, self.usual_text, unless)

    def label(self, *, optional: bool = False) -> Field:
        return label_field(self.label_columns, optional=optional)

    def alike(self, path: str) -> "Source":
        """Another file with the same layout, such as a test set."""
        return replace(self, paths=(path,))

    def beside(self, path: str) -> "Source":
        """Another file of texts, such as a pool, whose layout may differ."""
        usual = (*self.text_columns, *self.usual_text)
        return Source(
            (path,),
            encoding=self.encoding,
            prefix=self.prefix,
            bad_rows=self.bad_rows,
            usual_text=usual,
            is_side_file=True,
        )

    def name(self) -> str:
        more = f" and {len(self.paths) - 1} more" if len(self.paths) > 1 else ""
        return input_name(self.paths[0]) + more


@dataclass(frozen=True)
class Chunk:
    """Whole records, not yet parsed, so that a worker process can do that."""

    parser: Parser
    text: str
    first_line: int
    fields: Sequence[Field]
    encoding: str | None
    stop_at_bad_row: bool

    def parse(self) -> Parsed:
        parsed = self.parser.parse(self.text, self.first_line)
        decoded = is_decoded(self.text)
        problem = undecodable(self.encoding)
        bad = [
            row if is_decoded(row.record) else replace(row, problem=problem) for row in parsed.bad
        ]
        batches = []
        for batch in parsed.batches:
            faults: dict[int, str] = {}
            for wanted in self.fields:
                faults.update(wanted.misfits(batch.fields))
            if not decoded:
                faults.update(
                    (i, problem) for i, r in enumerate(batch.records) if not is_decoded(r)
                )
            bad += (
                BadRow(batch.lines[row], why, batch.records[row]) for row, why in faults.items()
            )
            batches.append(batch.take(rows_except(len(batch), faults)) if faults else batch)
        bad.sort()
        if bad and self.stop_at_bad_row:
            # The rows above the fault still come out, wherever the read happened to end.
            cut = [b.take([i for i, n in enumerate(b.lines) if n < bad[0].line]) for b in batches]
            return Parsed([batch for batch in cut if len(batch)], bad[:1])
        return Parsed(batches, bad)


class Reader:
    def __init__(self, source: Source, fields: Sequence[Field]) -> None:
        self._source, self._fields = source, fields
        self._good = self._bad = 0

    def batches(self) -> Iterator[Batch]:
        for chunk in self.chunks():
            if chunk:
                parsed = chunk.parse()
                self.account(chunk.parser.source, sum(map(len, parsed.batches)), parsed.bad)
                yield from parsed.batches
        self.finish()

    def chunks(self) -> Iterator[Chunk | None]:
        """Chunks in order, and None before each wait for more input."""
        for path in self._source.paths:
            with open_input(path) as file:
                blocks = line_blocks(file, path, self._source.encoding)
                yield from _Chunker(self._source, self._fields, path).chunks(blocks)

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

    def __init__(self, source: Source, fields: Sequence[Field], path: str) -> None:
        self._source, self._fields = source, fields
        self._opening = Opening(
            input_name(path), source.format, source.columns, fields, source.is_side_file
        )
        self._text, self._line = "", 1

    def chunks(self, blocks: Iterator[str | None]) -> Iterator[Chunk | None]:
        parser, unfinished = None, 0
        try:
            for block in blocks:
                self._text += block or ""
                parser = parser or self._read_header()
                # A record that goes on and on is looked at again only as it doubles.
                is_due = len(self._text) > (2 * unfinished if block else unfinished)
                is_due = is_due or bool(
                    block and (not unfinished or len(self._text) > MAX_RECORD_BYTES)
                )
                if parser and is_due:
                    yield self._cut(parser, parser.whole_records(self._text))
                    while oversized(self._text):  # an unclosed quote: its line is a bad row
                        yield self._cut(parser, self._text.index("\n") + 1)
                        yield self._cut(parser, parser.whole_records(self._text))
                    unfinished = len(self._text)
                if block is None:
                    yield None
        except LineError as error:
            line = self._line + self._text.count("\n") + error.lines_ahead
            raise CallclassError(f"{self._opening.source}:{line}: {error}") from None
        if parser is None:
            self._opening.close()
        elif self._text:
            yield self._cut(parser, len(self._text))

    def _read_header(self) -> Parser | None:
        while self._text:
            first = self._text[: self._text.index("\n")]
            if 4 * first.count("\0") > len(first):  # UTF-16 or UTF-32, read as UTF-8
                raise self._garbled()
            parser, is_record = self._opening.offer(first) or (None, False)
            if not is_record:
                if not is_decoded(first):  # a record would only be a bad row
                    raise self._garbled()
                self._text, self._line = self._text[len(first) + 1 :], self._line + 1
            if parser:
                return parser
        return None

    def _garbled(self) -> CallclassError:
        problem = undecodable(self._source.encoding)
        return CallclassError(f"{self._opening.source}:{self._line}: {problem}")

    def _cut(self, parser: Parser, size: int) -> Chunk:
        source, text = self._source, self._text[:size]
        strict = not source.bad_rows.tolerated
        chunk = Chunk(parser, text, self._line, self._fields, source.encoding, strict)
        self._text, self._line = self._text[size:], self._line + text.count("\n")
        return chunk
