import math
from dataclasses import replace

import click

from callclass.cli.options import Share, examples, maps_labels, reads, table_option, writes
from callclass.core.errors import GateError, UsageError
from callclass.core.feedback import note
from callclass.records.batch import chosen
from callclass.records.source import Source
from callclass.records.table import read_table
from callclass.records.usual_fields import named_field
from callclass.records.writer import Destination, write_rows, write_table


def _limit(option: str, typed: str) -> tuple[str, float]:
    name, _, value = typed.rpartition("=")
    try:
        if name and math.isfinite(float(value)):
            return name.strip(), float(value)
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
@click.option("--out-of-scope", metavar="LABEL", help="The label of calls that fit no reason.")
@click.option(
    "--target-precision",
    type=Share(),
    metavar="P",
    help="Find a threshold at which this share of routed calls is right.",
)
@click.option(
    "--against", metavar="COLUMN", help="Compare with another model's predictions in this column."
)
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
@maps_labels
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
    """Score predictions against the true labels.

    Reads the columns label and predicted, and confidence and decision if they are there. Rows
    with no label are left out. The errors table is the wrong rows, the most confident first.
    """
    least = [_limit("--min", typed) for typed in minimums]
    most = [_limit("--max", typed) for typed in maximums]
    for_summary = (out_of_scope and table != "thresholds") or against or target_precision
    if for_summary and table != "summary" and not (least or most):
        raise UsageError("--out-of-scope, --target-precision and --against add to --table summary")
    if by and table == "errors":
        raise UsageError("--table errors lists rows with all their columns, so it takes no --by")
    from callclass.cli.predictions import note_other_predictions, outcomes_of, prediction_fields
    from callclass.evaluation.gates import missed_limits
    from callclass.evaluation.outcomes import Outcomes, Result, by_group, metric_table
    from callclass.evaluation.summary import TABLES, summary
    from callclass.evaluation.thresholds import shortfall
    from callclass.evaluation.unpredicted import note_unpredicted

    fields = [source.label(), *prediction_fields(source)]
    if against:
        fields.append(replace(named_field("rival", against, "--against"), keeps_lists=True))
    if by:
        fields.append(named_field("group", by, "--by"))
    read = read_table(source, fields, keep_records=table == "errors")
    note_other_predictions(
        read, [source.prefix + "predicted", against or "", *source.label_columns]
    )
    outcomes, rows = outcomes_of(read, source)
    junk = None if out_of_scope is None else outcomes.gold_class(source.rename(out_of_scope))
    if junk is not None:
        outcomes = outcomes.never_routing(junk)
    metrics = summary(outcomes, junk, target_precision)
    if math.isnan(metrics.get("threshold", 0)):
        note(shortfall(outcomes, target_precision or 0))
    note_unpredicted(outcomes, junk)
    failures = [
        f"{option} failed: {'; '.join(missed)}"
        for option, limits, side in (("--min", least, "below"), ("--max", most, "above"))
        if (missed := missed_limits(limits, metrics, outcomes, side))
    ]

    def tabulate(some: Outcomes) -> Result:
        if table != "summary":
            return TABLES[table](some)
        return metric_table(metrics if some is outcomes else summary(some, junk, target_precision))

    if table == "errors":
        write_rows(destination, read, rows[outcomes.worst_first()].tolist())
    elif by:
        groups = chosen(read.fields["group"], rows.tolist())
        write_table(destination, by_group(by, groups, outcomes, tabulate), read.format)
    else:
        write_table(destination, tabulate(outcomes), read.format)
    if failures:
        raise GateError("; ".join(failures))
