"""The `split` command's job."""

import numpy as np

from callclass.arrays import Bools
from callclass.errors import CallclassError
from callclass.evaluation.splits import first_of_each_class, grouped_test, stratified_test
from callclass.feedback import counted, note
from callclass.streams.fields import named_field
from callclass.streams.source import Source
from callclass.streams.table import Table, read_table
from callclass.streams.writer import Destination, write_rows
from callclass.text.labels import Labels, label_key


def split(
    source: Source,
    train: Destination,
    test: Destination,
    *,
    share: float,
    per_class: int | None,
    group_column: str | None,
    seed: int,
) -> None:
    wanted = (
        named_field("group", group_column, "--group-column") if group_column else source.label()
    )
    table = read_table(source, [wanted], keep_records=True)
    if not len(table):
        raise CallclassError(f"{table.name}: there are no rows to split")
    if group_column:
        is_test = _by_group(table, share, seed)
    else:
        is_test = _by_class(table, share, per_class, seed)
    for name, destination, chosen in ("training", train, ~is_test), ("test", test, is_test):
        if not chosen.any():
            note(f"{table.name}: too few rows or groups; the {name} file has none")
        write_rows(destination, table, np.flatnonzero(chosen).tolist())


def _by_group(table: Table, share: float, seed: int) -> Bools:
    groups = list(map(label_key, table.fields["group"]))
    if not all(groups):
        note(f"{table.name}: {counted(groups.count(''), 'row')} with no group went by chance")
        records = (record for batch in table.batches for record in batch.records)
        groups = [group or record for group, record in zip(groups, records, strict=True)]
    return grouped_test(groups, share, seed)


def _by_class(table: Table, share: float, per_class: int | None, seed: int) -> Bools:
    labels = Labels.of(table.fields["label"], table.name).ids
    labelled = labels >= 0
    if not labelled.any():
        raise CallclassError(f"{table.name}: there is no row with a label")
    if not labelled.all():
        unlabelled = counted(int((~labelled).sum()), "row")
        note(f"{table.name}: {unlabelled} with no label went to the training file")
    is_test = np.zeros(len(table), dtype=np.bool_)
    if per_class:
        is_test[labelled] = ~first_of_each_class(labels[labelled], per_class, seed)
    else:
        is_test[labelled] = stratified_test(labels[labelled], share, seed)
    return is_test
