"""How rows are spread over classes."""

from collections.abc import Sequence

import numpy as np

from callclass.core.arrays import Ints, pick
from callclass.evaluation.outcomes import Result


def class_distribution(names: Sequence[str], counts: Ints) -> Result:
    """The commonest class first."""
    order = np.argsort(-counts, kind="stable")
    shares = counts[order] / max(1, counts.sum())
    return {
        "label": list(pick(names, order)),
        "rows": counts[order].tolist(),
        "share": shares.tolist(),
        "cumulative_share": np.cumsum(shares).tolist(),
    }
