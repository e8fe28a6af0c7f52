"""From the start of a file to its parser. docs/formats.md states these rules."""

import re
from collections.abc import Sequence
from contextlib import suppress

from callclass.core.errors import CallclassError
from callclass.core.feedback import counted, listed, note
from callclass.core.frozen import frozen
from callclass.records.batch import Format, Parser
from callclass.records.blocks import is_decoded, lines_of, undecodable, whole_lines
from callclass.records.csv_format import CsvParser, csv_header
from callclass.records.diagnosis import JSON_START, OPENING_LINES, has_header, why_no_header
from callclass.records.fields import ColumnError, Field, note_lacking
from callclass.records.jsonl_format import JsonlParser
from callclass.records.lines_format import LinesParser
from callclass.records.source import Source
from callclass.records.tabular import TableParser
from callclass.records.tsv_format import TsvParser, tsv_header

_FIRST_LINES = re.compile(rf"(?:[^\r\n]*+(?:\r\n|[\r\n])){{0,{2 * OPENING_LINES}}}")


@frozen
class Opening:
    name: str
    source: Source
    fields: Sequence[Field]
    other_sheets: Sequence[str]

    @property
    def format(self) -> Format | None:
        return self.source.format_of(self.name)

    def parser_for(self, text: str, ended: bool) -> tuple[Parser, int] | None:
        """The parser, and how many characters stand above the records. None if more must come."""
        first_lines = _FIRST_LINES.match(text)
        lines = lines_of(first_lines[0] if first_lines else "")
        self._require_decoded(lines[:1], garbled_only=True)
        if self.format == "jsonl" or (not self.format and JSON_START.match(text)):
            return JsonlParser(self.name, self.fields), 0
        if not lines:
            return None
        if self.format == "lines" or not self._is_table(lines[0]):
            return self._plain_lines(), 0
        if self.source.columns:
            return (self._headless(lines), 0) if text.strip() or ended else None
        for above in range(min(len(lines), OPENING_LINES if self._must_be_table() else 1)):
            if found := self._headed(lines, above):
                return found
        is_waiting = len(lines) < OPENING_LINES and (self._must_be_table() or '"' in lines[0])
        if not whole_lines(text).strip() or (is_waiting and not ended):
            return None
        self._require_decoded(lines[:OPENING_LINES])
        error = why_no_header(self.name, lines, self.source, self.fields, self._must_be_table())
        if self.other_sheets and not self.source.is_side_file:
            raise CallclassError(f"{error}; or give --sheet and one of {listed(self.other_sheets)}")
        raise error

    def _must_be_table(self) -> bool:
        """Whether options, the file's name or the command's needs rule out plain lines."""
        source = self.source
        if self.format or source.columns or (source.delimiter and not source.is_side_file):
            return True
        return all(field.role != "text" for field in self.fields) or any(
            field.chosen or (field.role != "text" and field.presence != "optional")
            for field in self.fields
        )

    def _is_table(self, first: str) -> bool:
        if self._must_be_table() or ("\t" in first and not first.isspace()):
            return True
        return any(
            has_header(first, candidate, self.fields) for candidate in self._delimiters(first)
        )

    def _delimiters(self, line: str) -> list[str]:
        """The likeliest first. An ending only breaks ties: spreadsheets save tabs as .csv too."""
        source = self.source
        if source.delimiter and not source.is_side_file:
            return [source.delimiter]
        allowed = {"tsv": "\t", "csv": ",;"}.get(source.format or "", "\t,;")
        preferred = sorted(
            allowed, key=lambda candidate: (candidate == "\t") == (self.format == "csv")
        )
        return sorted(filter(None, [*preferred, source.delimiter]), key=line.count, reverse=True)

    def _headed(self, lines: list[str], above: int) -> tuple[Parser, int] | None:
        """The table whose header follows that many lines, if one does."""
        text = "".join(lines[above:])
        for delimiter in self._delimiters(lines[above]):
            names, size = _header(text, delimiter)
            # R leaves the column of row numbers out of its header.
            if text[size:].startswith(f'"1"{delimiter}') and delimiter == "\t":
                names = [""] * (len(_header(text[size:], delimiter)[0]) == len(names) + 1) + names
            with suppress(ColumnError):
                if "".join(names).strip():
                    parser = self._table(delimiter, names, f"{delimiter} " in lines[above])
                    self._require_decoded(lines[: above + 1])
                    self._note_header(names, lines[:above])
                    return parser, size + sum(map(len, lines[:above]))
        return None

    def _headless(self, lines: list[str]) -> TableParser:
        columns = self.source.columns
        delimiter = max(
            self._delimiters(lines[0] if len(columns) > 1 else ""),
            key=lambda candidate: (
                sum(len(_header(line, candidate)[0]) == len(columns) for line in lines)
                * (len(columns) > 1)
            ),
        )
        try:
            return self._table(delimiter, columns, spaced=False)
        except ColumnError as error:
            raise CallclassError(f"--columns: {error}") from None

    def _table(self, delimiter: str, names: Sequence[str], spaced: bool) -> TableParser:
        if delimiter in (",", ";"):
            return CsvParser(self.name, delimiter, names, self.fields, spaced)
        return TsvParser(self.name, delimiter, names, self.fields)

    def _plain_lines(self) -> LinesParser:
        try:
            return LinesParser(self.name, self.fields, guessed=not self.format)
        except ColumnError as error:
            raise CallclassError(f"{self.name}: plain lines have only a text: {error}") from None

    def _require_decoded(self, lines: list[str], *, garbled_only: bool = False) -> None:
        """Many NULs are UTF-16 read as UTF-8. In a record, an invalid byte is only a bad row."""
        for number, line in enumerate(lines, 1):
            if 4 * line.count("\0") > len(line) or not (garbled_only or is_decoded(line)):
                raise CallclassError(f"{self.name}:{number}: {undecodable(self.source.encoding)}")

    def _note_header(self, names: list[str], titles: list[str]) -> None:
        if "".join(titles).strip(",\r\n\t "):
            note(f"{self.name}: skipped {counted(len(titles), 'line')} above the header")
        for field in self.fields:
            note_lacking(self.name, field, names)


def _header(text: str, delimiter: str) -> tuple[list[str], int]:
    return (csv_header if delimiter in (",", ";") else tsv_header)(text, delimiter)
