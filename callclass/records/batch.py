"""Records as columns, and the interface that each input format fills."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias, TypeVar

from callclass.core.errors import CallclassError
from callclass.core.frozen import frozen
from callclass.records.blocks import MAX_RECORD_BYTES, whole_lines
from callclass.records.fields import Field

Format: TypeAlias = Literal["tsv", "csv", "jsonl", "lines", "parquet"]
Cell = TypeVar("Cell")

FORMAT_OF_ENDING: dict[str, Format] = {
    "tsv": "tsv",
    "tab": "tsv",
    "csv": "csv",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "parquet": "parquet",
    "parq": "parquet",
    "pq": "parquet",
}


@frozen
class Batch(ABC):
    """Neighbouring records of one file."""

    source: str
    format: Format
    records: Sequence[str]  # as typed, without their line ends
    lines: Sequence[int]  # where each starts; in Parquet, its row's number
    fields: dict[str, list[Any]]  # the wanted values, by role

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: Sequence[int]) -> Self:
        fields = {role: chosen(values, rows) for role, values in self.fields.items()}
        return replace(
            self, records=chosen(self.records, rows), lines=chosen(self.lines, rows), fields=fields
        )

    def without_faults(self, faults: dict[int, str], bad: "list[BadRow]") -> Self:
        """The rows that have a problem go to `bad`."""
        bad += (BadRow(self.lines[row], why, self.records[row]) for row, why in faults.items())
        return self.take(rows_except(len(self), faults)) if faults else self

    def error(self, row: int, problem: str) -> CallclassError:
        place = f":{self.lines[row]}" if self.records else ""
        return CallclassError(f"{self.source}{place}: {problem}")

    @abstractmethod
    def shapes(self) -> dict[tuple[str, ...], int]:
        """Each list of column names that occurs, with the first row that has it."""

    @abstractmethod
    def columns(self) -> list[tuple[str, list[str]]]:
        """Every column's name and values."""

    def typed_columns(self) -> list[tuple[str, list[str]]]:
        """The same, but as `JsonCells` where the format has types."""
        return self.columns()

    @abstractmethod
    def values_of(self, field: Field) -> list[Any] | None:
        """For a field that only the rows themselves showed to be wanted."""

    @abstractmethod
    def without(self, name: str) -> Self:
        """The same records less one column, if they have it."""


@dataclass(frozen=True, order=True)
class BadRow:
    line: int
    problem: str
    record: str


class Parser(ABC):
    """Reads whole records of one file, whose header has been dealt with."""

    source: str
    format: Format

    @abstractmethod
    def parse(self, content: Any, first_line: int, bad: list[BadRow], /) -> list[Batch]:
        """The records of a text or of a block of Parquet, less those that it adds to `bad`."""

    def whole_records(self, text: str, paused: bool) -> int:
        """How many characters hold only finished records. If `paused`, no more is at hand."""
        return len(whole_lines(text))

    def size_limit(self, text: str) -> int:
        """In bytes, of the record that this text starts with."""
        return MAX_RECORD_BYTES


def chosen(values: Sequence[Cell], rows: Sequence[int]) -> list[Cell]:
    return list(map(values.__getitem__, rows))


def rows_except(count: int, left_out: Sequence[int] | dict[int, str]) -> list[int]:
    return sorted(set(range(count)).difference(left_out))
