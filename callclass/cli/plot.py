import click

from callclass.cli.options import examples, reads, writes_bytes
from callclass.core.errors import CallclassError, UsageError
from callclass.core.feedback import listed
from callclass.core.files import Sink, ending
from callclass.records.fields import Field
from callclass.records.source import Source
from callclass.records.table import Table, read_table
from callclass.records.usual_fields import NUMBER_PATTERN

KINDS = ("png", "svg", "pdf")
_NUMBER_OR_NONE = f"(?:{NUMBER_PATTERN})?"
# Columns that together tell any two rows of a table apart.
_KEYS = ("label", "predicted", "threshold", "bin_low", "algorithm", "period", "reason")


@click.command(
    epilog=examples(
        "callclass stats --table classes calls.tsv | callclass plot -o classes.png",
        "callclass evaluate --table confusion predictions.tsv | callclass plot -o confusion.svg",
        "callclass compare calls.tsv --sizes 100,300,all | callclass plot -o sizes.pdf",
    )
)
@click.option(
    "--to", type=click.Choice(KINDS), help="The format, if the ending of -o does not give it."
)
@writes_bytes
@reads(text=False)
def plot(source: Source, sink: Sink, to: str | None) -> None:
    """Draw a table that another command wrote.

    Takes the tables of compare, of trends, of stats --table classes, and of evaluate: classes,
    confusion, coverage, thresholds and calibration. Needs the extra plot.
    """
    kind = to or ending(sink.path) or KINDS[0]
    if kind not in KINDS:
        raise UsageError(f"cannot draw a .{kind} file; end the name with .png, .svg or .pdf")
    if sink.is_terminal():
        raise UsageError("a picture is not text; give -o FILE, or redirect the output")
    sink.write(_chart(source, kind))


def _chart(source: Source, kind: str) -> bytes:
    from callclass.figures.charts import CHARTS, Data

    numbers = {name for chart in CHARTS for name in chart.numbers}
    names = {*_KEYS, *(name for chart in CHARTS for name in chart.names + chart.optional)}
    fields = [
        Field(name, (name,), presence="optional", pattern=_NUMBER_OR_NONE, shape="a number")
        if name in numbers
        else Field(name, (name,), presence="optional")
        for name in sorted(names | numbers)
    ]
    table = read_table(source, fields)
    for chart in CHARTS:
        if len(table) and table.fields.keys() >= {*chart.names, *chart.numbers}:
            _require_one_group(table)
            data: Data = {
                **{name: table.fields[name] for name in chart.names},
                **{name: table.fields.get(name, [""] * len(table)) for name in chart.optional},
                **{n: [float(cell or "nan") for cell in table.fields[n]] for n in chart.numbers},
            }
            return chart.render(data, kind)
    found = f"a table of {listed(table.names)} has no chart" if len(table) else "there are no rows"
    sources = ", ".join(chart.source for chart in CHARTS)
    raise CallclassError(f"{table.name}: {found}; give the output of one of: {sources}")


def _require_one_group(table: Table) -> None:
    keys = [table.fields[name] for name in (*_KEYS, "size") if name in table.fields]
    if keys and len(set(zip(*keys, strict=True))) < len(table):
        raise CallclassError(
            f"{table.name}: it holds several tables, as from --by; plot one group at a time"
        )
