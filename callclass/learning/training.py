"""Learn a model from labelled calls, and from a pool of unlabelled ones if there is one."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from callclass.classifiers.parameters import Value
from callclass.core.arrays import Ints
from callclass.core.errors import CallclassError
from callclass.core.feedback import note
from callclass.core.limits import ACCEPT
from callclass.core.parallel import one_blas_thread, with_side_tasks
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.data.labels import Labels, matching
from callclass.data.masking import masking_changes, with_masks
from callclass.learning.training_options import TrainingOptions

if TYPE_CHECKING:
    from callclass.model.model import Model


@one_blas_thread()
def train(dataset: Dataset, options: TrainingOptions, pool: Calls | None = None) -> "Model":
    _require_learnable(dataset.labels, options)
    junk, label_rows = _out_of_scope(dataset.names, options), dataset.labels.counts()
    facts: dict[str, Value] = {"rows": len(dataset), **options.facts()}
    dataset, pool = _masked(dataset, pool, options)
    from callclass.learning.stack import build_stack
    from callclass.model.head import CHECKABLE_ROWS, ceiling_for
    from callclass.model.model import Model
    from callclass.model.sketch import Sketch

    dataset = dataset.without_copies()
    sketch = Sketch.of(dataset.calls.tokens(options.recipe), dataset.call_of_row)
    if not _has_words(dataset.calls):
        dataset, label_rows = _as_list_of_reasons(dataset, label_rows, options), 0 * label_rows
    ceiling = ceiling_for(np.bincount(dataset.labels.strata()), options.typical_rows)
    predictor, learnt = build_stack(dataset, pool, options, junk, ceiling)
    if ceiling < 1 and options.calibrate:
        few = "the typical calls of a sheet" if options.typical_rows else ""
        note(
            f"with {few or f'fewer than {CHECKABLE_ROWS} rows a class'}, confidence cannot be"
            f" checked, so it stays under {ACCEPT}; label more, or run calibrate on some live calls"
        )
    return Model(
        predictor,
        dataset.names,
        label_rows.tolist(),
        facts | learnt,
        options.text_columns,
        options.parts,
        options.label_type,
        junk,
        sketch=sketch,
    )


def _masked(
    dataset: Dataset, pool: Calls | None, options: TrainingOptions
) -> tuple[Dataset, Calls | None]:
    """A worker searches while the rest of training is imported, which takes about as long."""

    def import_rest() -> None:
        import_module("callclass.learning.stack")
        import_module("callclass.model.model")

    blocks = [dataset.calls] if pool is None else [dataset.calls, pool]
    _, [changes] = with_side_tasks(
        import_rest, partial(masking_changes, blocks), [options.call_ids]
    )
    calls, *pools = with_masks(options.recipe, blocks, changes)
    return dataset.with_calls(calls), next(iter(pools), None)


def _require_learnable(labels: Labels, options: TrainingOptions) -> None:
    name = options.settings.name
    if not options.can_learn(labels):
        raise CallclassError(
            f"{name} learns one label a call, and some rows have several or none; use subword"
        )
    if labels.is_multi_label and options.out_of_scope is not None:
        raise CallclassError(
            "where labels are lists, give junk an empty list in place of `out_of_scope`"
        )
    if labels.set_count < 2:
        raise CallclassError(
            f"every row has the label {labels.cells()[0]!r}, so every call would get it; add calls"
            " with another reason, or some that fit none"
        )


def _out_of_scope(names: list[str], options: TrainingOptions) -> int | None:
    if options.out_of_scope is None:
        return None
    if (label := int(matching(names, [options.out_of_scope])[0])) < 0:
        raise CallclassError(
            f"`out_of_scope` is {options.out_of_scope!r}, and no row has that label"
        )
    return label


def _has_words(calls: Calls) -> bool:
    return any(len(block.words().ids) for block in calls.blocks(1, 100))


def _as_list_of_reasons(dataset: Dataset, label_rows: Ints, options: TrainingOptions) -> Dataset:
    """With no rows, so that only the labels' names are learnt."""
    if label_rows.max() > 1 or dataset.labels.is_multi_label:
        raise CallclassError("every text is empty; is the text in another column?")
    if not options.learns_names(dataset.labels):
        raise CallclassError(
            "every text is empty; only subword can learn from a list of reasons, by their names"
        )
    return dataset.take(np.zeros(0, dtype=np.int64))
