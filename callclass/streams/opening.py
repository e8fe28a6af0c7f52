"""From the opening lines of a file to its parser: the format, any titles, and the header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from callclass.errors import CallclassError
from callclass.feedback import counted, note
from callclass.streams.batch import Format, Parser
from callclass.streams.csv_format import CsvParser, csv_header
from callclass.streams.fields import ColumnError, Field, column_key
from callclass.streams.files import ending
from callclass.streams.jsonl_format import JsonlParser
from callclass.streams.tabular import TableParser
from callclass.streams.tsv_format import TITLE_LINES, LinesParser, TsvParser, tsv_header

FORMAT_OF_ENDING: dict[str, Format] = {
    "tsv": "tsv",
    "tab": "tsv",
    "csv": "csv",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
}
_DELIMITERS = {None: "\t,;", "tsv": "\t", "csv": ",;"}
# Not just any brace: recognisers write {noise}.
_JSON_START = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:\{|$))')


@dataclass
class Opening:
    """Offer it lines until it returns a parser."""

    source: str
    format: Format | None
    columns: Sequence[str]  # from --columns
    fields: Sequence[Field]
    is_side_file: bool = False  # such as a pool, to which --format and --columns do not apply
    _titles: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._told = self.format is not None
        self.format = self.format or FORMAT_OF_ENDING.get(ending(self.source))

    def offer(self, line: str) -> tuple[Parser, bool] | None:
        """The parser, and whether this line is its first record. None if it may be a title."""
        is_first = not "".join(self._titles).strip()
        if self.format == "jsonl" or (not self.format and is_first and _JSON_START.match(line)):
            return JsonlParser(self.source, self.fields), True
        if self.format == "lines" or not self._is_table(line):
            return self._plain_lines(), True
        if self.columns:
            return (self._headless(line), True) if line.strip() or len(self.columns) == 1 else None
        for delimiter in self._delimiters(line):
            try:
                parser = self._table(delimiter, _header(line, delimiter), f"{delimiter} " in line)
            except ColumnError:
                continue
            self._note_header(parser)
            return parser, False
        self._titles.append(line)
        if len(self._titles) > TITLE_LINES or not self._known_table():
            self.close()
        return None

    def close(self) -> None:
        """There are no more lines to offer. Fail if there were some, but no header."""
        if not "".join(self._titles).strip():
            self._titles.clear()
            return
        # The likeliest header gives the most useful complaint.
        headers = [
            (number, delimiter, _header(line, delimiter))
            for number, line in enumerate(self._titles, 1)
            for delimiter in self._delimiters(line)
            if line.strip()
        ]
        number, delimiter, names = max(
            headers,
            key=lambda h: (
                self._names_a_field(h[2]),
                h[1] == "\t" and len(h[2]) > 1,
                len(h[2]) > 1,
            ),
        )
        try:
            self._table(delimiter, names)
        except ColumnError as error:
            advice = ", or give --columns label,text if the file has no header"
            if len(names) == 1 and self._told and re.search("[\t,;]", names[0]):
                advice += ", or another --format"
            elif not self._known_table():
                advice += ", or --format lines if each line is a text"
            if self.is_side_file:
                advice = ", or give this file a header line"
            raise CallclassError(f"{self.source}:{number}: {error}{advice}") from None

    def _known_table(self) -> bool:
        """Whether options, the file's name or the command's needs rule out plain lines."""
        if self.format or self.columns or all(wanted.role != "text" for wanted in self.fields):
            return True
        return any(
            wanted.chosen or (wanted.role != "text" and wanted.presence != "optional")
            for wanted in self.fields
        )

    def _is_table(self, line: str) -> bool:
        if self._known_table() or ("\t" in line and not line.isspace()):
            return True
        return any(self._names_a_field(_header(line, delimiter), "text") for delimiter in ",;")

    def _names_a_field(self, names: Sequence[str], role: str = "") -> bool:
        known = {
            column_key(name)
            for wanted in self.fields
            if role in ("", wanted.role)
            for name in wanted.chosen or wanted.preferred + wanted.synonyms
        }
        return not known.isdisjoint(map(column_key, names))

    def _delimiters(self, line: str) -> str:
        """The likeliest first. A name only suggests one: spreadsheets save tabs as .csv too."""
        if self._told:
            return "".join(sorted(_DELIMITERS[self.format], key=line.count, reverse=True))
        if "\t" in line and self.format != "csv":
            return "\t"
        usual = _DELIMITERS[self.format]
        return "".join(sorted("\t,;", key=lambda each: (each not in usual, -line.count(each))))

    def _table(self, delimiter: str, names: Sequence[str], spaced: bool = False) -> TableParser:
        if delimiter == "\t":
            return TsvParser(self.source, "tsv", names, self.fields)
        return CsvParser(self.source, delimiter, names, self.fields, spaced)

    def _headless(self, line: str) -> TableParser:
        delimiters = self._delimiters(line) if len(self.columns) > 1 else _DELIMITERS[self.format]
        fitting = [each for each in delimiters if len(_header(line, each)) == len(self.columns)]
        try:
            return self._table((fitting or delimiters)[0], self.columns)
        except ColumnError as error:
            raise CallclassError(f"--columns: {error}") from None

    def _plain_lines(self) -> LinesParser:
        names = [name for f in self.fields if f.role == "text" for name in f.preferred + f.synonyms]
        try:
            return LinesParser(self.source, self.fields, [] if self.format else names)
        except ColumnError as error:
            raise CallclassError(f"{self.source}: plain lines have only a text: {error}") from None

    def _note_header(self, parser: TableParser) -> None:
        if "".join(self._titles).strip():
            note(f"{self.source}: skipped {counted(len(self._titles), 'line')} above the header")
        keys = set(map(column_key, parser.names))
        for wanted in self.fields:
            for name in wanted.chosen:
                if column_key(name) not in keys:
                    note(f"{self.source}: has no {name!r} column; using the others named")


def _header(line: str, delimiter: str) -> list[str]:
    return tsv_header(line) if delimiter == "\t" else csv_header(line, delimiter)
