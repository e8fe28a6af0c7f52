"""`callclass.discover`."""

import os
from collections.abc import Iterable

from callclass.api.keywords import open_encoder
from callclass.api.train import checked_weights
from callclass.core.errors import UsageError
from callclass.data.dataset import as_counts
from callclass.data.values import Call, as_calls
from callclass.learning import discover as learning
from callclass.model.model import Model
from callclass.records.parts import Parts


def discover(
    texts: Iterable[Call],
    count: int | None = None,
    *,
    model: Model | None = None,
    weights: Iterable[float] | None = None,
    names: learning.Discovery | None = None,
    encoder: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> learning.Discovery:
    """Find why people call, as `callclass discover` does. `names` is an earlier result."""
    if count is not None and not (isinstance(count, int) and 1 <= count <= learning.MOST_REASONS):
        raise UsageError(f"`count` must be a whole number from 1 to {learning.MOST_REASONS:,}")
    if not (isinstance(seed, int) and 0 <= seed < 2**32):
        raise UsageError("`seed` must be a whole number from 0 to 2**32 - 1")
    if not isinstance(model, Model | None) or not isinstance(names, learning.Discovery | None):
        raise UsageError("`model` must come from train or load, and `names` from discover")
    parts, columns = (model.parts, model.text_columns) if model else (Parts(), ())
    calls = as_calls(texts, parts, "texts", columns)
    learning.require_text(calls)
    opened = model and model.featuriser.encoder
    return learning.discover(
        calls,
        count,
        model,
        opened or (open_encoder(os.fspath(encoder)) if encoder else None),
        seed,
        model.featuriser.recipe if model else None,
        weights=None if weights is None else as_counts(checked_weights(weights, len(calls))),
        earlier=[(r.name, text) for r in (names.reasons if names else []) for text in r.examples],
    )
