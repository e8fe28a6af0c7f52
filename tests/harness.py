"""Run callclass as its users do: as a command, or through the API."""

import atexit
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile

import pytest
import stand_in
from launcher import SECONDS_A_COMMAND

from callclass.model.container import read_container

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CALLS, TEST, DAY, SEEDS = (
    EXAMPLES / n for n in ("calls.tsv", "test.tsv", "day.jsonl", "seeds.tsv")
)
CALLCLASS = str(Path(sys.executable).with_name("callclass"))
NO_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "1"}  # a limit on file size would cut it short
KEPT = ROOT / "tests" / "models"

needs_encoder = pytest.mark.skipif(
    not find_spec("onnxruntime"), reason="the extra 'encoder' is not installed"
)


@dataclass
class Done:
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def rows(self):
        return parse_rows(self.out)

    @property
    def metrics(self):
        return {row["metric"]: number_or_text(row["value"]) for row in self.rows}

    def column(self, name):
        return [row[name] for row in self.rows]


def number_or_text(value):
    try:
        return float(value)
    except (TypeError, ValueError):
        return value


def parse_rows(text):
    lines = text.split("\n")[:-1]
    if text.startswith("{"):
        return [json.loads(line) for line in lines]
    return [dict(zip(lines[0].split("\t"), line.split("\t"), strict=True)) for line in lines[1:]]


def read_rows(path):
    return parse_rows(path.read_text(encoding="utf-8"))


def texts_and_labels(path):
    rows = read_rows(path)
    return [row["text"] for row in rows], [row["label"] for row in rows]


def accuracy_of(model, path=TEST):
    texts, labels = texts_and_labels(path)
    answers = zip(model.predict_all(texts), labels, strict=True)
    return sum(answer.predicted == label for answer, label in answers) / len(labels)


def table(header, rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows])


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def a_few_reasons():
    """A table of 120 example calls, for tests to which the size of the input is nothing."""
    rows, reasons = read_rows(CALLS), ("remote_not_working", "make_payment", "no_picture", "agent")
    kept = ([row for row in rows if row["label"] == reason][:30] for reason in reasons)
    return table("label text", (row.values() for some in zip(*kept, strict=True) for row in some))


def as_bytes(stdin):
    return stdin.encode() if isinstance(stdin, str) else stdin


def finished(status, data, messages):
    done = Done(status, data, messages.decode())
    assert "Traceback" not in done.err and "Warning" not in done.err, done.err
    return done


def attempt(command, stdin=b"", **options):
    done = subprocess.run(
        command, input=as_bytes(stdin), capture_output=True, timeout=SECONDS_A_COMMAND, **options
    )
    return finished(done.returncode, done.stdout, done.stderr)


@cache
def launcher():
    """A line to launcher.py, which ends when the line closes."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("launcher.py"), str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            cwd=ROOT,
            env={**os.environ, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"},  # fewer pages to fork
            pass_fds=[theirs.fileno()],
        )
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def forked(arguments, stdin):
    request = {"arguments": arguments, "folder": str(Path.cwd()), "environment": dict(os.environ)}
    channel = launcher()
    read_end, write_end = os.pipe()
    with TemporaryFile() as out, TemporaryFile() as err, channel.makefile("rb") as replies:
        socket.send_fds(channel, [b"."], [read_end, out.fileno(), err.fileno()])
        channel.sendall(json.dumps(request).encode() + b"\n")
        os.close(read_end)
        with suppress(BrokenPipeError), os.fdopen(write_end, "wb") as pipe:
            pipe.write(stdin)
        status = int(replies.readline())
        out.seek(0)
        err.seek(0)
        return finished(status, out.read(), err.read())


def run(*arguments, stdin=b"", status=0, **options):
    """The real entry point, in a fork. Any option of `subprocess`, as `env`, starts it afresh."""
    arguments, stdin = list(map(str, arguments)), as_bytes(stdin)
    if options:
        program = [sys.executable, stand_in.__file__] if stand_in.is_wanted() else [CALLCLASS]
        done = attempt([*program, *arguments], stdin, **options)
    else:
        done = forked(arguments, stdin)
    assert done.status == status, done.err
    return done


def refusal(*arguments, status=1, **options):
    """The one line with which the command fails."""
    message = run(*arguments, status=status, **options).err
    assert message.startswith("callclass: ") and message.count("\n") == 1, message
    return message


def shell(script, stdin=b"", **options):
    done = attempt(["bash", "-o", "pipefail", "-ec", script], stdin, **options)
    assert done.status == 0, done.err
    return done


def start(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([CALLCLASS, *map(str, arguments)], **{**pipes, **options})


def wait_for(condition):
    deadline = time.monotonic() + SECONDS_A_COMMAND
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.03)
    return result


def classifier_of(model):
    """A model file's classifier, without its calibration."""
    _, _, arrays, _ = read_container(str(model))
    return {name: a.tobytes() for name, a in arrays.items() if "classifier/" in name}


def hub_folder(name):
    """Where an encoder's files are, once they are downloaded."""
    from callclass.encoder.encoder import Encoder

    return Encoder.named(name).identity.location.folder()


def corpus(name):
    folder = Path(os.environ.get("CALLCLASS_CORPORA", "/nonexistent")) / name
    if not folder.is_dir():
        pytest.skip(f"CALLCLASS_CORPORA does not name a folder that holds {name}")
    return folder
