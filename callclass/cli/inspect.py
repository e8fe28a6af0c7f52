import click

from callclass.cli.options import examples, table_option, writes
from callclass.cli.paths import FILE
from callclass.core.errors import UsageError
from callclass.core.files import STANDARD
from callclass.records.writer import Destination, write_table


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
    from callclass.model.description import describe
    from callclass.model.loading import read_model

    write_table(destination, describe(read_model(file or model or STANDARD), table, top))
