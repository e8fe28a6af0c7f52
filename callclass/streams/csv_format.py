"""CSV with commas or semicolons, parsed strictly."""

import csv
import re
from collections.abc import Iterator, Sequence
from io import StringIO
from types import SimpleNamespace

from callclass.streams.batch import BadRow
from callclass.streams.fields import Field
from callclass.streams.quoting import guarded, unguarded
from callclass.streams.tabular import Rows, TableParser

# The reader of lines enforces the limit on a record's size.
csv.field_size_limit(1 << 30)

_QUOTE_ADVICE = 'a quote is not closed, or text follows it; write an inner quote as ""'


def csv_header(line: str, delimiter: str) -> list[str]:
    return unguarded(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))


def csv_records(columns: Sequence[list[str]]) -> list[str]:
    """Each row as one record, safe to open in a spreadsheet."""
    written: list[str] = []
    # With the default CRLF ending, both of those characters get quoted inside a value.
    csv.writer(SimpleNamespace(write=written.append)).writerows(
        zip(*map(guarded, columns), strict=True)
    )
    return [record[:-2] for record in written]


class CsvParser(TableParser):
    def __init__(
        self,
        source: str,
        delimiter: str,
        names: Sequence[str],
        fields: Sequence[Field],
        spaced: bool,
    ) -> None:
        """`spaced` says that a space after a delimiter is no part of the cell."""
        super().__init__(source, "csv", names, fields)
        self._delimiter, self._spaced = delimiter, spaced
        self._inch_mark = re.compile(rf'[^"]*[0-9]"(?:{delimiter}|$)')

    def whole_records(self, text: str) -> int:
        if '"' not in text:
            return len(text)
        lines = _lines(text)
        for start, _, outcome in self._scan(lines):
            if outcome is None:
                return sum(map(len, lines[:start]))
        return len(text)

    def split(self, text: str, first_line: int, bad: list[BadRow]) -> Rows:
        lines = _lines(text)
        width = len(self.names)
        records, numbers, rows = [], [], []
        for start, end, cells in self._scan(lines):
            record = (lines[start] if end == start + 1 else "".join(lines[start:end]))[:-1]
            if not isinstance(cells, list):
                bad.append(BadRow(first_line + start, _QUOTE_ADVICE, record))
            elif len(cells) == width or (width == 1 and not cells):
                records.append(record)
                numbers.append(first_line + start)
                rows.append(cells or [""])
            elif any(map(str.strip, cells)):
                advice = f"put quotes round a value that holds {self._delimiter!r}"
                bad.append(self.misshapen(first_line + start, record, len(cells), advice))
        columns = zip(*rows, strict=True) if rows else [()] * width
        return Rows(records, numbers, [unguarded(list(column)) for column in columns])

    def _scan(self, lines: list[str]) -> Iterator[tuple[int, int, list[str] | bool | None]]:
        """Each record's lines and its cells: False if misquoted, None if it may yet be closed.

        A broken record costs only its first line, so a stray quote never swallows other rows.
        """
        start = 0
        while start < len(lines):
            base = start
            rest = map(lines.__getitem__, range(base, len(lines)))
            reader = csv.reader(
                rest, delimiter=self._delimiter, skipinitialspace=self._spaced, strict=True
            )
            outcome: bool | None = False
            try:
                for cells in reader:
                    end = base + reader.line_num
                    if end > start + 1 and self._merges_rows(lines[start:end], cells):
                        break
                    yield start, end, cells
                    start = end
                else:
                    return
            except csv.Error as error:
                outcome = None if "end of data" in str(error) else False
            yield start, start + 1, outcome
            start += 1

    def _merges_rows(self, lines: list[str], cells: list[str]) -> bool:
        """Whether a record of several lines is really rows between two stray quotes.

        It is if it ends in a whole row with an inch mark, as in 55", or if three or more lines
        each look like a row that a program wrote.
        """
        width = len(self.names)
        is_row = [line.count(self._delimiter) == width - 1 for line in lines if line.strip()]
        is_prose = f"{self._delimiter} " in "".join(lines)
        return len(cells) != width or (
            width > 1
            and is_row[-1]
            and (
                bool(self._inch_mark.match(lines[-1]))
                or (all(is_row) and len(is_row) > 2 and not is_prose)
            )
        )


def _lines(text: str) -> list[str]:
    return StringIO(text, newline="\n").readlines()
