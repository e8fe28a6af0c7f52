"""The entry point: the commands, and how every one of them ends."""

import csv
import gc
import os
import signal
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from types import FrameType
from typing import NoReturn

import click

from callclass import __version__
from callclass.cli.options import examples
from callclass.cli.terminal import Terminal, say
from callclass.core import feedback
from callclass.core.errors import CallclassError
from callclass.core.process import claim_process

JOBS = {
    "Core commands": ["preprocess", "featurize", "train", "predict", "evaluate", "cluster-terms"],
    "Prepare the data": ["convert", "split", "stats", "audit"],
    "Start with no labels": ["discover", "suggest"],
    "Choose and tune a model": ["compare", "calibrate", "inspect"],
    "Show the results": ["report", "trends", "plot"],
}
_LISTED = [name for names in JOBS.values() for name in names]
_UNLISTED = "label-folder"  # a script's body


class _Imported(Mapping[str, click.Command]):
    """A command is the function of its name, in the file of its name, imported when it is used."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in (*_LISTED, _UNLISTED):
            raise KeyError(name)
        name = name.replace("-", "_")
        command: click.Command = getattr(import_module(f"callclass.cli.{name}"), name)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_LISTED)

    def __len__(self) -> int:
        return len(_LISTED)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _LISTED

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _LISTED))
        for job, names in JOBS.items():
            with formatter.section(job):
                summaries = {name: self.commands[name].get_short_help_str(80) for name in names}
                formatter.write_dl([(name.ljust(width), summaries[name]) for name in names])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in ("cluster", "topics") and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}. To find why people call, use 'discover'.")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # which click would turn into status 1
            raise _Signalled(signal.SIGPIPE) from None


@click.group(
    cls=_Commands,
    commands=_Imported(),
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog=examples(
        "callclass train calls.tsv -o calls.model",
        'echo "my remote stopped working" | callclass predict -m calls.model',
        "callclass predict -m calls.model test.tsv | callclass evaluate",
    ),
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def callclass() -> None:
    """Sort calls and caller utterances into call reasons.

    Each command reads the files it is given, else stdin, as TSV, JSONL, CSV or plain lines.
    It writes to stdout, else to -o FILE.
    """


class _Signalled(BaseException):
    """Unwinds the stack, so that temporary files and workers go before the process does."""


def run() -> NoReturn:
    _tune_process()
    feedback.listen(Terminal())
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _unwind)
    try:
        status = _status()
        gc.freeze()  # a last collection of numpy's objects would cost a tenth of a short run
        sys.exit(status)
    except _Signalled as signalled:
        _end_by(signalled.args[0])


def _status() -> int:
    try:
        status = callclass.main(prog_name="callclass", standalone_mode=False)
        return status if isinstance(status, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "callclass"
        say(f"{' '.join(error.format_message().split())} See '{command} --help'.")
        return error.exit_code
    except CallclassError as error:
        say(str(error))
        return error.status
    except MemoryError:
        say("out of memory; try fewer rows, or --select and --top for fewer terms")
    except OSError as error:
        say(str(error))
    return 1


def _tune_process() -> None:
    claim_process()
    csv.field_size_limit(1 << 30)  # the reader limits the size of a record
    # Batches make many short-lived objects and hardly any cycles.
    gc.set_threshold(500_000, 50, 100)
    # Once it has freed a large block, glibc reuses memory for arrays and stops mapping it anew.
    bytes(24 << 20)


def _unwind(number: int, frame: FrameType | None) -> None:
    raise _Signalled(number)


def _end_by(number: int) -> NoReturn:
    """A calling shell must see the signal, or its loop would carry on."""
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    os._exit(128 + number)
