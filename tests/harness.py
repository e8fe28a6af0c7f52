"""Run callclass as its users do: as a process."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from callclass.model.container import read_container

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CALLS, TEST, DAY, SEEDS = (
    EXAMPLES / n for n in ("calls.tsv", "test.tsv", "day.jsonl", "seeds.tsv")
)
CALLCLASS = str(Path(sys.executable).with_name("callclass"))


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


def table(header, rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows])


def attempt(command, stdin=b"", **options):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(command, input=data, capture_output=True, timeout=280, **options)
    result = Done(done.returncode, done.stdout, done.stderr.decode())
    assert "Traceback" not in result.err and "Warning" not in result.err, result.err
    return result


def run(*arguments, stdin=b"", status=0, **options):
    done = attempt([CALLCLASS, *map(str, arguments)], stdin, **options)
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


def classifier_of(model):
    """A model file's classifier, without its calibration."""
    arrays = read_container(str(model))[1]
    return {name: a.tobytes() for name, a in arrays.items() if name.startswith("classifier/")}


def corpus(name):
    folder = Path(os.environ.get("CALLCLASS_CORPORA", "/nonexistent")) / name
    if not folder.is_dir():
        pytest.skip(f"CALLCLASS_CORPORA does not name a folder that holds {name}")
    return folder
