"""Values in makers' own layouts, by paths such as `nBest.0.display|text`.

Steps are joined by dots. A path goes through every element of a list unless a number picks one, and
an empty path is the value itself. Of paths joined by `|`, the first that leads anywhere is taken.
"""

from functools import lru_cache
from typing import Any


def values_at(value: Any, paths: str) -> list[Any]:
    for steps in _parsed(paths):
        if any(found := _reached(value, steps)):
            break
    return found


def first_at(value: Any, paths: str | None) -> Any:
    return found[0] if paths and (found := values_at(value, paths)) else None


@lru_cache(maxsize=256)
def _parsed(paths: str) -> list[list[str]]:
    return [path.split(".") if path else [] for path in paths.split("|")]


def _reached(value: Any, steps: list[str]) -> list[Any]:
    for done, step in enumerate(steps):
        if type(value) is dict:
            value = value.get(step)
        elif type(value) is not list:
            return []
        elif step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            return [found for element in value for found in _reached(element, steps[done:])]
    if type(value) is list:
        return [found for element in value for found in _reached(element, [])]
    return [] if value is None else [value]
