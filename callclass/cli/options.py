"""Options that commands share."""

import functools
import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import click

from callclass.cli.paths import FILE, OUTPUT_FILE, check_paths
from callclass.core.errors import GateError
from callclass.core.files import STANDARD, open_output
from callclass.core.limits import MAX_JOBS, MAX_NGRAMS
from callclass.core.parallel import available_jobs
from callclass.records.bad_rows import setting_aside
from callclass.records.parts import Parts
from callclass.records.source import Source
from callclass.records.writer import Destination

Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Command], Command]


class Share(click.FloatRange):
    """A number from 0 to 1."""

    name = "share"

    def __init__(self, *, ends: bool = True) -> None:
        super().__init__(0, 1, min_open=not ends, max_open=not ends)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        share = super().convert(value, param, ctx)
        if math.isnan(share):
            self.fail(f"{value} is not a number.", param, ctx)
        return share


def examples(*lines: str) -> str:
    """An epilog that click does not rewrap. The man pages take their examples from it."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def stacked(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda inner, d: d(inner), decorators[::-1], command)


def _check_encoding(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    try:
        "".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise click.BadParameter(f"{name!r} is unknown; try cp1252 or utf-16.") from None
    return name


def _parse_delimiter(ctx: click.Context, param: click.Parameter, typed: str | None) -> str | None:
    if typed is None:
        return None
    if re.fullmatch(r"\\(?:t|[0-7]{1,3}|x[0-9a-fA-F]{2})", typed):
        typed = typed.encode().decode("unicode_escape")
    if not re.fullmatch(r'[^\w"\r\n]+', typed):
        raise click.BadParameter(f"{typed!r} cannot separate cells; write a tab as '\\t'.")
    return typed


_PART_OPTIONS = (
    click.option("--speaker", metavar="NAME", help="Keep only this side of a call's turns."),
    click.option(
        "--alternatives", metavar="PATH", help="The column with the recogniser's hypotheses."
    ),
    click.option(
        "--context-column",
        multiple=True,
        metavar="NAME",
        help="A column of other evidence, such as the prompt. Can be repeated.",
    ),
)
_CALL_OPTION = click.option(
    "--call-column",
    metavar="NAME",
    help="The column of call ids, if a call has a row for each label.",
)
_FLAGS_OPTION = click.option(
    "--flag-columns",
    multiple=True,
    metavar="A,B",
    help="Columns of 0 and 1, each named for a label. A * matches any letters.",
)
_PREFIX_OPTION = click.option(
    "--prefix", metavar="TEXT", help="Put this before the names of the columns that callclass adds."
)
_SEPARATOR_OPTION = click.option(
    "--label-separator", metavar="TEXT", help="What separates several labels in one cell."
)


def reads(
    *,
    text: bool = True,
    label: bool = False,
    parts: bool = True,
    lists_by_call: bool = True,
    prefix: bool = True,
) -> Decorator:
    """Input files and their options, as `source`. Put it below `writes`."""
    options = [
        click.argument("files", nargs=-1, type=FILE),
        click.option(
            "--format",
            "input_format",
            type=click.Choice(["tsv", "csv", "jsonl", "parquet", "lines"]),
            help="The input's format, if its name or first line does not say.",
        ),
        click.option(
            "--delimiter",
            metavar="TEXT",
            callback=_parse_delimiter,
            help="What separates cells, if not a tab, comma or semicolon: '|' or '\\001'.",
        ),
        click.option("--sheet", metavar="NAME", help="A workbook's sheet, if not the first."),
        click.option(
            "--encoding",
            metavar="NAME",
            callback=_check_encoding,
            help="The input's encoding, if it is not UTF-8.",
        ),
        click.option("--columns", metavar="A,B", help="Column names, for a file with no header."),
        *[_column_option("text", "A name, a JSON path, or A+B")] * text,
        *_PART_OPTIONS * (text and parts),
        *[_column_option("label", "A name"), _FLAGS_OPTION, _SEPARATOR_OPTION] * label,
        *[_CALL_OPTION] * (label and lists_by_call),
        *[_PREFIX_OPTION] * prefix,
        click.option(
            "--bad-rows",
            type=OUTPUT_FILE,
            metavar="FILE",
            help="Set unreadable rows aside, and go on.",
        ),
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def call(**given: Any) -> None:
            columns = given.pop("columns")
            check_paths()
            with setting_aside(given.pop("bad_rows")) as bad_rows:
                source = Source(
                    given.pop("files") or (STANDARD,),
                    given.pop("input_format"),
                    given.pop("delimiter"),
                    given.pop("sheet"),
                    given.pop("encoding"),
                    [name.strip() for name in columns.split(",")] if columns else (),
                    given.pop("text_column", ()),
                    given.pop("label_column", ()),
                    given.pop("prefix", None) or "",
                    bad_rows,
                    Parts(*(given.pop(name, usual) for name, usual in vars(Parts()).items())),
                    given.pop("label_separator", None),
                    given.pop("call_column") if label and lists_by_call else None,
                    flag_columns=given.pop("flag_columns", ()),
                )
                command(source=source, **given)

        return stacked(*options)(call)

    return decorate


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


def _column_option(role: str, kind: str) -> Decorator:
    return click.option(
        f"--{role}-column",
        multiple=True,
        metavar="NAME",
        help=f"{kind} for the {role}. If repeated, the first non-empty value wins.",
    )


output_option = click.option(
    "-o",
    "--output",
    type=OUTPUT_FILE,
    default=STANDARD,
    show_default=False,
    metavar="FILE",
    help="Write here, not to stdout. The file is replaced only on success.",
)
layout_options = stacked(
    click.option(
        "--to", type=click.Choice(["tsv", "jsonl", "csv", "parquet"]), help="The output's format."
    ),
    click.option("--no-header", is_flag=True, help="Leave out the header."),
)


def writes_bytes(command: Command) -> Command:
    """An open `-o` or stdout, as `sink`. It opens first, so that a bad path wastes no work."""

    @functools.wraps(command)
    def call(output: str, **given: Any) -> None:
        check_paths()
        with open_output(output) as sink:
            command(sink=sink, **given)

    return output_option(call)


def writes(command: Command) -> Command:
    """The output and its layout, as `destination`."""

    @functools.wraps(command)
    def call(sink: Any, to: Any, no_header: bool, **given: Any) -> None:
        command(destination=Destination(sink, to, not no_header), **given)

    return writes_bytes(layout_options(call))


# These two arrive as keywords for `recipe_of`.
token_options = stacked(
    click.option("--lemmatize", metavar="LANGUAGE", help="Use dictionary forms: en, de, es, ..."),
    click.option(
        "--stopwords", metavar="function|spoken|FILE", help="Drop the words of this list."
    ),
    click.option("--stem", metavar="porter|LANGUAGE", help="Use Porter or Snowball stems."),
    click.option("--bag", is_flag=True, help="Keep each word once, in sorted order."),
)
feature_options = stacked(
    token_options,
    click.option(
        "--ngrams",
        type=click.IntRange(1, MAX_NGRAMS),
        metavar="N",
        help="The longest run of words. 2 for featurize, subword and maxent, else 1.",
    ),
    click.option("--binary", is_flag=True, help="Count a term once, however often it occurs."),
    click.option(
        "--term-classes", type=FILE, metavar="FILE", help="Use these classes from cluster-terms."
    ),
)


jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    default=available_jobs,
    show_default=f"the cores, {MAX_JOBS} at most",
    metavar="N",
    help="The most processes to use on a large input.",
)
encoder_option = click.option(
    "--encoder",
    metavar="NAME",
    help="Add a sentence encoder: minilm, mpnet, multilingual, a Hugging Face name or a folder.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="The random seed."
)


def table_option(*names: str) -> Decorator:
    """`--table`, whose default is the first name."""
    return click.option("--table", type=click.Choice(names), default=names[0], help="Which table.")
