from dataclasses import replace

import click

from callclass.cli.options import examples, label_map_option, table_option, writes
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
@table_option("summary", "classes", "terms", "rules", "label-map")
@label_map_option
@click.option(
    "--top", type=click.IntRange(1), default=10, metavar="N", help="Terms to list for each class."
)
@writes
def inspect(
    destination: Destination,
    file: str | None,
    model: str | None,
    table: str,
    top: int,
    label_map: str | None,
) -> None:
    """Describe a model.

    The terms table gives each class's strongest terms. The rules table gives a c45 tree as a
    list of rules, of which the first that fits a call applies. The label-map table gives the map
    that the model was calibrated with. With --label-map, it gives that map and then the model's,
    combined into one.
    """
    if file and model:
        raise UsageError("name one model, with or without -m")
    if label_map and table != "label-map":
        raise UsageError("--label-map is for --table label-map")
    from callclass.data.label_map import LabelMap, chained
    from callclass.model.description import describe
    from callclass.model.loading import read_model

    loaded = read_model(file or model or STANDARD)
    if label_map:
        entries = chained(LabelMap.of(label_map).entries, loaded.label_map)
        loaded = replace(loaded, label_map=entries)
    write_table(destination, describe(loaded, table, top))
