"""Periods that are not dates: the order of a column's values, and short names for files."""

import re
from collections.abc import Sequence
from pathlib import Path

from callclass.core.feedback import note

_NUMBER = re.compile(r"(\d{1,18})")


def in_order(names: Sequence[str]) -> list[str]:
    """By their numbers if those tell the order, as in week 9 or 2026-03. Else as they came."""
    parts = {name: _NUMBER.split(name) for name in names}
    is_alike = len({tuple(pieces[::2]) for pieces in parts.values()}) == 1
    if is_alike and all(len(pieces) <= 3 or len(pieces[1]) == 4 for pieces in parts.values()):
        numbers = {name: list(map(int, parts[name][1::2])) for name in names}
        ordered = sorted(names, key=numbers.__getitem__)
        if any(len(found) != 1 for found in numbers.values()):
            return ordered
        first = _first_in_cycle([numbers[name][0] for name in names])
        if first:
            note(f"taking {ordered[0]!r} to come after {ordered[-1]!r}, as in a new year or month")
        return ordered[first:] + ordered[:first]
    if len(names) > 1:
        note(
            f"taking the periods as they come, from {names[0]!r} to {names[-1]!r}; if they are"
            " dates, give `period`"
        )
    return list(names)


def _first_in_cycle(numbers: list[int]) -> int:
    """The rank of the earliest. Not 0 where a count of weeks, days or months starts again."""
    ordered = sorted(numbers)
    highest = ordered[-1]
    if numbers == ordered or not 12 <= highest <= 53:
        return 0
    first = ordered.index(numbers[0])
    if numbers == ordered[first:] + ordered[:first] and 2 * ordered[0] < highest:
        return first
    # In any other order, such as the newest first, a long gap shows where the start is.
    gap, first = max((ordered[at] - ordered[at - 1], at) for at in range(1, len(ordered)))
    return first if 2 * gap > highest and highest in (12, 52, 53) else 0


def short_names(paths: Sequence[str]) -> list[str]:
    """With only as many folders as tell them apart: a report may be passed round."""
    parts = [Path(path).parts for path in paths]
    for kept in range(1, max(map(len, parts)) + 1):
        if len(set(names := [str(Path(*path[-kept:])) for path in parts])) == len(paths):
            return names
    return list(paths)
