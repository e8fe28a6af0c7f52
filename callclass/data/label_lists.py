"""A cell may hold several labels, or say that none applies."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
# Python's lists, and numpy's, which have no commas.
_PYTHON_LIST = re.compile(rf"\[\s*+(?:{_QUOTED}[\s,]*+)++\]")
_JOINERS = "#+|,;&/"


def labels_in(cell: str, separator: str | None) -> list[str] | None:
    """The labels of a cell that is a list. None if it is a plain label, or empty."""
    cell = cell.strip()
    if cell.startswith(("[", "{")):
        with suppress(ValueError, SyntaxError, RecursionError):
            if _PYTHON_LIST.fullmatch(cell) and not cell.startswith('["'):
                return list(map(ast.literal_eval, re.findall(_QUOTED, cell)))
            value = json.loads(cell, parse_int=str, parse_float=str)
            if isinstance(value, dict):  # as Label Studio saves it
                value = value.get("choices")
            if isinstance(value, list) and all(isinstance(each, str | None) for each in value):
                return [each for each in value if each]
        if _PYTHON_LIST.fullmatch(cell):
            return [quoted[1:-1] for quoted in re.findall(_QUOTED, cell)]
    return cell.split(separator) if separator and separator in cell else None


def spelt_list(values: Iterable[object]) -> str:
    return json.dumps(list(values), ensure_ascii=False)


def likely_separator(names: list[str]) -> tuple[str, str] | None:
    """A sign at which some labels fall apart into other labels, and one of those."""
    known = set(names)
    for joiner in _JOINERS:
        for name in names:
            if joiner in name and known.issuperset(map(str.strip, name.split(joiner))):
                return joiner, name
    return None
