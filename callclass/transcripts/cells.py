"""The values of several rows as one cell, so that none is lost."""

import ast
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from callclass.records.fields import NO_LABEL


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def merged(values: Sequence[Any]) -> Any:
    """One value if they agree, else a list of the distinct ones."""
    distinct = list({as_json(value): value for value in values if value not in ("", None)}.values())
    return distinct if len(distinct) > 1 else next(iter(distinct), "")


def merged_labels(values: Sequence[Any]) -> Any:
    """A list, unless there is one plain label. A list is empty only if some row says so."""
    cells = [_listed(value) for value in values if value is not None]
    cells = [c for c in cells if not isinstance(c, str) or (c.strip() and c not in NO_LABEL)]
    if not cells or len(values) == 1:
        return next(iter(cells), "")
    labels = (label for cell in cells for label in (cell if isinstance(cell, list) else [cell]))
    return list({as_json(label): label for label in labels}.values())


def _listed(value: Any) -> Any:
    """A cell may hold a list as JSON does, or as pandas does."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_int=str, parse_float=str, parse_constant=str)
        if "\\" not in value:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(found := ast.literal_eval(value.strip()), list):
                    return list(map(str, found))
    return value
