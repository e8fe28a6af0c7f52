"""TSV and plain lines: every line end closes a record, and a quote never joins two."""

import re
from collections.abc import Sequence
from itertools import repeat

from callclass.errors import CallclassError
from callclass.streams.batch import BadRow, chosen
from callclass.streams.fields import Field
from callclass.streams.quoting import unquoted
from callclass.streams.tabular import Rows, TableParser

TITLE_LINES = 10


def tsv_header(line: str) -> list[str]:
    return unquoted(line.split("\t"))


class TsvParser(TableParser):
    def split(self, text: str, first_line: int, bad: list[BadRow]) -> Rows:
        records = text.split("\n")[:-1]
        lines: Sequence[int] = range(first_line, first_line + len(records))
        width = len(self.names)
        tabs = list(map(str.count, records, repeat("\t")))
        if tabs.count(width - 1) < len(records):
            advice = "look for a missing tab, or a tab or line break inside a value"
            bad += (
                self.misshapen(line, record, count + 1, advice)
                for line, record, count in zip(lines, records, tabs, strict=True)
                if count != width - 1 and record.strip()
            )
            kept = [row for row, count in enumerate(tabs) if count == width - 1]
            records, lines = chosen(records, kept), chosen(lines, kept)
        cells = "\t".join(records).split("\t") if records else []
        return Rows(records, lines, [cells[column::width] for column in range(width)])


class LinesParser(TableParser):
    """Each line is a text."""

    def __init__(self, source: str, fields: Sequence[Field], text_names: Sequence[str]) -> None:
        """`text_names` would give away a header, in lines that were only guessed to be plain."""
        super().__init__(source, "lines", ["text"], fields)
        name = '"?(?:{})"?'.format("|".join(map(re.escape, text_names)))
        self._tab_header = re.compile(rf"(?i)(?:.*\t *{name} *(?:\t.*)?| *{name} *\t.*)")
        self._other_start = re.compile(
            rf'(?i)\s*\{{\s*".*|(?:[^,;]*[,;])+{name}(?:[,;].*)?|{name}(?:[,;]\S[^,;]*)+'
        )
        self._guessed = bool(text_names)

    def split(self, text: str, first_line: int, bad: list[BadRow]) -> Rows:
        records = text.split("\n")[:-1]
        if self._guessed:
            self._refuse(
                self._other_start, records[: max(0, TITLE_LINES + 2 - first_line)], first_line
            )
            if "\t" in text:
                self._refuse(self._tab_header, records, first_line)
        return Rows(records, range(first_line, first_line + len(records)), [records])

    def _refuse(self, pattern: re.Pattern[str], records: list[str], first_line: int) -> None:
        for line, record in enumerate(records, first_line):
            if len(record) < 10_000 and pattern.fullmatch(record):
                raise CallclassError(
                    f"{self.source}:{line}: this looks like a header or a JSON record, among"
                    " plain lines; give --format tsv, csv, jsonl or lines"
                )
