"""New names for labels. Those that get the same name are merged."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from callclass.core.errors import CallclassError, UsageError
from callclass.core.feedback import listed, note
from callclass.data.labels import label_key
from callclass.records.fields import Field
from callclass.records.label_cells import labels_in
from callclass.records.reader import Reader
from callclass.records.source import Source
from callclass.records.usual_fields import NO_LABEL

GivenMap: TypeAlias = Mapping[Any, Any] | str | os.PathLike[str]
_Entry: TypeAlias = tuple[str, str, str]  # where it stands, from, to


class LabelMap:
    """Call it on a label. Twice gives the same as once, so a mapped model's output may be too."""

    def __init__(self, entries: Iterable[_Entry], origin: str) -> None:
        self._origin = origin
        self._targets: dict[str, str] = {}
        self._unmatched: dict[str, str] = {}
        checked = [(place, old.strip(), new.strip()) for place, old, new in entries]
        spellings: dict[str, str] = {}
        for place, old, new in checked:
            if not all(label_key(label) and labels_in(label, None) is None for label in (old, new)):
                raise CallclassError(f"{place}: from and to each need one label: {old!r}, {new!r}")
            new = spellings.setdefault(label_key(new), new)
            if (other := self._targets.setdefault(label_key(old), new)) != new:
                raise CallclassError(f"{place}: {old!r} goes to {other!r} and to {new!r}; keep one")
            self._unmatched[label_key(old)] = old
        for place, old, new in checked:
            last = self._targets.get(label_key(new), new)
            if label_key(last) != label_key(new):
                raise CallclassError(
                    f"{place}: {old!r} goes to {new!r}, which itself goes to {last!r}; give each"
                    " label its final name, and that name to no label that moves"
                )
        self._targets |= spellings
        self.entries = {old: new for _, old, new in checked}

    @staticmethod
    def of(given: GivenMap) -> "LabelMap":
        if isinstance(given, str | os.PathLike):
            return LabelMap(_read(os.fspath(given)), os.fspath(given))
        if not isinstance(given, Mapping) or not all(
            isinstance(label, str | int) for pair in given.items() for label in pair
        ):
            raise UsageError("`label_map` must be a dict from label to label, or a file's path")
        origin = "`label_map`"
        return LabelMap(((origin, str(old), str(new)) for old, new in given.items()), origin)

    def __call__(self, label: str) -> str:
        key = label_key(label)
        self._unmatched.pop(key, None)
        return self._targets.get(key, label)

    def note_unmatched(self) -> None:
        """Once every label has been through it."""
        if self._unmatched:
            note(f"{self._origin}: no label matches {listed([*self._unmatched.values()])}")
        self._unmatched.clear()


def chained(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """The entries of a map that does what these two do in turn."""
    rename, moved = LabelMap.of(second), set(map(label_key, first))
    later = {old: new for old, new in second.items() if label_key(old) not in moved}
    return {old: rename(new) for old, new in first.items()} | later


def _read(path: str) -> list[_Entry]:
    advice = "a label map has the columns from and to"
    fields = [
        Field(name, chosen=(name,), advice=advice, blanks=NO_LABEL) for name in ("from", "to")
    ]
    try:
        batches = list(Reader(Source((path,)), fields).batches())
    except CallclassError as error:
        problem, _, remedy = str(error).partition("; ")
        if "--" not in remedy:
            raise
        # The options that it names describe the main input.
        raise CallclassError(f"{problem}; {advice}, in UTF-8") from None
    entries = [
        (f"{batch.source}:{line}", old, new)
        for batch in batches
        if len(batch)
        for line, old, new in zip(
            batch.lines, batch.fields["from"], batch.fields["to"], strict=True
        )
    ]
    if not entries:
        note(f"{path}: the label map has no rows, so it changes nothing")
    return entries
