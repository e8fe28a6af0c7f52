from typing import Any

import click

from callclass.classifiers.registry import DEFAULT_ALGORITHM
from callclass.cli.options import (
    encoder_option,
    examples,
    maps_labels,
    reads,
    seed_option,
    table_option,
    token_options,
    writes,
)
from callclass.core.errors import CallclassError, UsageError
from callclass.records.columns import JsonCells
from callclass.records.source import Source
from callclass.records.writer import Destination, write_rows, write_table


@click.command(
    epilog=examples(
        "callclass audit calls.tsv | head",
        "callclass audit calls.tsv -o review.csv",
        "callclass audit --table bags calls.tsv",
    )
)
@table_option("rows", "bags")
@encoder_option
@seed_option
@token_options
@writes
@reads(label=True)
@maps_labels
def audit(
    source: Source,
    destination: Destination,
    table: str,
    encoder: str | None,
    seed: int,
    **text: Any,
) -> None:
    """List the rows whose label may be wrong, worst first.

    Adds the columns issue, suggested and score. The issue is conflict if rows with the same bag
    of words and context have another label at least as often, and disputed if a cross-validated
    model finds the label very unlikely. The score, from 0 to 1, is that model's doubt. Whole
    calls also get request: what the caller asked for.
    """
    if table == "bags" and (encoder or any(text.values())):
        raise UsageError("--table bags uses no model, so it takes no text option or --encoder")
    from callclass.api.keywords import training_options
    from callclass.cli.call_input import CallInput, label_fields
    from callclass.core.arrays import pick
    from callclass.data.quotes import hidden_quotes
    from callclass.learning.audit import ambiguous_bags, doubtful_rows
    from callclass.learning.call_rows import are_calls
    from callclass.learning.requests import request_picker
    from callclass.learning.stack import as_requests

    options = training_options(DEFAULT_ALGORITHM, {}, encoder=encoder, seed=seed, **text)
    fields = label_fields(source)
    given = CallInput.read(source, *fields, needs_text=True, keep_records=table == "rows")
    dataset, places = given.labelled
    if not dataset.names:
        raise CallclassError(f"{given.name}: every list of labels is empty, so none can be wrong")
    if table == "bags":
        write_table(destination, ambiguous_bags(dataset), given.table.format)
        return
    options = given.training(options)[1]
    judged = as_requests(dataset, options)
    rows, conflicts, suggested, doubts = doubtful_rows(judged, options)
    cells = pick(suggested.cells(), suggested.ids)
    added = {
        "issue": ["conflict" if conflict else "disputed" for conflict in conflicts.tolist()],
        "suggested": JsonCells(cells, list[str]) if suggested.is_multi_label else cells,
        "score": JsonCells((f"{doubt:.4f}" for doubt in doubts.tolist()), float),
    }
    if are_calls(dataset.calls).any():
        calls, requests = (part.take(rows).row_calls() for part in (dataset, judged))
        if judged is dataset:  # they were better read whole
            requests = request_picker(dataset.calls, options.recipe, None, seed)(calls)
        added["request"] = hidden_quotes(requests.readable(), calls)
    prefixed = {source.prefix + name: cells for name, cells in added.items()}
    write_rows(destination, given.table, places[rows].tolist(), prefixed)
