"""The body of bin/callclass-label-folder, which holds the lock. It is not for use by hand."""

import os
from collections.abc import Sequence
from typing import Any

import click

from callclass.cli.convert import transcript_options
from callclass.cli.predict import predict
from callclass.core.errors import UsageError
from callclass.inbox.labeller import Labeller
from callclass.inbox.outbox import Outbox
from callclass.records.fields import Field
from callclass.records.filtering import Annotate, run_filter
from callclass.records.source import Source
from callclass.records.writer import Destination
from callclass.transcripts.document import Layout


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.option("--settle", type=int, required=True)
@click.option("--convert", is_flag=True)
@transcript_options
@click.argument("inbox")
@click.argument("outbox")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def label_folder(
    context: click.Context,
    /,
    settle: int,
    convert: bool,
    inbox: str,
    outbox: str,
    options: tuple[str, ...],
    **layout: Any,
) -> None:
    if any(layout.values()) and not convert:
        raise UsageError("options of convert need -c")

    def run_on_folder(
        digest: str,
        source: Source,
        fields: Sequence[Field],
        destination: Destination,
        annotate: Annotate,
        jobs: int,
    ) -> None:
        labeller = Labeller(
            lambda file, result: run_filter(file, fields, result, annotate, jobs),
            source,
            destination,
            Outbox(outbox, digest),
            Layout(**layout) if convert else None,
        )
        labeller.run(inbox, settle)
        context.exit(int(labeller.has_failed))

    # predict checks its own options and loads the model, and then calls this for `run_filter`.
    arguments = [*options, "-o", os.devnull, "--bad-rows", os.devnull]
    with predict.make_context("predict", arguments, context.parent, obj=run_on_folder) as inner:
        predict.invoke(inner)
