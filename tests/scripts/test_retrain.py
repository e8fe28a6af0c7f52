"""callclass-retrain replaces the live model only with one that passes the gate."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import CALLCLASS, CALLS, SECONDS_A_COMMAND, TEST, wait_for
from processes import (
    RETRAIN,
    assert_quiet,
    names,
    needs_flock,
    run,
    started,
    wait_for_lock,
)

pytestmark = needs_flock

WEAK = "-a", "majority", CALLS


@pytest.fixture
def live(here, trained):
    return Path(shutil.copy(trained, "live.model"))


@pytest.mark.usefixtures("quick_start")
def test_the_first_model_has_only_floors_to_pass(here):
    for path in CALLS, TEST:
        rows = path.read_text().replace("label\t", "true reason\t")
        Path(f"-{path.name}").write_text(rows.replace("no_sound", "no sound"))
    arguments = "-l", "true reason", "--", "-a model", "-test.tsv"
    training = "-a", "naive-bayes", "--label-column", "true reason", "./-calls.tsv"
    floor = "-f", "recall:no sound=0.5"
    assert run(RETRAIN, "-f", "rows=1e6", *floor, *arguments, *training).returncode == 3
    assert not Path("-a model").exists()
    assert_quiet(run(RETRAIN, *floor, *arguments, *training))
    assert names(here) == ["-a model", "-calls.tsv", "-test.tsv", ".-a model.lock", "in"]


@pytest.mark.usefixtures("quick_start")
def test_the_gate_reads_flags_as_train_does(here):
    for path in CALLS, TEST:
        rows = [line.split("\t") for line in path.read_text().splitlines()[1:]]
        flags = (f"{text}\t{'bill' in label}\t{'no_' in label}\n" for label, text, *_ in rows)
        Path(path.name).write_text("text\tbill\tfault\n" + "".join(flags))
    training = CALLS.name, "--flag-columns", "bill,fault"
    assert_quiet(run(RETRAIN, "-f", "accuracy=0.7", "live.model", TEST.name, *training))


@pytest.mark.usefixtures("quick_start")
def test_a_worse_model_stays_out(live, trained):
    done = run(RETRAIN, "-f", "accuracy=0", live, TEST, *WEAK)
    assert done.returncode == 3
    assert "accuracy_gain is -0." in done.stderr
    assert live.read_bytes() == trained.read_bytes()


@pytest.mark.usefixtures("quick_start")
def test_a_model_within_the_tolerance_goes_live(live, trained):
    live.chmod(0o640)
    Path("link").symlink_to(live)
    for _ in range(2):
        assert_quiet(run(RETRAIN, "-f", "accuracy=0", "-t", "1", "link", TEST, *WEAK))
    assert "majority" in run(CALLCLASS, "inspect", live).stdout
    assert live.stat().st_mode & 0o777 == 0o640
    assert Path("live.model.previous").read_bytes() == trained.read_bytes()


@pytest.mark.usefixtures("quick_start")
def test_failed_training_changes_nothing(live, trained):
    Path("empty.tsv").touch()
    done = run(RETRAIN, "-f", "accuracy=0", live, TEST, "empty.tsv")
    assert done.returncode == 1
    assert live.read_bytes() == trained.read_bytes()


@pytest.mark.usefixtures("quick_start")
def test_a_damaged_live_model_does_not_open_the_gate(live):
    live.write_text("damaged")
    done = run(RETRAIN, "-f", "accuracy=0", live, TEST, *WEAK)
    assert (done.returncode, live.read_text()) == (1, "damaged")


def test_overlap_and_kill(here, live, trained):
    os.mkfifo("never.tsv")
    command = RETRAIN, "-f", "accuracy=0.5", live, TEST
    with started(*command, "never.tsv"):
        wait_for(lambda: list(here.rglob("*.tmp")))
        assert run(*command, CALLS).returncode == 75
    wait_for_lock(Path(".live.model.lock"))
    assert live.read_bytes() == trained.read_bytes()
    assert_quiet(run(*command, CALLS))
    assert not list(here.rglob("*.tmp"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("files", [(TEST, "never.tsv"), ("never.tsv", CALLS)])
def test_a_signal_leaves_no_child(live, trained, number, files):
    os.mkfifo("never.tsv")
    command = RETRAIN, "-f", "accuracy=0.5", live, *files
    # The pipe opens once train, or predict, is waiting for its rows.
    with started(*command) as process, Path("never.tsv").open("wb"):
        process.send_signal(number)
        assert process.wait(SECONDS_A_COMMAND) == -number
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, 0)
    assert live.read_bytes() == trained.read_bytes()
    assert not Path(".live.model.work").exists()


@pytest.mark.usefixtures("quick_start")
def test_training_rows_may_come_from_stdin(here):
    command = RETRAIN, "-f", "accuracy=0.5", "new.model", TEST, "-"
    assert_quiet(run(*command, input=CALLS.read_text()))
