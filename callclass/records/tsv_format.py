"""TSV, and tables with unusual delimiters. They have no standard, so a quote may be just a quote.

A line that splits into a whole row is one. Otherwise quotes may hold delimiters and line breaks.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import repeat

from callclass.records.batch import BadRow, chosen
from callclass.records.blocks import line_count, lines_of, whole_lines, with_line_feeds
from callclass.records.fields import Field
from callclass.records.quoting import QUOTED, UNCLOSED, unquoted
from callclass.records.tabular import TableBatch, TableParser

_UNCLOSED = re.compile(UNCLOSED)
_LINE = re.compile(r"([^\r\n]*+)(?:\r\n|[\r\n])")


def tsv_header(text: str, delimiter: str) -> tuple[list[str], int]:
    """The first record's cells, and how many characters it takes. No cells if it is unfinished."""
    cells, size = _quoted_record(text, 0, delimiter) or ([], 0)
    return unquoted(cells), size


class TsvParser(TableParser):
    def __init__(
        self, source: str, delimiter: str, names: Sequence[str], fields: Sequence[Field]
    ) -> None:
        super().__init__(source, "tsv", delimiter, names, fields)
        mark = re.escape(delimiter)
        # A cell that opens a quote, and does not close it before a delimiter or the line's end.
        self._open_cell = re.compile(
            rf'"(?:(?<![^\r\n]")|(?<={mark}"))'
            rf'(?:(?:(?!{mark})[^"\r\n]|"")*+|(?:\\"|(?!{mark})[^"\r\n])*+)(?:{mark}|[\r\n])'
        )

    def whole_records(self, text: str, paused: bool) -> int:
        text = whole_lines(text)
        for start, _, cells in self._quoted_records(text):
            # A live stream must not wait for ever on an unpaired quote among whole rows.
            if cells is None and not (paused and self._are_rows(text[start:], 2)):
                return start
        return len(text)

    def split(self, text: str, first_line: int, bad: list[BadRow]) -> TableBatch:
        quoted = [(start, end, cells) for start, end, cells in self._quoted_records(text) if cells]
        if not quoted:
            return self._split_lines(text, first_line, bad)
        records: list[str] = []
        lines: list[int] = []
        columns: list[list[str]] = [[] for _ in self.names]
        done, line = 0, first_line
        for start, end, cells in [*quoted, (len(text), 0, [])]:
            above = self._split_lines(text[done:start], line, bad)
            line += line_count(text[done:start])
            records += [*above.records, *[text[start:end].rstrip("\r\n")] * bool(cells)]
            lines += [*above.lines, *[line] * bool(cells)]
            for place, column in enumerate(columns):
                column += above.cells[place] + cells[place : place + 1]
            done, line = end, line + line_count(text[start:end])
        return self.batch(records, lines, columns)

    def _split_lines(self, text: str, first_line: int, bad: list[BadRow]) -> TableBatch:
        text, step = with_line_feeds(text), len(self.names) + 1
        records = text.split("\n")[:-1]
        lines: Sequence[int] = range(first_line, first_line + len(records))
        cells = self._cells(text)
        if len(cells) != step * len(records) or cells[step - 1 :: step] != ["\r"] * len(records):
            kept = self._whole_rows(records, lines, bad)
            records, lines = chosen(records, kept), chosen(lines, kept)
            cells = self._cells("\n".join([*records, ""]))
        return self.batch(records, lines, [cells[column::step] for column in range(step - 1)])

    def _cells(self, text: str) -> list[str]:
        """Each line's cells, and then a carriage return to mark its end. No cell holds one."""
        cells = text.replace("\n", "\n\r\n").replace(self.delimiter, "\n").split("\n")
        del cells[-1]
        return cells

    def _whole_rows(self, records: list[str], lines: Sequence[int], bad: list[BadRow]) -> list[int]:
        """The others go to `bad`, unless they are blank."""
        counts = [record.count(self.delimiter) + 1 for record in records]
        bad += (
            self.misshapen(line, record, count)
            for line, record, count in zip(lines, records, counts, strict=True)
            if count != len(self.names) and record.replace(self.delimiter, "").strip()
        )
        return [row for row, count in enumerate(counts) if count == len(self.names)]

    def _quoted_records(self, text: str) -> Iterator[tuple[int, int, list[str] | None]]:
        """The records that need their quotes: start, end, and cells, or None if still open."""
        end = 0
        while found := self._open_cell.search(text, end):
            start = end + len(whole_lines(text[end : found.start()]))
            record = _quoted_record(text, start, self.delimiter)
            if (
                record
                and len(record[0]) == len(self.names)
                and not self._are_rows(text[start : record[1]], 1)
            ):
                cells, end = record
                yield start, end, cells
                continue
            line = _LINE.match(text, start)
            end = line.end() if line else len(text)
            if record is None:
                yield start, end, None

    def _are_rows(self, text: str, fewest: int) -> bool:
        """Whether each line is a whole row. In one column any line is, which shows nothing."""
        lines, delimiters = lines_of(text), len(self.names) - 1
        counts = set(map(str.count, lines, repeat(self.delimiter)))
        return delimiters > 0 and len(lines) >= fewest and counts == {delimiters}


def _quoted_record(text: str, start: int, delimiter: str) -> tuple[list[str], int] | None:
    """The cells as typed and the record's end, heeding quotes. None if one is still open."""
    mark = re.escape(delimiter)
    quoted, plain = (
        re.compile(rf"(?P<cell>{cell})(?P<end>{mark}|\r\n|[\r\n])")
        for cell in (QUOTED, r"[^\r\n]*?")
    )
    cells = []
    while True:
        match = quoted.match(text, start)
        if not match and _UNCLOSED.match(text, start):
            return None
        if not (match := match or plain.match(text, start)):
            return None
        cells.append(match["cell"])
        start = match.end()
        if match["end"] != delimiter:
            return cells, start
