"""The `report` command's job."""

from dataclasses import replace
from pathlib import Path

from callclass.arrays import pick
from callclass.errors import CallclassError
from callclass.feedback import counted
from callclass.figures.page import page, tag
from callclass.figures.report import scored_sections, traffic_sections
from callclass.streams.files import STANDARD
from callclass.streams.source import Source
from callclass.streams.table import read_table
from callclass.text.labels import Labels
from callclass.workflows.predictions import Predictions, outcomes_of, prediction_fields


def report(source: Source, title: str | None) -> bytes:
    text = replace(source.text(), presence="some")
    table = read_table(source, [text, source.label(optional=True), *prediction_fields(source)])
    if not len(table):
        raise CallclassError(f"{table.name}: there are no rows to report on")
    texts = table.fields["text"]
    # Only the files' own names: the page may be passed round.
    files = ", ".join(Path(path).name for path in source.paths[:3] if path != STANDARD)
    origin = f" in {files}{' and others' * (len(source.paths) > 3)}" if files else ""
    sections = []
    labelled = 0
    if any(map(str.strip, table.fields.get("label", []))):
        outcomes, rows = outcomes_of(table)
        labelled = len(rows)
        lead = f"The model's labels against the true ones, for {counted(labelled, 'call')}{origin}."
        sections += [tag("p", lead), *scored_sections(outcomes, pick(texts, rows))]
    if labelled < len(table):
        predicted = Labels.of(
            [name.strip() or "(none)" for name in table.fields["predicted"]], table.name
        )
        routed = Predictions.of(table)
        lead = f"How the model sorted {counted(len(table), 'call')}{origin}."
        sections += [
            tag("p", lead, **({"style": "margin-top:28px"} if labelled else {})),
            *traffic_sections(
                predicted.names,
                predicted.ids,
                routed.decided("accept"),
                routed.decided("reject"),
                texts,
            ),
        ]
    return page(
        title or ("Call routing: how well it does" if labelled else "Call reasons"), *sections
    )
