from dataclasses import replace
from pathlib import Path

import click

from callclass.cli.options import examples, maps_labels, reads, writes_bytes
from callclass.cli.periods import in_periods
from callclass.core.errors import CallclassError
from callclass.core.feedback import counted
from callclass.core.files import STANDARD, Sink
from callclass.records.batch import Batch
from callclass.records.fields import Field, column_key
from callclass.records.parts import spare_turns_field, turns_field
from callclass.records.periods import Periods
from callclass.records.source import Source
from callclass.records.table import read_table


@click.command(
    epilog=examples(
        "callclass predict -m calls.model test.tsv | callclass report -o scores.html",
        "callclass predict -m calls.model day.jsonl | callclass report --title Monday -o day.html",
        "callclass report --by time --period week labelled.jsonl -o week.html",
    )
)
@click.option("--title", metavar="TEXT", help="The page's heading.")
@writes_bytes
@reads(label=True, parts=False)
@in_periods
@maps_labels
def report(source: Source, periods: Periods, sink: Sink, title: str | None) -> None:
    """Write one self-contained HTML page about predictions.

    With true labels it shows the scores, the weakest classes, the most confused pairs and what
    each threshold routes; its two plots need the extra plot. Without, it shows the call reasons,
    the decisions and the commonest rejected texts. The page quotes callers, with their numbers,
    e-mail addresses, dates of birth and names masked.

    With several periods, as trends takes them, the page is about the last that is finished: what
    rose and fell, the largest new groups among the calls that were not accepted, and each reason's
    line.
    """
    from callclass.cli.predictions import by_reason, outcomes_of, prediction_fields
    from callclass.cli.report_parts import quotable, traffic_part
    from callclass.core.arrays import pick
    from callclass.figures.page import page, tag
    from callclass.figures.report import scored_sections

    text = replace(source.text(), presence="some")
    quote = Field("quote", (source.prefix + "quote",), presence="optional", joins=True)
    fields = [replace(text, unless=("quote",)), quote, source.label(optional=True)]
    fields += [] if source.text_columns else [turns_field(beside_text=False), spare_turns_field()]

    def amend(batch: Batch) -> None:
        batch.fields["period"] = periods.keys(batch)
        if "quote" in batch.fields and not _has_predicted_quote(batch, source.prefix):
            del batch.fields["quote"]

    table = read_table(
        source, [*fields, *prediction_fields(source), *periods.fields()], amend=amend
    )
    if not len(table):
        raise CallclassError(f"{table.name}: there are no rows to report on")
    traffic = replace(table, fields=by_reason(table.fields))
    texts = quotable(traffic, source)
    # Only the files' own names: the page may be passed round.
    files = ", ".join(Path(path).name for path in source.paths[:3] if path != STANDARD)
    origin = f" in {files}{' and others' * (len(source.paths) > 3)}" if files else ""
    sections = []
    labelled = 0
    if any(map(str.strip, table.fields.get("label", []))):
        outcomes, rows = outcomes_of(table, source)
        labelled = len(rows)
        lead = f"The model's labels against the true ones, for {counted(labelled, 'call')}{origin}."
        sections += [tag("p", lead), *scored_sections(outcomes, pick(texts, rows))]
    placed = periods.placed(list(dict.fromkeys(table.fields["period"])), table.name)
    if len(placed.periods) > 1:
        sections = traffic_part(traffic, texts, placed, source, origin) + sections
    elif labelled < len(table):
        sections += traffic_part(traffic, texts, placed, source, origin)
    is_test = labelled and len(placed.periods) == 1
    title = title or ("Call routing: how well it does" if is_test else "Call reasons")
    sink.write(page(title, *sections))


def _has_predicted_quote(batch: Batch, prefix: str) -> bool:
    """Beside a text, a quote is callclass's only where predict puts it. Another may be a price."""
    wanted = [column_key(prefix + name) for name in ("predicted", "turn", "quote")]
    return "text" not in batch.fields or all(
        [key for key in map(column_key, shape) if key in wanted] == wanted
        for shape in batch.shapes()
    )
