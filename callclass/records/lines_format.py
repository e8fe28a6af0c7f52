"""Plain lines: each is a text."""

from collections.abc import Sequence

from callclass.records.batch import BadRow
from callclass.records.blocks import with_line_feeds
from callclass.records.diagnosis import OPENING_LINES, require_no_header, require_plain
from callclass.records.fields import Field
from callclass.records.tabular import TableBatch, TableParser


class LinesParser(TableParser):
    def __init__(self, source: str, fields: Sequence[Field], *, guessed: bool) -> None:
        """If nothing but a guess says that the lines are plain, they are watched for more."""
        super().__init__(source, "lines", "", ["text"], fields)
        self._wanted, self._guessed = fields, guessed
        self._opening: list[str] = []

    def split(self, text: str, first_line: int, bad: list[BadRow]) -> TableBatch:
        records = with_line_feeds(text).split("\n")[:-1]
        if self._guessed and first_line <= OPENING_LINES:
            # The first line is answered at once, so later ones can only stop the run.
            self._opening[first_line - 1 :] = records[: OPENING_LINES + 1 - first_line]
            require_plain(self.source, self._opening, self._wanted)
        if self._guessed and "\t" in text:
            require_no_header(self.source, records, first_line, self._wanted, "\t")
        return self.batch(records, range(first_line, first_line + len(records)), [records])
