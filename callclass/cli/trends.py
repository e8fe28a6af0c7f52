from typing import TYPE_CHECKING

import click

from callclass.cli.options import examples, layout_options, maps_labels, output_option, reads
from callclass.cli.periods import in_periods
from callclass.core.errors import CallclassError, GateError
from callclass.core.feedback import counted, note, track
from callclass.core.files import open_output
from callclass.records.batch import Format
from callclass.records.periods import Periods
from callclass.records.reader import Reader
from callclass.records.source import Source
from callclass.records.writer import Destination, write_table

if TYPE_CHECKING:
    from callclass.evaluation.traffic import Traffic
    from callclass.evaluation.trends import Trends


@click.command(
    epilog=examples(
        "callclass trends week-1.tsv week-2.tsv week-3.tsv",
        "callclass trends --by time --period week --fail-on-alert -o weeks.tsv labelled.jsonl",
        "callclass trends --by time --period day labelled.jsonl | callclass plot -o days.png",
    )
)
@click.option(
    "--fail-on-alert",
    is_flag=True,
    help="Print the last finished period's alerts, and exit with status 3.",
)
@output_option
@layout_options
@reads(text=False)
@in_periods
@maps_labels
def trends(
    source: Source,
    periods: Periods,
    fail_on_alert: bool,
    output: str,
    to: Format | None,
    no_header: bool,
) -> None:
    """Find the reasons that rose or fell.

    Reads the output of predict, and needs no true labels. Each file is a period, unless --by
    names a column. Gives a row for each period and reason, with its share, its usual share in the
    periods before, and an alert if the two differ by more than chance and the ordinary variation
    explain. Calls that were not accepted count as one more reason. A period with far fewer calls
    than usual is an alert too.

    With --period, a day is compared with the same weekday where weekdays differ. An unfinished
    first or last period is marked, and raises no alert.
    """
    from callclass.evaluation.trends import Trends

    # Not `writes`: the table must be kept even if an alert then fails the command.
    with open_output(output) as sink:
        traffic, input_format = _count(source, periods)
        found = Trends.of(traffic)
        write_table(Destination(sink, to, not no_header), found.table(), input_format)
    if fail_on_alert:
        _raise_alarm(found)


def _count(source: Source, periods: Periods) -> "tuple[Traffic, Format]":
    from callclass.cli.predictions import by_reason, prediction_fields
    from callclass.evaluation.traffic import Tally

    fields = [field for field in prediction_fields(source) if field.role != "confidence"]
    tally, formats, has_decisions = Tally(source.rename), dict[Format, None](), set[bool]()
    for batch in track(Reader(source, fields + periods.fields()).batches(), "reading"):
        if len(batch):
            formats[batch.format] = None
            has_decisions.add("decision" in batch.fields)
            if len(has_decisions) > 1:
                raise batch.error(0, "only some rows have a decision; predict them all")
            counted_as = by_reason(batch.fields)
            tally.add(periods.keys(batch), counted_as["predicted"], counted_as.get("decision"))
    if not formats:
        raise CallclassError(f"{source.name()}: there are no rows")
    return tally.traffic(periods.placed(tally.keys, source.name())), next(iter(formats))


def _raise_alarm(found: "Trends") -> None:
    traffic, latest = found.traffic, found.traffic.latest
    if len(traffic.periods) - len(traffic.unfinished) < 2:
        note("there are not two finished periods, so nothing can raise an alert")
    alerts = [shortfall] if (shortfall := found.shortfall()) else []
    for reason in found.latest_alerts():
        change = (
            f"{traffic.reasons[reason]} is {'up' if found.alerts[latest, reason] > 0 else 'down'}:"
            f" {counted(traffic.counts[latest, reason], 'call')},"
            f" {found.shares[latest, reason]:.1%} against a usual {found.usual[latest, reason]:.1%}"
        )
        alerts.append("; ".join(filter(None, [change, found.resemblance(reason)])))
    for alert in alerts:
        note(alert)
    if alerts:
        raise GateError(f"{counted(len(alerts), 'alert')} in {traffic.periods[latest]}")
