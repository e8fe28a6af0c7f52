from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import click

from callclass.cli.options import encoder_option, examples, reads, seed_option, table_option, writes
from callclass.cli.paths import FILE
from callclass.core.errors import CallclassError, UsageError
from callclass.core.feedback import note
from callclass.core.files import ending
from callclass.records.columns import JsonCells
from callclass.records.fields import Field, column_key
from callclass.records.label_cells import all_labels, labels_in, list_cell
from callclass.records.source import Source
from callclass.records.table import read_table
from callclass.records.usual_fields import named_field
from callclass.records.writer import Destination, Result, write_rows, write_table

if TYPE_CHECKING:
    from callclass.cli.call_input import CallInput
    from callclass.data.calls import Calls
    from callclass.learning.discover import Discovery

MOST_VALUES = 1000
NO_VALUE = "(none)"


class _Part(NamedTuple):
    """The calls with one value of --by, or else all of them."""

    value: str
    rows: Sequence[int]
    found: "Discovery"


@click.command(
    epilog=examples(
        "callclass convert calls/ | callclass discover -o why.html",
        "callclass discover pool.txt -o reasons.csv",
        "callclass train reasons.csv --unlabelled pool.txt -o first.model",
        "callclass discover -m calls.model day.jsonl",
        "callclass predict -m calls.model day.jsonl | callclass discover --by predicted",
    )
)
@click.option(
    "-n", "--count", type=click.IntRange(1, 1000), metavar="N", help="How many reasons there are."
)
@click.option(
    "-m", "--model", type=FILE, metavar="FILE", help="Look only for reasons that this model lacks."
)
@click.option("--by", metavar="NAME", help="Look within each value of this column.")
@click.option("--names", type=FILE, metavar="FILE", help="Keep the names of this earlier sheet.")
@click.option("--weight-column", metavar="NAME", help="How many calls each row stands for.")
@table_option("reasons", "rows")
@encoder_option
@seed_option
@writes
@reads()
def discover(
    source: Source,
    destination: Destination,
    count: int | None,
    model: str | None,
    by: str | None,
    names: str | None,
    weight_column: str | None,
    table: str,
    encoder: str | None,
    seed: int,
) -> None:
    """Find why people call, with no labels.

    Writes a sheet with three typical rows for each reason, the largest first, and last some
    calls that fit nowhere. Rename, merge or blank its labels, and give it to train with
    --unlabelled. -o NAME.html writes a page to read instead, and --table rows adds the column
    discovered to every row.
    """
    import numpy as np

    from callclass.cli.call_input import read_pool, weight_fields
    from callclass.data.dataset import as_counts
    from callclass.figures.discovery import discovery_page
    from callclass.learning.discover import discover, finder_of, require_text

    is_page = ending(destination.sink.path) in ("html", "htm")
    if is_page and (table == "rows" or destination.to):
        raise UsageError("a page is no table; leave out --table and --to, or end -o with .csv")
    fields = [*weight_fields(weight_column), *_by_fields(by, source.prefix)]
    pool, recipe, loaded, opened = read_pool(
        source, model, encoder, *fields, keep_records=table == "rows"
    )
    require_text(pool.calls)
    weights = np.ones(len(pool.calls)) if pool.weights is None else as_counts(pool.weights)
    if not weights.any():
        raise CallclassError(f"{pool.name}: every row has the weight 0")
    earlier = _earlier_sheet(names, source) if names else []
    finder = finder_of(pool.calls, recipe, seed) if by and not loaded else None
    parts = []
    for value, rows, calls in _by_value(pool) if by else [("", range(len(weights)), pool.calls)]:
        start = f"{value}/" if by else ""
        kept = [
            (name.removeprefix(start), text) for name, text in earlier if name.startswith(start)
        ]
        options = count, loaded, opened, seed, recipe
        found = discover(calls, *options, weights=weights[rows], earlier=kept, finder=finder)
        parts.append(_Part(value, rows, found))
    parts.sort(key=lambda part: (-part.found.calls, part.value))
    if not any(part.found.reasons for part in parts):
        note("the model lacks none of these calls' reasons" if model else "no calls are alike")
    total = float(np.sort(weights).sum())
    if is_page:
        shown = [(value, found.reasons, found.rest) for value, _, found in parts]
        destination.sink.write(discovery_page(shown, total, has_model=bool(model)))
    elif table == "rows":
        added = {source.prefix + "discovered": _cells(parts, len(weights))}
        write_rows(destination, pool.table, range(len(weights)), added)
    else:
        write_table(destination, _sheet(parts, total), pool.table.format)


