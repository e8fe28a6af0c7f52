"""A batch of JSON objects, each of which passes through as its own text."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, repeat
from typing import Any, Self

from callclass.core.frozen import frozen
from callclass.records.batch import Batch, chosen
from callclass.records.columns import places
from callclass.records.fields import Field, column_key, first_filled
from callclass.records.json_objects import Record
from callclass.records.json_paths import cell_texts, follow, is_path
from callclass.records.json_text import decode, members, scalar_text


@frozen
class JsonBatch(Batch):
    objects: list[Record]  # in which a list of turns may be JSON text
    keys: list[tuple[str, ...]]  # of each object

    def take(self, rows: Sequence[int]) -> Self:
        objects, keys = chosen(self.objects, rows), chosen(self.keys, rows)
        return replace(super().take(rows), objects=objects, keys=keys)

    def shapes(self) -> dict[tuple[str, ...], int]:
        return self._shapes

    @cached_property
    def _shapes(self) -> dict[tuple[str, ...], int]:
        if self.keys and self.keys.count(self.keys[0]) == len(self.keys):
            return {self.keys[0]: 0}
        first_rows: dict[tuple[str, ...], int] = {}
        for row, keys in enumerate(self.keys):
            first_rows.setdefault(keys, row)
        return first_rows

    def rows_by_shape(self) -> dict[tuple[str, ...], Sequence[int]]:
        if len(self._shapes) < 2:
            return dict.fromkeys(self._shapes, range(len(self)))
        rows = sorted(range(len(self)), key=self.keys.__getitem__)
        return {keys: list(some) for keys, some in groupby(rows, self.keys.__getitem__)}

    def columns(self) -> list[tuple[str, list[str]]]:
        """Keys that differ only in case from one record to the next are one column."""
        spellings: dict[tuple[str, int], list[str]] = {}
        for shape in self.shapes():
            for place, name in zip(places(shape), shape, strict=True):
                if name not in spellings.setdefault(place, []):
                    spellings[place].append(name)
        return [
            (names[0], first_filled(list(map(self._cells, names)))) for names in spellings.values()
        ]

    def _cells(self, name: str) -> list[str]:
        values: list[Any] = list(map(dict.get, self.objects, repeat(name)))
        if set(map(type, values)) <= {str}:
            return values
        return [
            {key: typed for key, _, typed in members(record)}[name] if cell is None else cell
            for cell, record in zip(map(scalar_text, values), self.records, strict=True)
        ]

    def values_of(self, field: Field) -> list[Any] | None:
        name = field.preferred[0]
        is_nested = any(is_path(name, keys) for keys in self.shapes())
        objects = list(map(decode, self.records)) if looks_into_turns(field) else self.objects
        values = follow(objects, name.split(".") if is_nested else [name])
        return cell_texts(values, field, {})

    def without(self, name: str) -> Self:
        unwanted = {
            key for keys in self.shapes() for key in keys if column_key(key) == column_key(name)
        }
        if not unwanted:
            return self
        kept = {keys: tuple(key for key in keys if key not in unwanted) for keys in self.shapes()}
        # Usually it is the last member, formatted as callclass writes it.
        ending = f", {json.dumps(name)}: {json.dumps(self.objects[0].get(name))}}}"
        records = [
            record[: -len(ending)] + "}"
            if record.endswith(ending)
            else _without_keys(record, unwanted)
            for record in self.records
        ]
        return replace(self, records=records, keys=list(map(kept.__getitem__, self.keys)))


def _without_keys(record: str, unwanted: set[str]) -> str:
    kept = (f"{typed}: {value}" for key, typed, value in members(record) if key not in unwanted)
    return "{" + ", ".join(kept) + "}"


def looks_into_turns(field: Field) -> bool:
    """Whether it needs them decoded, as a path does."""
    names = field.names()
    return any(name.startswith("turns.") for name in names) or (
        "turns" in names and not field.parse
    )
