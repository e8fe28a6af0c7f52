"""Labels that differ only in case, surrounding spaces or Unicode form are one class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from callclass.core.arrays import Ints, numbered, positions_of
from callclass.core.errors import CallclassError
from callclass.core.feedback import counted, note
from callclass.core.limits import MAX_CLASSES
from callclass.text.tokeniser import folded


def label_key(label: str) -> str:
    return folded(label).strip()


@dataclass(frozen=True)
class Labels:
    names: list[str]  # sorted, each under its commonest spelling
    ids: Ints  # for each row; -1 where it has no label

    @staticmethod
    def of(typed: Sequence[str], origin: str) -> "Labels":
        spellings, numbers = numbered(typed)
        uses = np.bincount(numbers, minlength=len(spellings)).tolist()
        keys = list(map(label_key, spellings))
        classes = len(set(keys) - {""})
        if classes > MAX_CLASSES:
            raise CallclassError(
                f"{origin}: {classes:,} classes, and the limit is {MAX_CLASSES:,}; are they ids?"
            )
        name_of: dict[str, str] = {}
        merged = []
        for _, spelling, key in sorted(zip((-n for n in uses), spellings, keys, strict=True)):
            if key in name_of:
                merged.append(f"{spelling!r} as {name_of[key]!r}")
            elif key:
                name_of[key] = spelling.strip()
        if merged:
            more = f", and {len(merged) - 3} more" if len(merged) > 3 else ""
            note(f"{origin}: read the label {', '.join(merged[:3])}{more}")
        names = sorted(name_of.values())
        if doubtful := _often_none(names):
            note(
                f"{origin}: taking {' and '.join(map(repr, doubtful))} as a class,"
                " though it often means none; if it does here, leave those cells empty"
            )
        index = positions_of(names)
        ids = np.array([index[name_of[key]] if key else -1 for key in keys], dtype=np.int32)
        return Labels(names, ids.take(numbers))

    def labelled_rows(self, origin: str) -> Ints:
        """The rows that have a label. There must be one, and a note counts the others."""
        rows = np.flatnonzero(self.ids >= 0)
        if not len(rows):
            raise CallclassError(f"{origin}: there is no row with a label")
        if len(rows) < len(self.ids):
            note(f"{origin}: left out {counted(len(self.ids) - len(rows), 'row')} with no label")
        return rows


def _often_none(names: list[str]) -> list[str]:
    is_numbered = all(name == "-1" or name.isdecimal() for name in names)
    spellings = {"na", "n/a", "nan", "null", "none", "<na>", *["-1"] * is_numbered}
    return [name for name in names if label_key(name) in spellings]


def matching(names: Sequence[str], others: Sequence[str]) -> Ints:
    """Where each of `others` stands among `names`, or -1."""
    index = positions_of(list(map(label_key, names)))
    return np.array([index.get(label_key(name), -1) for name in others], dtype=np.int32)
