import math

import click

from callclass.cli.options import Share, examples, reads, table_option, writes
from callclass.errors import UsageError
from callclass.streams.source import Source
from callclass.streams.writer import Destination


def _limit(option: str, typed: str) -> tuple[str, str, float]:
    name, _, value = typed.rpartition("=")
    try:
        if name and math.isfinite(float(value)):
            return option, name.strip(), float(value)
    except ValueError:
        pass
    raise UsageError(f"{option} takes METRIC=VALUE, such as accuracy=0.9, not {typed!r}")


@click.command(
    epilog=examples(
        "callclass predict -m calls.model test.tsv | callclass evaluate",
        "callclass evaluate --table confusion predictions.tsv",
        "callclass evaluate --target-precision 0.95 --min accuracy=0.85 predictions.tsv",
    )
)
@table_option("summary", "classes", "confusion", "coverage", "thresholds", "calibration", "errors")
@click.option(
    "--out-of-scope", metavar="LABEL", help="Count accepts and rejects; this label fits no class."
)
@click.option(
    "--target-precision", type=Share(), metavar="P", help="Find the threshold that gives this."
)
@click.option("--against", metavar="COLUMN", help="Test against another model's predictions.")
@click.option("--by", metavar="COLUMN", help="Give the table for each value of this column.")
@click.option(
    "--min",
    "minimums",
    multiple=True,
    metavar="METRIC=VALUE",
    help="Exit with status 3 if a summary metric, or recall:LABEL, is lower. Can be repeated.",
)
@click.option(
    "--max",
    "maximums",
    multiple=True,
    metavar="METRIC=VALUE",
    help="Likewise if it is higher, as for calibration_error or false_accepts.",
)
@writes
@reads(text=False, label=True)
def evaluate(
    source: Source,
    destination: Destination,
    table: str,
    out_of_scope: str | None,
    target_precision: float | None,
    against: str | None,
    by: str | None,
    minimums: tuple[str, ...],
    maximums: tuple[str, ...],
) -> None:
    """Score predictions against gold labels.

    Reads the columns label and predicted, and confidence and decision if they are there. Rows
    with no label are left out. The errors table is the wrong rows, the most confident first.
    """
    gates = [_limit("--min", typed) for typed in minimums]
    gates += [_limit("--max", typed) for typed in maximums]
    for_summary = out_of_scope or against or target_precision is not None
    if for_summary and table != "summary" and not gates:
        raise UsageError("--out-of-scope, --target-precision and --against add to --table summary")
    if by and table == "errors":
        raise UsageError("--table errors lists rows with all their columns, so it takes no --by")
    from callclass.workflows.evaluate import Questions, evaluate

    evaluate(
        source, destination, Questions(table, out_of_scope, target_precision, against, by, gates)
    )
