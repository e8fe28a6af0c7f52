"""JSON records out, in any format."""

from dataclasses import replace

from callclass.records.batch import BadRow, Format
from callclass.records.jsonl_format import JsonlParser
from callclass.records.writer import Destination, RowWriter

_CHARACTERS_AT_ONCE = 1 << 18


class RecordWriter:
    """In a table, a list is JSON in its cell."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._rows: RowWriter | None = None
        self._name: str | None = None  # of the file that the waiting records came from
        self._waiting: list[str] = []
        self._size = 0

    def write(self, record: str, name: str, usual: Format = "jsonl") -> None:
        """The first record fixes the format: `usual`, unless the options name one."""
        if self._name is None:
            self._destination = replace(self._destination, to=self._destination.format_for(usual))
        elif name != self._name and self._destination.to != "parquet":  # which takes any columns
            self._write_waiting()
        self._name = name
        if self._destination.to == "jsonl":
            # A file's name can hold bytes that are not UTF-8, which keep their escapes.
            self._destination.sink.write(f"{record}\n".encode("utf-8", "backslashreplace"))
            return
        self._waiting.append(f"{record}\n")
        self._size += len(record)
        if self._size > _CHARACTERS_AT_ONCE:
            self._write_waiting()

    def close(self) -> None:
        self._write_waiting()
        if self._rows:
            self._rows.close()
        else:
            self._destination.write_nothing()

    def _write_waiting(self) -> None:
        if not self._waiting:
            return
        text, self._waiting, self._size = "".join(self._waiting), [], 0
        for batch in JsonlParser(self._name or "", []).parse(text, 1, list[BadRow]()):
            self._rows = self._rows or self._destination.row_writer(batch, {}, is_one_file=False)
            self._rows.write(self._rows.render(batch, {}))
