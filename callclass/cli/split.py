from typing import Any

import click

from callclass.cli.options import Share, examples, layout_options, reads, seed_option
from callclass.cli.paths import OUTPUT_FILE
from callclass.errors import UsageError
from callclass.streams.files import open_output
from callclass.streams.source import Source
from callclass.streams.writer import Destination

TEST_SHARE = 0.1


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
@click.option("--group-column", metavar="NAME", help="Keep rows with one value on one side.")
@seed_option
@layout_options
@reads(text=False, label=True)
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

    Each class keeps its share, and a class of two or more rows is on both sides. With
    --group-column the side depends on the group and the seed alone, so a caller keeps their
    side as the file grows; class shares then hold only on average.
    """
    if per_class and (group_column or test_share):
        raise UsageError("--per-class goes with neither --group-column nor --test-share")
    with open_output(train) as train_sink, open_output(test) as test_sink:
        from callclass.workflows.split import split

        split(
            source,
            Destination(train_sink, to, not no_header),
            Destination(test_sink, to, not no_header),
            share=test_share or TEST_SHARE,
            per_class=per_class,
            group_column=group_column,
            seed=seed,
        )
        # A full disk must show before either file is replaced.
        train_sink.flush()
