import click

from callclass.cli.options import encoder_option, examples, reads, seed_option, writes
from callclass.cli.paths import FILE
from callclass.streams.source import Source
from callclass.streams.writer import Destination


@click.command(
    epilog=examples(
        "callclass suggest -n 250 pool.txt -o round-1.csv",
        "callclass suggest -n 250 -m calls.model --exclude round-1.csv pool.txt -o round-2.csv",
    )
)
@click.option(
    "-n",
    "--count",
    type=click.IntRange(1, 10_000),
    default=100,
    metavar="N",
    help="How many rows to choose.",
)
@click.option("-m", "--model", type=FILE, metavar="FILE", help="Choose rows that it finds hard.")
@click.option(
    "--exclude",
    type=FILE,
    multiple=True,
    metavar="FILE",
    help="Never choose a text that is in this file. Can be repeated.",
)
@encoder_option
@seed_option
@writes
@reads(label=True)
def suggest(
    source: Source,
    destination: Destination,
    count: int,
    model: str | None,
    exclude: tuple[str, ...],
    encoder: str | None,
    seed: int,
) -> None:
    """Choose the rows most worth labelling.

    Without a model, the rows cover the pool. With one, they are rows that it is unsure of, and
    unlike each other. Adds similar_rows (how many calls each stands for; largest first) and,
    if there is none, an empty label column. Fill that in and give the file to train.
    """
    from callclass.model.model import load_model
    from callclass.workflows.suggest import suggest

    suggest(
        source, destination, count, load_model(model) if model else None, exclude, encoder, seed
    )
