from typing import TYPE_CHECKING, Any

import click

from callclass.cli.options import Share, examples, layout_options, reads, seed_option
from callclass.cli.paths import OUTPUT_FILE
from callclass.core.errors import CallclassError, UsageError
from callclass.core.feedback import counted, note
from callclass.core.files import open_output
from callclass.records.fields import Field
from callclass.records.source import Source
from callclass.records.table import Table, read_table
from callclass.records.usual_fields import TEXT_NAMES, named_field
from callclass.records.writer import Destination, write_rows

if TYPE_CHECKING:
    from callclass.core.arrays import Bools

TEST_SHARE = 0.1
# Only to see whether rows are copies.
_ANY_TEXT = Field("text", TEXT_NAMES, presence="optional", joins=True)


@click.command(
    epilog=examples(
        "callclass split calls.tsv --train train.tsv --test held-out.tsv",
        "callclass split calls.tsv --per-class 1 --train one-each.tsv --test rest.tsv",
        "callclass split day.jsonl --group-column caller --train a.jsonl --test b.jsonl",
    )
)
@click.option(
    "--train", type=OUTPUT_FILE, required=True, metavar="FILE", help="For the training rows."
)
@click.option("--test", type=OUTPUT_FILE, required=True, metavar="FILE", help="For the test rows.")
@click.option(
    "--test-share",
    type=Share(ends=False),
    metavar="P",
    help=f"The share of rows to test on.  [default: {TEST_SHARE}]",
)
@click.option(
    "--per-class", type=click.IntRange(1), metavar="N", help="Train on N rows of each class."
)
@click.option(
    "--group-column",
    metavar="NAME",
    help="Keep rows with the same value of this column in the same file.",
)
@seed_option
@layout_options
@reads(text=False, label=True, lists_by_call=False)
def split(
    source: Source,
    train: str,
    test: str,
    test_share: float | None,
    per_class: int | None,
    group_column: str | None,
    seed: int,
    to: Any,
    no_header: bool,
) -> None:
    """Divide rows into a training file and a test file.

    Each class has the same share of both files, and a class of two or more rows is in both. With
    --group-column, only the group and the seed decide the file, so a caller stays in the same
    one as the data grows. The classes' shares are then equal only on average.
    """
    if per_class and (group_column or test_share):
        raise UsageError("--per-class goes with neither --group-column nor --test-share")
    with open_output(train) as train_sink, open_output(test) as test_sink:
        group = named_field("group", group_column, "--group-column") if group_column else None
        table = read_table(
            source, [group] if group else [source.label(), _ANY_TEXT], keep_records=True
        )
        if not len(table):
            raise CallclassError(f"{table.name}: there are no rows to split")
        share = test_share or TEST_SHARE
        is_test = (
            _by_group(table, share, seed)
            if group
            else _by_class(table, source, share, per_class, seed)
        )
        for name, sink, chosen in ("training", train_sink, ~is_test), ("test", test_sink, is_test):
            if not chosen.any():
                note(f"{table.name}: too few rows or groups; the {name} file has none")
            write_rows(Destination(sink, to, not no_header), table, chosen.nonzero()[0].tolist())
            sink.flush()  # a full disk must show before either file is replaced


def _by_group(table: Table, share: float, seed: int) -> "Bools":
    from callclass.data.labels import label_key
    from callclass.data.splits import grouped_test

    groups = list(map(label_key, table.fields["group"]))
    if not all(groups):
        note(
            f"{table.name}: {counted(groups.count(''), 'row')} with no group went to a random side"
        )
        records = (record for batch in table.batches for record in batch.records)
        groups = [group or record for group, record in zip(groups, records, strict=True)]
    return grouped_test(groups, share, seed)


def _by_class(
    table: Table, source: Source, share: float, per_class: int | None, seed: int
) -> "Bools":
    from callclass.core.arrays import numbered
    from callclass.data.copies import note_copies
    from callclass.data.label_column import parse_labels
    from callclass.data.splits import first_of_each_class, stratified_test

    labels = parse_labels(table.fields["label"], table.name, source.label_separator).strata()
    labelled = labels >= 0
    if not labelled.any():
        raise CallclassError(f"{table.name}: there is no row with a label")
    if not labelled.all():
        unlabelled = counted(int((~labelled).sum()), "row")
        note(f"{table.name}: {unlabelled} with no label went to the training file")
    if "text" in table.fields and "text" not in table.partial:
        note_copies(numbered(table.fields["text"])[1][labelled], labels[labelled], table.name)
    is_test = labelled.copy()
    if per_class:
        is_test[labelled] = ~first_of_each_class(labels[labelled], per_class, seed)
    else:
        is_test[labelled] = stratified_test(labels[labelled], share, seed)
    return is_test
