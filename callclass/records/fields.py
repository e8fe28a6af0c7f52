"""What a command wants from each row, and how the columns that hold it are found."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from callclass.core.errors import CallclassError
from callclass.core.feedback import listed, note
from callclass.records.flags import label_cells

_SEPARATORS = {"joined": "+", "flags": ","}


class ColumnError(CallclassError):
    """A header or a JSON record does not give a wanted column."""


@dataclass(frozen=True)
class Field:
    """A wanted value. It is read from `chosen` columns, else `preferred`, else `synonyms`."""

    role: str  # its key in `Batch.fields`
    preferred: tuple[str, ...] = ()  # the first of these that exists
    synonyms: tuple[str, ...] = ()  # exactly one of these
    chosen: tuple[str, ...] = ()  # named by the user: the first non-empty value wins
    several: Literal["", "joined", "flags"] = ""  # what a name such as `a+b` or `a,b` stands for
    advice: str = ""  # what to do if there is no such column
    # "every": each record has it. "some": a JSON record without it has an empty value.
    # "optional": rows without it come in batches that lack the role.
    presence: Literal["every", "some", "optional"] = "every"
    unless: tuple[str, ...] = ()  # roles that make it optional
    beside: tuple[str, ...] = ()  # roles of which one must be there, or it is not read
    instead_of: str = ""  # a role whose absence also has it read
    only_without: str = ""  # a role: it is parsed only in rows where that is empty
    blanks: frozenset[str] = frozenset()  # other programs' spellings of an empty cell
    joins: bool = False  # a JSON list of strings is read as one
    unless_alone: str = ""  # a role that makes it optional, if that is the only column
    keeps_lists: bool = False  # a JSON list is read as its JSON text
    # Takes a cell or a JSON value, and gives what stands in its place, or raises ValueError.
    parse: Callable[[Any], Any] | None = None
    pattern: str = ""  # each value must match this whole
    shape: str = ""  # the pattern, in words
    fallbacks: frozenset[str] = frozenset()  # like `synonyms`, but only where none of those exists

    def find(self, names: Sequence[str]) -> list[int]:
        """The positions among `names` that give this field, if any do."""
        keys = [column_key(name) for name in names]
        found = dict.fromkeys(key for choice in self._choices(keys) for key in choice)
        for key in found:
            if keys.count(key) > 1:
                raise ColumnError(f"two columns are called {key!r}; rename one")
        return [keys.index(key) for key in found]

    def _choices(self, keys: Sequence[str]) -> list[list[str]]:
        """The columns that each of its names stands for, if any name does."""
        named = (self.columns_of(name, keys) for name in self.chosen or self.preferred)
        choices = list(filter(None, named))
        if self.chosen:
            return choices
        synonyms = [key for key in self.synonyms if key in keys]
        if not synonyms and self.fallbacks:
            synonyms = [key for key in keys if key in self.fallbacks]
            if len(synonyms) > 1 and self.presence == "optional":
                synonyms = []
        if not choices and len(synonyms) > 1:
            raise ColumnError(f"{listed(synonyms)} could each be the {self.role}; {self.advice}")
        return choices[:1] or [[key] for key in synonyms]

    def columns_of(self, name: str, keys: Sequence[str]) -> list[str]:
        """The keys that one name stands for. A column that has that very name comes first."""
        if (key := column_key(name)) in keys:
            return [key]
        parts = list(map(column_key, self.parts_of(name)))
        if self.several == "flags":
            return [key for key in keys if any(_fits(part, key) for part in parts)]
        return parts if all(part in keys for part in parts) else []

    def parts_of(self, name: str) -> list[str]:
        return name.split(_SEPARATORS[self.several]) if self.several else [name]

    def names(self) -> set[str]:
        """The keys of the columns that could give it."""
        names = self.chosen or (*self.preferred, *self.synonyms, *self.fallbacks)
        return {column_key(part) for name in names for part in (name, *self.parts_of(name))}

    def values(self, columns: Mapping[str, list[str]], faults: dict[int, str]) -> list[str]:
        """Its value in each row, from the columns that `find` found. It adds to the `faults`."""
        if self.parse:
            return list(next(iter(columns.values())))
        columns = {name: self._without_blanks(cells) for name, cells in columns.items()}
        if self.several == "flags":
            return label_cells(columns, faults)
        by_key = {column_key(name): cells for name, cells in columns.items()}
        choices = self._choices(list(by_key))
        return first_filled([_joined([by_key[key] for key in keys]) for keys in choices])

    def _without_blanks(self, cells: list[str]) -> list[str]:
        if not self.blanks or self.blanks.isdisjoint(cells):
            return cells
        return ["" if cell in self.blanks else cell for cell in cells]

    def lacking(self, names: Sequence[str]) -> list[str]:
        """The columns that the user named, and that are not among these."""
        keys = list(map(column_key, names))
        whole = (name for name in self.chosen if column_key(name) not in keys)
        return [
            part
            for name in whole
            for part in self.parts_of(name)
            if not self.columns_of(part, keys)
        ]

    def missing(self, names: Sequence[str], noun: str = "column") -> ColumnError:
        wanted = " or ".join(map(repr, self.lacking(names) or self.chosen)) or self.role
        return ColumnError(f"no {wanted} {noun} among {listed(names)}; {self.advice}")

    def parse_in_place(self, fields: Mapping[str, list[Any]]) -> dict[int, str]:
        """Returns the rows whose value cannot be parsed, each with what is wrong."""
        values, faults = fields.get(self.role), {}
        if not (values and self.parse):
            return {}
        if self.only_without:
            pairs = zip(values, fields[self.only_without], strict=True)
            values[:] = ["" if other.strip() else value for value, other in pairs]
            if not any(values):
                return {}
        for row, value in enumerate(values):
            try:
                values[row] = self.parse(value)
            except ValueError as error:
                faults[row] = str(error)
        return faults

    def pattern_errors(self, fields: Mapping[str, list[str]]) -> dict[int, str]:
        """The rows whose value does not match the pattern, each with what is wrong."""
        if not self.pattern:
            return {}
        values, labels = fields.get(self.role, []), fields.get("label")
        matches = re.compile(self.pattern).fullmatch
        wrong = {value for value in set(values) if not matches(value)}
        return {
            row: f"the {self.role} is {value[:60]!r}{_size_remark(value)}; write {self.shape}"
            for row, value in enumerate(values if wrong else [])
            # A row with no label will be left out, so its other cells may be empty too.
            if value in wrong and (value or not labels or labels[row].strip())
        }


def _fits(pattern: str, key: str) -> bool:
    """Only `*` is special, since a label may hold any other sign."""
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), key))


def _joined(columns: Sequence[list[str]]) -> list[str]:
    if len(columns) == 1:
        return columns[0]
    return [" ".join(filter(None, cells)) for cells in zip(*columns, strict=True)]


def _size_remark(value: str) -> str:
    is_number = re.fullmatch(r"\s*\+?[0-9]+(?:\.[0-9]*)?(?:[eE]\+?[0-9]+)?\s*", value)
    return ", which is too large" if is_number and float(value) > 1 else ""


def column_key(name: str) -> str:
    return name.strip().casefold()


def readable(fields: Sequence[Field], present: set[str]) -> list[Field]:
    """The fields that will be read, given the roles whose columns exist."""
    return [
        field
        for field in fields
        if field.role in present
        and (
            not field.beside
            or not present.isdisjoint(field.beside)
            or (field.instead_of and field.instead_of not in present)
        )
    ]


def unmet(fields: Sequence[Field], read: set[str], columns: int) -> list[Field]:
    """The fields that are needed, but are not among the roles that were read."""
    return [
        field
        for field in fields
        if field.presence != "optional"
        and read.isdisjoint((field.role, *field.unless))
        and not (columns == 1 and field.unless_alone in read)
    ]


def fields_of_table(fields: Sequence[Field], found: set[str], names: Sequence[str]) -> list[Field]:
    """The fields to read, given the roles whose columns exist. Raises ColumnError if too few do."""
    wanted = readable(fields, found)
    if lacking := unmet(fields, {field.role for field in wanted}, len(names)):
        raise lacking[0].missing(names)
    return wanted


def note_lacking(source: str, field: Field, names: Sequence[str]) -> None:
    """Of a field that was found all the same. `read_table` refuses a flag that no file has."""
    for name in field.lacking(names) if field.several != "flags" else []:
        note(f"{source}: has no {name!r} column; using the others named")


def first_filled(columns: Sequence[list[str]]) -> list[str]:
    values = columns[0]
    for column in columns[1:]:
        values = [a if a and not a.isspace() else b for a, b in zip(values, column, strict=True)]
    return values
