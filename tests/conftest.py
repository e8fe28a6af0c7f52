import os
import sys
from pathlib import Path

import pytest
from harness import CALLS, TEST, run

os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
