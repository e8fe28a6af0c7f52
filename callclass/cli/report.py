import click

from callclass.cli.options import examples, reads, writes_bytes
from callclass.streams.files import Sink
from callclass.streams.source import Source


@click.command(
    epilog=examples(
        "callclass predict -m calls.model test.tsv | callclass report -o scores.html",
        "callclass predict -m calls.model day.jsonl | callclass report --title Monday -o day.html",
    )
)
@click.option("--title", metavar="TEXT", help="The page's heading.")
@writes_bytes
@reads(label=True)
def report(source: Source, sink: Sink, title: str | None) -> None:
    """Write one self-contained HTML page about predictions.

    With gold labels it shows the scores, the weakest classes, the most confused pairs and what
    each threshold routes; its two plots need the extra plot. Without, it shows the call reasons,
    the decisions and the commonest rejected texts. The page quotes callers.
    """
    from callclass.workflows.report import report

    sink.write(report(source, title))
