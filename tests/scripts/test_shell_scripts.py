"""What the scripts have in common, and the recipe for GNU parallel."""

import shutil
from pathlib import Path

import pytest
from harness import CALLCLASS, CALLS, EXAMPLES, TEST
from processes import (
    ENV,
    LABEL,
    RETRAIN,
    assert_quiet,
    names,
    run,
)


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
def test_shellcheck():
    assert_quiet(run("shellcheck", LABEL, RETRAIN, *EXAMPLES.glob("*.sh")))


@pytest.mark.parametrize(
    "command",
    [
        (LABEL, "model", "in"),
        (LABEL, "model", "", "out"),
        (LABEL, "-w", "soon", "model", "in", "out"),
        (RETRAIN, "model", TEST, CALLS),
        (RETRAIN, "-f", "accuracy=0.5", "model", TEST),
        (RETRAIN, "-f", "accuracy=0.5", "-t", "5", "model", TEST, CALLS),
    ],
)
def test_bad_usage(here, command):
    done = run(*command)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert names(here) == ["in"]


@pytest.mark.parametrize("command", [(LABEL,), (RETRAIN, "-f", "accuracy=0.5")])
def test_a_system_without_flock_is_told_so(here, command):
    for tool in CALLCLASS, shutil.which("dirname"), shutil.which("readlink"):
        Path(Path(tool).name).symlink_to(tool)
    done = run(*command, "model", "in", "out", env={"PATH": str(here)})
    assert done.returncode == 1
    assert "flock(1) is needed" in done.stderr


def has_gnu_parallel():
    return shutil.which("parallel") and "GNU" in run("parallel", "--version").stdout


@pytest.mark.skipif(not has_gnu_parallel(), reason="GNU parallel is not installed")
@pytest.mark.parametrize("path", [CALLS, EXAMPLES / "day.jsonl"], ids=["tsv", "jsonl"])
def test_parallel_gives_what_one_process_does(here, trained, path):
    recipe = EXAMPLES / "parallel.sh", trained, path.suffix[1:], "--block", "16k", "--jobs", "2"
    done = run(*recipe, input=path.read_text(), env={**ENV, "HOME": str(here)})
    assert done.returncode == 0
    assert done.stdout == run(CALLCLASS, "predict", "-m", trained, path).stdout
