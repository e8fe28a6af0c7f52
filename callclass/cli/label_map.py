"""The option --label-map."""

import functools
from dataclasses import replace
from typing import Any

import click

from callclass.cli.options import Command
from callclass.cli.paths import FILE
from callclass.core.errors import GateError
from callclass.records.source import Source

label_map_option = click.option(
    "--label-map",
    type=FILE,
    metavar="FILE",
    help="Rename and merge labels, by a table with the columns from and to.",
)


def maps_labels(command: Command) -> Command:
    """The map, as `source.rename`. Put it below `reads`."""

    @functools.wraps(command)
    def call(source: Source, label_map: str | None, **given: Any) -> None:
        if label_map is None:
            return command(source=source, **given)
        from callclass.data.label_map import LabelMap

        rename = LabelMap.of(label_map)
        try:
            command(source=replace(source, rename=rename), **given)
        except GateError:  # a misspelt label may be why
            rename.note_unmatched()
            raise
        return rename.note_unmatched()

    return label_map_option(call)
