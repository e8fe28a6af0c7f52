from dataclasses import replace

import click

from callclass.cli.options import encoder_option, examples, reads, seed_option, writes
from callclass.cli.paths import FILE
from callclass.records.batch import chosen
from callclass.records.columns import JsonCells
from callclass.records.json_paths import is_path
from callclass.records.source import Source
from callclass.records.table import Table
from callclass.records.writer import Destination, write_rows, write_table


@click.command(
    epilog=examples(
        "callclass suggest -n 250 pool.txt -o round-1.csv",
        "callclass suggest -n 250 -m calls.model --exclude round-1.csv pool.txt -o round-2.csv",
        "callclass suggest -n 300 --random later.txt -o sample.csv",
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
@click.option(
    "-m", "--model", type=FILE, metavar="FILE", help="Choose rows that this model is unsure of."
)
@click.option("--random", is_flag=True, help="Draw the rows at random, as calibrate needs them.")
@click.option(
    "--exclude",
    type=FILE,
    multiple=True,
    metavar="FILE",
    help="Never choose a text or call that is in this file. Can be repeated.",
)
@encoder_option
@seed_option
@writes
@reads(label=True, lists_by_call=False)
def suggest(
    source: Source,
    destination: Destination,
    count: int,
    model: str | None,
    random: bool,
    exclude: tuple[str, ...],
    encoder: str | None,
    seed: int,
) -> None:
    """Choose the rows most worth labelling.

    Without a model, the rows cover the pool. With one, they are rows that it is unsure of, and
    unlike each other. Adds similar_rows (how many calls each stands for; largest first) and,
    if there is none, an empty label column. Fill that in and give the file to train.

    For whole calls it writes a sheet instead, with a row a call: its id, the caller's request as
    text, the model's guess, and an empty label.
    """
    from callclass.cli.call_input import read_pool
    from callclass.cli.sheets import call_ids, request_columns, rows_left
    from callclass.learning.call_rows import are_calls
    from callclass.learning.requests import request_picker
    from callclass.learning.suggest import random_rows, suggest

    pool, recipe, loaded, opened = read_pool(source, model, encoder, keep_records=True)
    source, table, texts = pool.source, pool.table, pool.calls
    added: dict[str, list[str]] = {}
    if is_sheet := 2 * are_calls(pool.calls).sum() > len(pool.calls):
        id_field, ids = call_ids(pool)
        others = [pool.beside(path, recipe, id_field) for path in exclude]
        left, requests = rows_left(texts, ids, others), request_picker(texts, recipe, loaded, seed)
        texts = requests(texts.take(left))
        # A random sample must not lose a call for sounding like one that its id ruled out.
        others = [other for other in others if not (random and "id" in other.table.fields)]
        done = [requests(other.calls) for other in others]
    else:
        done = [pool.beside(path, recipe).calls for path in exclude]
    if random:
        picks = random_rows(texts, count, recipe, done, seed)
    else:
        picks, volumes = suggest(texts, count, recipe, done, loaded, opened, seed)
        added[source.prefix + "similar_rows"] = JsonCells(map("{:.0f}".format, volumes), int)
    if is_sheet:
        sheet = {
            id_field.preferred[0]: chosen(ids, left[picks].tolist()),
            **request_columns(pool, left[picks], texts.take(picks), loaded),
            **{name: list(map(int, cells)) for name, cells in added.items()},
            "label": [""] * len(picks),
        }
        write_table(destination, sheet, table.format)
        return
    # A disposition is the agent's code, which the person who labels should not write over.
    label = source.label(optional=True)
    usual_label = replace(label, fallbacks=frozenset())
    is_disposition = label.find(table.names) != usual_label.find(table.names)
    if "label" not in table.fields or is_disposition:
        added["label"] = [""] * len(picks)
    rows = picks.tolist()
    write_rows(destination, table, rows, _nested_text(source, table, rows) | added)


def _nested_text(source: Source, table: Table, rows: list[int]) -> dict[str, list[str]]:
    """A text from inside a JSON value gets a column, named by its path so that train finds it."""
    path = next(iter(source.text_columns or source.usual_text), "")
    is_nested = any(is_path(part, table.names) for part in source.text().parts_of(path))
    if table.format in ("jsonl", "parquet") and "text" in table.fields and is_nested:
        return {path: chosen(table.fields["text"], rows)}
    return {}
