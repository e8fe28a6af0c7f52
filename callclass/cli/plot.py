import click

from callclass.cli.options import examples, reads, writes_bytes
from callclass.errors import UsageError
from callclass.streams.files import Sink, ending
from callclass.streams.source import Source

KINDS = ("png", "svg", "pdf")


@click.command(
    epilog=examples(
        "callclass stats --table classes calls.tsv | callclass plot -o classes.png",
        "callclass evaluate --table confusion predictions.tsv | callclass plot -o confusion.svg",
        "callclass compare calls.tsv --sizes 100,300,all | callclass plot -o sizes.pdf",
    )
)
@click.option("--to", type=click.Choice(KINDS), help="If the ending of -o does not say.")
@writes_bytes
@reads(text=False)
def plot(source: Source, sink: Sink, to: str | None) -> None:
    """Draw a table that another command wrote.

    Takes the tables of compare, of stats --table classes, and of evaluate: classes, confusion,
    coverage, thresholds and calibration. Needs the extra plot.
    """
    kind = to or ending(sink.path) or KINDS[0]
    if kind not in KINDS:
        raise UsageError(f"cannot draw a .{kind} file; end the name with .png, .svg or .pdf")
    if sink.is_terminal():
        raise UsageError("a picture is not text; give -o FILE, or redirect the output")
    from callclass.workflows.plot import plot

    sink.write(plot(source, kind))
