import click

from callclass.cli.options import examples, table_option, writes
from callclass.cli.paths import FILE
from callclass.errors import UsageError
from callclass.streams.files import STANDARD
from callclass.streams.writer import Destination, write_table


@click.command(
    epilog=examples(
        "callclass inspect calls.model",
        "callclass inspect --table terms --top 5 calls.model",
        "callclass train -a c45 calls.tsv | callclass inspect --table rules",
    )
)
@click.argument("file", required=False, type=FILE)
@click.option("-m", "--model", type=FILE, metavar="FILE", help="The model, as predict takes it.")
@table_option("summary", "classes", "terms", "rules")
@click.option(
    "--top", type=click.IntRange(1), default=10, metavar="N", help="Terms to list for each class."
)
@writes
def inspect(
    destination: Destination, file: str | None, model: str | None, table: str, top: int
) -> None:
    """Describe a model.

    The terms table gives each class's strongest terms. The rules table gives a c45 tree as a
    list of rules, of which the first that fits a call applies.
    """
    if file and model:
        raise UsageError("name one model, with or without -m")
    from callclass.model.model import load_model
    from callclass.workflows.inspect import describe

    write_table(destination, describe(load_model(file or model or STANDARD), table, top))
