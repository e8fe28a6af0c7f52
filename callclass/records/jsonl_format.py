"""Read the wanted values of JSON objects, whose keys may differ from one to the next."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from callclass.records.batch import BadRow, Batch, Parser, chosen
from callclass.records.blocks import MAX_DOCUMENT_BYTES, MAX_RECORD_BYTES
from callclass.records.fields import ColumnError, Field, column_key, note_lacking, readable, unmet
from callclass.records.json_batch import JsonBatch, looks_into_turns
from callclass.records.json_objects import Record, split_objects, whole_objects
from callclass.records.json_paths import MISSING, candidates, field_values, is_path, paths_of
from callclass.records.json_text import members
from callclass.records.shapes import convert_advice, shape_of_object

# Where an export keeps its list of calls.
_LIST_KEYS = ("calls", "conversations", "data", "examples", "items", "records", "results", "rows")
# A pretty-printed object, or one with such a list near its start.
_DOCUMENT_START = re.compile(
    rf'(?i)[\s,\[]*+\{{(?:[ \t]*+[\r\n]|.{{0,1000}}?"(?:{"|".join(_LIST_KEYS)})" ?: ?\[)'
)


class JsonlParser(Parser):
    def __init__(self, source: str, fields: Sequence[Field]) -> None:
        self.source, self.format, self._fields = source, "jsonl", fields
        # Turns are most of a call, and their own parser decodes only the keys that it needs.
        self._undecoded = "" if any(map(looks_into_turns, fields)) else "turns"

    def parse(self, text: str, first_line: int, bad: list[BadRow]) -> list[Batch]:
        # With no field to read, the caller wants the objects themselves.
        found = split_objects(
            text, first_line, bad, as_text=not self._fields, undecoded=self._undecoded
        )
        batch = self._batch(*found)
        if self._may_wrap_calls(batch):
            batch = self._unwrapped(batch, bad)
        problems: dict[int, str] = {}
        roles_of: dict[tuple[str, ...], tuple[str, ...]] = {}
        for keys, rows in batch.rows_by_shape().items():
            objects = batch.objects if len(rows) == len(batch) else chosen(batch.objects, rows)
            values, faults = self._read(keys, objects)
            problems.update((rows[row], problem) for row, problem in faults.items())
            roles_of[keys] = tuple(values)
            _fill_in(batch, rows, values)
        self._note_unseen_parts(batch)
        problems = {row: _with_advice(why, batch.objects[row]) for row, why in problems.items()}
        return _runs_of_equal_roles(batch.without_faults(problems, bad), roles_of)

    def whole_records(self, text: str, paused: bool) -> int:
        return whole_objects(text)

    def size_limit(self, text: str) -> int:
        is_document = not self._fields or _DOCUMENT_START.match(text)
        return MAX_DOCUMENT_BYTES if is_document else MAX_RECORD_BYTES

    def _note_unseen_parts(self, batch: JsonBatch) -> None:
        """A record may leave out a part of `a+b`, but one that they all lack may be misspelt."""
        for field in self._fields:
            if field.role in batch.fields and any("+" in name for name in field.chosen):
                keys = [key for shape in batch.shapes() for key in shape]
                note_lacking(self.source, field, [*keys, *paths_of(field, keys)])

    def _may_wrap_calls(self, batch: JsonBatch) -> bool:
        return bool(self._fields) and any(
            not set(map(column_key, keys)).isdisjoint(_LIST_KEYS)
            and not self._has_wanted(batch.objects[row])
            for keys, row in batch.shapes().items()
        )

    def _unwrapped(self, batch: JsonBatch, bad: list[BadRow]) -> JsonBatch:
        """With the calls of `{"calls": [...]}` in place of that object."""
        records: list[str] = []
        lines: list[int] = []
        objects: list[Record] = []
        for record, line, found in zip(batch.records, batch.lines, batch.objects, strict=True):
            inner_records, inner_objects = [record], [found]
            if key := self._list_of_calls(found):
                typed = {name: value for name, _, value in members(record)}[key]
                inner_records, _, inner_objects = split_objects(typed, line, bad, as_text=False)
            records += inner_records
            objects += inner_objects
            lines += [line] * len(inner_records)
        return self._batch(records, lines, objects)

    def _list_of_calls(self, found: Record) -> str | None:
        """Its key, if that list has a wanted value and the object has none. Turns are no calls."""
        keys = [key for key in found if column_key(key) in _LIST_KEYS and found[key]]
        calls = found[keys[0]] if len(keys) == 1 else None
        if not (isinstance(calls, list) and set(map(type, calls)) == {dict}):
            return None
        is_turn = not {"speaker", "role"}.isdisjoint(map(column_key, calls[0]))
        if is_turn or self._has_wanted(found) or shape_of_object(found):
            return None
        return keys[0] if self._has_wanted(calls[0]) else None

    def _has_wanted(self, found: Record) -> bool:
        keys = list(found)
        names = (name for field in self._fields for name in field.names())
        return any(name in map(column_key, keys) or is_path(name, keys) for name in names)

    def _batch(self, records: list[str], lines: Sequence[int], objects: list[Record]) -> JsonBatch:
        keys = list(map(tuple, objects))
        return JsonBatch(self.source, "jsonl", records, lines, {}, objects, keys)

    def _read(
        self, keys: tuple[str, ...], objects: list[Record]
    ) -> tuple[dict[str, list[str]], dict[int, str]]:
        """The wanted values of records that have the same keys, and the rows at fault."""
        faults: dict[int, str] = {}
        try:
            found = {field.role: _candidates(field, keys, objects) for field in self._fields}
            wanted = readable(self._fields, {role for role, columns in found.items() if columns})
            for field in unmet(self._fields, {field.role for field in wanted}, len(keys)):
                if field.presence == "every":
                    raise field.missing(keys, "key")
        except ColumnError as error:
            return {}, dict.fromkeys(range(len(objects)), str(error))
        values = {}
        for field in wanted:
            columns = found[field.role]
            if field.presence == "every" and all(MISSING in column for column in columns.values()):
                problem = str(field.missing(keys, "key"))
                for row, cells in enumerate(zip(*columns.values(), strict=True)):
                    if all(cell is MISSING for cell in cells):
                        faults[row] = problem
            values[field.role] = field_values(field, columns, faults)
        return values, faults


def _fill_in(batch: JsonBatch, rows: Sequence[int], values: dict[str, list[str]]) -> None:
    if len(rows) == len(batch):
        batch.fields.update(values)
        return
    for role, cells in values.items():
        column = batch.fields.get(role) or batch.fields.setdefault(role, [""] * len(batch))
        for row, cell in zip(rows, cells, strict=True):
            column[row] = cell


def _with_advice(problem: str, record: Record) -> str:
    shape = shape_of_object(record)
    return f"{problem}; {convert_advice(shape)}" if shape else problem


def _candidates(field: Field, keys: tuple[str, ...], objects: list[Record]) -> dict[str, list[Any]]:
    def column(key: str) -> list[Any]:
        return list(map(itemgetter(key), objects)) if key in keys else [MISSING] * len(objects)

    found = candidates(field, keys, column)
    if field.several != "joined" or (found and not field.chosen):
        return found
    # JSON often leaves an empty value out, so one part of `a+b` will do.
    present, absent = set(map(column_key, [*keys, *paths_of(field, keys)])), set[str]()
    for name in field.chosen or field.preferred:
        parts = set(map(column_key, field.parts_of(name)))
        absent |= parts - present if parts & present else set()
    return candidates(field, [*keys, *absent], column) if absent else found


def _runs_of_equal_roles(
    batch: JsonBatch, roles_of: dict[tuple[str, ...], tuple[str, ...]]
) -> list[Batch]:
    """Cut the batch wherever an optional field comes or goes."""
    if len(set(roles_of.values())) == 1:
        return [batch] if len(batch) else []
    runs: list[Batch] = []
    for roles, rows in groupby(range(len(batch)), lambda row: roles_of[batch.keys[row]]):
        run = batch.take(list(rows))
        runs.append(replace(run, fields={role: run.fields[role] for role in roles}))
    return runs
