"""The values of several rows as one cell, so that none is lost."""

import json
from collections.abc import Sequence
from typing import Any

from callclass.records.label_cells import labels_in
from callclass.records.usual_fields import DISPOSITION_NAMES, LABEL_NAMES, NO_LABEL

LABEL_COLUMNS = frozenset([*LABEL_NAMES, "labels", *DISPOSITION_NAMES])
as_json = json.JSONEncoder(ensure_ascii=False).encode


def merged(values: Sequence[str | None]) -> Any:
    """One value if they agree, else a list of the distinct ones."""
    distinct = list(filter(None, dict.fromkeys(values)))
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
    labels = labels_in(value, None) if isinstance(value, str) else None
    return value if labels is None else labels
