import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import stand_in
from harness import CALLS, ROOT, TEST, run

os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

# A background job ignores SIGINT, and nohup SIGHUP. Children would inherit that, but not a handler.
for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def quick_path(tmp_path_factory):
    """A PATH on which `callclass` starts at once, but hears no signal that the shell sends."""
    folder = tmp_path_factory.mktemp("bin")
    command = [sys.executable, ROOT / "tests/shell_launcher.py", folder]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, **pipes) as server:
        assert server.stdout.readline()
        yield f"{folder}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def quick_start(quick_path, monkeypatch):
    monkeypatch.setenv("PATH", quick_path)


@pytest.fixture(scope="session")
def stand_in_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    (folder / "model.onnx").touch()
    (folder / "tokenizer.json").write_text("{}")
    return folder


@pytest.fixture
def encoder(stand_in_folder, monkeypatch):
    """The folder of the stand-in encoder, which the API and `run` both use during the test."""
    stand_in.install(monkeypatch.setattr)
    monkeypatch.setenv(stand_in.SWITCH, "1")
    return stand_in_folder


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The default model of the example data."""
    path = tmp_path_factory.mktemp("model") / "calls.model"
    run("train", CALLS, "-o", path)
    return path


@pytest.fixture(scope="session")
def predictions(model):
    path = model.with_name("predictions.tsv")
    run("predict", "-m", model, TEST, "-o", path)
    return path