def _by_fields(by: str | None, prefix: str) -> list[Field]:
    if not by:
        return []
    fields = [replace(named_field("by", by, "--by"), keeps_lists=True)]
    if column_key(by) == column_key(prefix + "predicted"):
        fields.append(Field("quote", (prefix + "quote",), presence="optional", keeps_lists=True))
    return fields


def _by_value(pool: "CallInput") -> "list[tuple[str, Sequence[int], Calls]]":
    """A row with a list is in each of its values. Of a whole call, what predict quoted is read."""
    import numpy as np

    from callclass.data.calls import Calls

    cells = pool.table.fields["by"]
    quotes = pool.table.fields.get("quote") if pool.calls.has_turns.all() else None
    members: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for row, (cell, quote) in enumerate(zip(cells, quotes or [""] * len(cells), strict=True)):
        values, said = all_labels(cell) or [""], labels_in(quote, None)
        said = said if said and len(said) == len(values) else [quote] * len(values)
        for value, text in zip(values, said, strict=True):
            members[value.strip() or NO_VALUE][row] = text
    if len(members) > MOST_VALUES:
        raise CallclassError(f"{pool.name}: --by has over {MOST_VALUES:,} values; are they ids?")

    def calls_of(rows: dict[int, str]) -> Calls:
        return Calls.of(list(rows.values())) if quotes else pool.calls.take(np.array(list(rows)))

    return [(value, list(rows), calls_of(rows)) for value, rows in members.items()]


def _earlier_sheet(path: str, source: Source) -> list[tuple[str, str]]:
    side = replace(source.side_file(path), usual_text=())
    wanted = [
        replace(f, advice="give --names a sheet of discover") for f in (side.label(), side.text())
    ]
    fields = read_table(side, wanted).fields
    rows = zip(fields.get("label", []), fields.get("text", []), strict=True)
    return [(name.strip(), text) for name, text in rows if name.strip()]


def _label(value: str, name: str) -> str:
    return f"{value}/{name}" if value and name else name


def _cells(parts: list[_Part], size: int) -> list[str]:
    """If some row is in several parts, every cell is a list."""
    if not parts[0].value:
        return parts[0].found.labels
    labels: list[list[str]] = [[] for _ in range(size)]
    for value, rows, found in parts:
        for row, name in zip(rows, found.labels, strict=True):
            labels[row] += [_label(value, name)] * bool(name)
    if sum(len(rows) for _, rows, _ in parts) > size:
        return JsonCells(map(list_cell, labels), list[str])
    return list(map("".join, labels))


def _sheet(parts: list[_Part], total: float) -> Result:
    rows = [
        (value, reason, text)
        for value, _, found in parts
        for reason in [*found.reasons, found.rest]
        for text in reason.examples
    ]
    values, reasons, texts = zip(*rows, strict=True) if rows else ((), (), ())
    requests = [reason.requests for reason in reasons]
    return {
        **({"within": values} if parts[0].value else {}),
        "label": [_label(value, reason.name) for value, reason, _ in rows],
        "calls": [reason.calls for reason in reasons],
        "share": [reason.calls / total for reason in reasons],
        **({"requests": requests} if any(requests) else {}),
        "keywords": [" ".join(reason.keywords) for reason in reasons],
        "text": texts,
    }
