"""The columns that a command adds to its rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from callclass.core.coded import Coded
from callclass.core.frozen import frozen
from callclass.records.batch import Batch
from callclass.records.fields import column_key


class JsonCells(list[str]):
    """A column of JSON values, such as numbers or lists. Empty means null."""

    def __init__(self, cells: Iterable[str], kind: type) -> None:
        """`kind` is their type, as `float` or `list[str]`. Parquet needs it even for no rows."""
        super().__init__(cells)
        self.kind = kind


@frozen
class SomeRows:
    """A column that only some rows have. A table has it only if its first JSON record does."""

    cells: list[str] | Coded
    is_present: list[bool]

    def filled(self) -> list[str]:
        cells = zip(self.cells, self.is_present, strict=True)
        return like(self.cells, (cell if is_present else "" for cell, is_present in cells))


Columns: TypeAlias = Mapping[str, list[str] | Coded | SomeRows]


def like(column: list[str] | Coded, cells: Iterable[str]) -> list[str]:
    """Other cells of the same kind."""
    return JsonCells(cells, column.kind) if isinstance(column, JsonCells) else list(cells)


def places(names: Sequence[str]) -> list[tuple[str, int]]:
    """What a column is matched by: its name, and how many earlier columns share that."""
    seen: dict[str, int] = {}
    found = []
    for key in map(column_key, names):
        seen[key] = seen.get(key, -1) + 1
        found.append((key, seen[key]))
    return found


def check_unused(batch: Batch, added: Iterable[str]) -> None:
    keys = set(map(column_key, added))
    for shape, row in batch.shapes().items():
        for name in shape:
            if column_key(name) in keys:
                raise batch.error(
                    row, f"there is already a column {name!r}; give --prefix to name the new ones"
                )


def distinct_names(batch: Batch, names: Iterable[str]) -> list[str]:
    """For a format in which a column is known only by its name."""
    filled = [name or f"column_{place}" for place, name in enumerate(names, 1)]
    if len(set(filled)) < len(filled):
        raise batch.error(0, "two columns have one name, which only TSV and CSV hold; rename one")
    return filled
