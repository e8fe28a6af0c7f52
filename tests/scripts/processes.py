"""Run the scripts as cron would, and kill them."""

import fcntl
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from harness import CALLCLASS, ROOT, SECONDS_A_COMMAND

LABEL, RETRAIN = ROOT / "bin/callclass-label-folder", ROOT / "bin/callclass-retrain"
ENV = {"PATH": f"{Path(CALLCLASS).parent}:{os.environ['PATH']}"}

needs_flock = pytest.mark.skipif(not shutil.which("flock"), reason="flock(1) is not installed")


def run(*command, env=None, **options):
    env = env or {"PATH": os.environ["PATH"]}
    return subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=SECONDS_A_COMMAND, **options
    )


def assert_quiet(done):
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def wait_for_lock(path):
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)


@contextmanager
def started(*command, env=ENV):
    """A process group, which is killed at the end of the block."""
    process = subprocess.Popen(command, env=env, start_new_session=True, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())
