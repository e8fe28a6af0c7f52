"""A cell may hold several labels, or say that none applies."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress

from callclass.core.errors import CallclassError
from callclass.records.flags import is_flag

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


def all_labels(cell: str, separator: str | None = None) -> list[str]:
    """Those of a list, or else the cell itself."""
    labels = labels_in(cell, separator)
    return [cell] if labels is None else labels


def refuse_flag_lists(cells: Iterable[str], origin: str, separator: str | None) -> None:
    """Lists such as [1, 0, 0], all of one length, say which labels apply but not their names."""
    lengths, example = set(), ""
    for cell in filter(None, map(str.strip, cells)):
        is_list = cell[0] in "[(" or (separator and separator in cell)
        values = re.findall(r"[^][()\s,'\"]+", cell.replace(separator or ",", ","))
        if not (is_list and all(map(is_flag, values))):
            return
        lengths.add(len(values))
        example = example or cell
    if len(lengths) == 1 and lengths.pop() > 1:
        raise CallclassError(
            f"{origin}: labels such as {example[:40]} are flags with no names; give each label a"
            " column of its name, and those to --flag-columns, or in Python as a data frame"
        )


def list_cell(values: Iterable[object]) -> str:
    return json.dumps(list(values), ensure_ascii=False)


def likely_separator(names: list[str]) -> tuple[str, str] | None:
    """A sign at which some labels fall apart into other labels, and one of those."""
    known = set(names)
    for joiner in _JOINERS:
        for name in names:
            if joiner in name and known.issuperset(map(str.strip, name.split(joiner))):
                return joiner, name
    return None
