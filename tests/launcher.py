"""Imports callclass once, then forks for each command that the harness sends.

Most of a short command's time is start-up. pytest's own process would not do as the parent: it
has threads and monkeypatches, and it captures warnings.
"""

import gc
import json
import os
import pkgutil
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from callclass.core.process import claim_process, do_without

SECONDS_A_COMMAND = 280
NO_COMMAND_IMPORTS = "callclass.__main__", "callclass.sklearn"
LIBRARIES = [  # which callclass imports only where it uses them
    "concurrent.futures.thread",
    "dateutil.parser",
    "gzip",
    "matplotlib.backends.backend_agg",
    "matplotlib.figure",
    "msgspec.json",
    "nltk.stem",
    "scipy.sparse",
    "scipy.special",
    "tempfile",
    "yaml",
    "zipfile",
]


def warm_up():
    claim_process()  # before numpy loads, as in a command
    for unused in "pandas", "sklearn", "scipy.stats":  # nltk would load them
        do_without(unused)
    import callclass

    modules = [module.name for module in pkgutil.walk_packages(callclass.__path__, "callclass.")]
    for name in *modules, *LIBRARIES, "stand_in":
        if name not in NO_COMMAND_IMPORTS:
            with suppress(ImportError):  # an extra is missing
                import_module(name)
    # These read their dictionaries and compile their patterns once.
    callclass.text.morphology.lemmatiser("en")
    callclass.text.masks.hidden(Path("examples/calls.tsv").read_text().splitlines())
    gc.freeze()


def become(request, streams):
    import stand_in

    from callclass.cli.main import run

    signal.alarm(SECONDS_A_COMMAND)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    sys.argv = ["callclass", *request["arguments"]]
    if stand_in.is_wanted():
        stand_in.install(setattr)
    try:
        run()
    except SystemExit as leaving:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(leaving.code)


def serve(channel):
    lines = channel.makefile("rb")
    while streams := socket.recv_fds(channel, 1, 3)[1]:
        request = json.loads(lines.readline())
        if not (child := os.fork()):
            become(request, streams)
        for stream in streams:
            os.close(stream)
        channel.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


if __name__ == "__main__":
    warm_up()
    serve(socket.socket(fileno=int(sys.argv[1])))
