import click

from callclass.cli.options import examples, feature_options, reads, table_option, writes
from callclass.cli.paths import FILE
from callclass.errors import UsageError
from callclass.streams.source import Source
from callclass.streams.writer import Destination
from callclass.text.options import TextOptions
from callclass.workflows.training_options import SELECTIONS


@click.command(
    epilog=examples(
        "callclass stats calls.tsv",
        "callclass stats test.tsv --against calls.tsv",
        "callclass stats --table terms --ngrams 2 --top 20 calls.tsv",
    )
)
@table_option("summary", "classes", "terms")
@click.option(
    "--against", type=FILE, metavar="FILE", help="Add what share of bags and words this file has."
)
@click.option(
    "--rank",
    type=click.Choice([*SELECTIONS, "count"]),
    help="The order of terms.  [default: chi2 if there are labels, else count]",
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="List only the first N terms.")
@feature_options
@writes
@reads(label=True)
def stats(
    source: Source,
    destination: Destination,
    text: TextOptions,
    table: str,
    against: str | None,
    rank: str | None,
    top: int | None,
) -> None:
    """Describe a corpus.

    A bag is a text's set of Porter stems, less function words. It is ambiguous if it has more
    than one label. Labels are needed only for the figures that are about them.
    """
    if against and table != "summary":
        raise UsageError("--against adds to --table summary")
    if (rank or top) and table != "terms":
        raise UsageError("--rank and --top go with --table terms")
    from callclass.workflows.stats import stats

    stats(source, destination, text, table_name=table, against=against, rank=rank, top=top)
