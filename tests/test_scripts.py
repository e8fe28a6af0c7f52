"""The scripts in bin/ and the recipes in examples/, tested by running them."""

import fcntl
import gzip
import json
import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from harness import CALLCLASS, CALLS, EXAMPLES, ROOT, SECONDS_A_COMMAND, TEST, wait_for

from callclass.core.errors import CallclassError
from callclass.inbox.labeller import Labeller
from callclass.inbox.outbox import Outbox
from callclass.records.source import Source
from callclass.records.writer import Destination

LABEL, RETRAIN = ROOT / "bin/callclass-label-folder", ROOT / "bin/callclass-retrain"
ENV = {"PATH": f"{Path(CALLCLASS).parent}:{os.environ['PATH']}"}
ROWS = "id\ttext\n1\tno picture\n2\tpay my bill\n"

needs_flock = pytest.mark.skipif(not shutil.which("flock"), reason="flock(1) is not installed")


def run(*command, env=ENV, **options):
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


def ids(path):
    content = path.read_bytes()
    lines = (gzip.decompress(content) if path.suffix == ".gz" else content).decode().splitlines()
    if ".jsonl" in path.name:
        return [json.loads(line)["id"] for line in lines]
    return [line.split("\t")[0] for line in lines[1:]]


@pytest.fixture(scope="module")
def trained(model):
    """Under a name with a space."""
    return Path(shutil.copy(model, model.with_name("the calls.model")))


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    return tmp_path


@pytest.fixture
def labeller(here, trained):
    return LABEL, "-w", "0", trained, "in", "out"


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


@needs_flock
class TestLabelFolder:
    def test_odd_names_and_mixed_formats_under_cron(self, here, trained):
        Path("my bin").mkdir()
        Path("my bin/callclass").symlink_to(CALLCLASS)
        Path("link").symlink_to(shutil.copy(LABEL, here / "my bin"))
        folder = Path("in").rename("-in box")
        for name in "a.tsv", "-o two\nlines *.tsv", ".hidden.tsv", "upload.tsv.part":
            (folder / name).write_text(ROWS)
        (folder / "a.jsonl.gz").write_bytes(gzip.compress(b'{"id": "3", "text": "no sound"}\n'))
        (folder / "empty.tsv").touch()
        (folder / "archive").mkdir()
        cron = {"PATH": "/usr/bin:/bin"}
        assert_quiet(run("./link", "-w0", trained, folder, "-out", "--top", "2", env=cron))
        assert {path.name: ids(path) for path in Path("-out/labelled").iterdir()} == {
            "a.tsv": ["1", "2"],
            "-o two\nlines *.tsv": ["1", "2"],
            "a.jsonl.gz": ["3"],
            "empty.tsv": [],
        }
        assert "predicted_2" in Path("-out/labelled/a.tsv").read_text()
        assert names("-out/bad") == []

    def test_subfolders_keep_their_places(self, labeller):
        places = ["2026/03 01/a.tsv", "2026/03 02/a.tsv", "2026/z.tsv", "a.tsv"]
        for place in *places, ".old/a.tsv", "upload.part/a.tsv":
            Path("in", place).parent.mkdir(parents=True, exist_ok=True)
            Path("in", place).write_text(ROWS)
        Path("in", places[0]).write_text(ROWS + "3\ttoo\tmany\n")
        assert run(*labeller, "--top", "2").returncode == 0
        results = sorted(Path("out/labelled").rglob("*.tsv"))
        assert results == [Path("out/labelled", place) for place in places]
        assert all("predicted_2" in path.read_text() for path in results)
        assert names("out/bad/2026") == ["03 01"]
        assert Path("out/bad/2026/03 01/a.tsv.bad").read_text() == "3\ttoo\tmany\n"
        assert_quiet(run(*labeller))

    def test_links_are_followed_but_not_in_circles_or_into_results(self, here, trained):
        Path("elsewhere").mkdir()
        Path("elsewhere/a.tsv").write_text(ROWS)
        Path("in/link").symlink_to(here / "elsewhere")
        Path("elsewhere/back").symlink_to(here / "in")
        for _ in range(2):
            assert_quiet(run(LABEL, "-w0", trained, "in", "in/out"))
        assert list(Path("in/out/labelled").rglob("*.tsv")) == [Path("in/out/labelled/link/a.tsv")]

    def test_the_longest_names(self, labeller):
        longest = ["x" * 250 + ".tsv", "é" * 125 + "a.tsv", "é" * 125 + "b.tsv"]
        for name in longest:
            Path("in", name).write_text(ROWS + "3\ttoo\tmany\n")
        assert run(*labeller).returncode == 0
        assert names("out/labelled") == longest
        assert [path.read_text() for path in Path("out/bad").glob("*.bad")] == [
            "3\ttoo\tmany\n"
        ] * 3
        assert_quiet(run(*labeller))

    def test_a_workbook_gives_a_text_table(self, labeller):
        openpyxl = pytest.importorskip("openpyxl")
        book = openpyxl.Workbook()
        for line in ROWS.splitlines():
            book.active.append(line.split("\t"))
        book.save("in/a.XLSX")
        Path("in/~$a.XLSX").write_bytes(b"\x05owner")
        assert_quiet(run(*labeller))
        assert names("out/labelled") == ["a.XLSX.tsv"]
        assert ids(Path("out/labelled/a.XLSX.tsv")) == ["1", "2"]

    def test_a_workbook_does_not_replace_the_result_of_another_file(self, labeller):
        Path("in/a.ods").touch()
        Path("in/a.ods.tsv").write_text(ROWS)
        done = run(*labeller)
        assert done.returncode == 1 and "rename one" in done.stderr
        assert ids(Path("out/labelled/a.ods.tsv")) == ["1", "2"]

    def test_only_a_changed_file_is_labelled_again(self, labeller):
        for name in "same.tsv", "changed.tsv":
            Path("in", name).write_text(ROWS)
        assert_quiet(run(*labeller))
        before = Path("out/labelled/same.tsv").stat().st_mtime_ns
        # The same size and an older time, as after a restore from a backup.
        Path("in/changed.tsv").write_text(ROWS.replace("2", "3"))
        os.utime("in/changed.tsv", (1e9, 1e9))
        assert_quiet(run(*labeller))
        assert Path("out/labelled/same.tsv").stat().st_mtime_ns == before
        assert ids(Path("out/labelled/changed.tsv")) == ["1", "3"]

    def test_a_fresh_file_is_left_to_settle(self, here, trained):
        for name, age in ("fresh", 0), ("old", 90), ("wrong-clock", -9000):
            Path("in", name).write_text(ROWS)
            os.utime(f"in/{name}", (time.time() - age,) * 2)
        assert_quiet(run(LABEL, trained, "in", "out"))
        assert names("out/labelled") == ["old", "wrong-clock"]

    @pytest.mark.parametrize("fault", [None, CallclassError("cut short")])
    def test_a_file_that_grows_while_it_is_read_waits(self, here, fault):
        def label(source, destination):
            Path("in/a.tsv").write_text(ROWS + "3\tno sound\n")
            if fault:
                raise fault

        Path("in/a.tsv").write_text(ROWS)
        labeller = Labeller(label, Source(), Destination(None, "tsv"), Outbox("out", "digest"))
        labeller.run("in", settle=0)
        assert names("out/labelled") == [] and not labeller.has_failed

    def test_the_model_is_read_once_for_a_whole_run(self, here, trained):
        os.mkfifo("model")
        for name in "ab":
            Path("in", name).write_text(ROWS)
        with started(LABEL, "-w0", "model", "in", "out") as process:
            Path("model").write_bytes(trained.read_bytes())
            assert process.wait(SECONDS_A_COMMAND) == 0
        assert names("out/labelled") == ["a", "b"]

    def test_what_an_earlier_release_labelled_is_left_alone(self, labeller):
        Path("in/a.tsv").write_text(ROWS)
        os.utime("in/a.tsv", ns=(10**18 + 5,) * 2)
        for folder, content in (
            ("labelled", "old"),
            (".done", f"1000000000.000000005 {len(ROWS)}\n"),
        ):
            Path("out", folder).mkdir(parents=True)
            Path("out", folder, "a.tsv").write_text(content)
        assert_quiet(run(*labeller))
        assert Path("out/labelled/a.tsv").read_text() == "old"

    def test_transcripts_are_converted_first(self, here, trained):
        Path("in/a.txt").write_text("Speaker 1: hello\nSpeaker 2: my remote is broken\n")
        Path("in/a.wav").write_bytes(b"RIFF\0")
        Path("in/b.json").write_text('{"segments": [')
        Path("in/c.csv").write_text("call,text\n7,no sound\n8,pay my bill\n")
        options = "--caller", "2"
        command = LABEL, "-c", "-w0", trained, "in", "out", *options
        done = run(*command)
        assert done.returncode == 1 and "b.json: not labelled" in done.stderr
        assert names("out/labelled") == ["a.txt.jsonl", "c.csv.jsonl"]
        assert names("out/bad") == ["b.json.bad"]
        first, *rest = (
            json.loads(line)
            for name in names("out/labelled")
            for line in Path("out/labelled", name).read_text().splitlines()
        )
        assert (first["predicted"], first["turns"][1]["speaker"]) == (
            "remote_not_working",
            "caller",
        )
        assert [call["predicted"] for call in rest] == ["no_sound", "make_payment"]

        Path("in/b.json").write_text('{"segments": []}')
        assert run(*command, "--to", "tsv").returncode == 0
        assert ids(Path("out/labelled/c.csv.tsv")) == ["7", "8"] and names("out/bad") == []

    def test_files_of_one_name_with_different_calls_are_both_labelled(self, here, trained):
        Path("in/mon.tsv").write_text("call\ttext\n1\tno sound\n")
        Path("in/mon.csv").write_text("call,text\n2,pay my bill\n")
        assert_quiet(run(LABEL, "-cw0", trained, "in", "out"))
        assert names("out/labelled") == ["mon.csv.jsonl", "mon.tsv.jsonl"]

    def test_a_richer_form_replaces_the_result_of_a_poorer(self, here, trained):
        def results_after(name, content):
            Path("in", name).write_text(content)
            for _ in range(2):
                assert_quiet(run(LABEL, "-cw0", trained, "in", "out"))
            return names("out/labelled")

        assert results_after("a.tsv", "speaker\ttext\nA\tno sound\n") == ["a.tsv.jsonl"]
        assert results_after("a.json", '{"turns": ["No sound."]}') == ["a.json.jsonl"]
        assert results_after("a.txt", "no sound\n") == ["a.json.jsonl"]
        assert results_after("a.txt", "pay my bill\n") == ["a.json.jsonl", "a.txt.jsonl"]

    def test_a_call_that_predict_refuses_blocks_no_other(self, here, trained):
        Path("in/a.json").write_text('{"turns": ["no sound"], "predicted": "x"}')
        Path("in/b.json").write_text('{"turns": ["no sound"]}')
        done = run(LABEL, "-cw0", trained, "in", "out")
        assert done.returncode == 1 and "a.json:1: there is already" in done.stderr
        assert names("out/labelled") == ["b.json.jsonl"]

    def test_bad_rows_are_kept_and_a_hopeless_file_blocks_nothing(self, labeller):
        Path("in/a.jsonl").write_text("{oops\n{again\n")
        Path("in/b.tsv").write_text(ROWS + "3\ttoo\tmany\n")
        done = run(*labeller)
        assert done.returncode == 1
        assert "a.jsonl: not labelled" in done.stderr
        assert "b.tsv:4:" in done.stderr
        assert names("out/labelled") == ["b.tsv"]
        assert Path("out/bad/a.jsonl.bad").read_text() == "{oops\n{again\n"

        Path("in/a.jsonl").write_text('{"id": "1", "text": "no sound"}\n')
        assert_quiet(run(*labeller))
        assert names("out/labelled") == ["a.jsonl", "b.tsv"]
        assert names("out/bad") == ["b.tsv.bad"]
        assert Path("out/bad/b.tsv.bad").read_text() == "3\ttoo\tmany\n"

    def test_a_bad_model_is_reported_once(self, here):
        for name in "ab":
            Path("in", name).write_text(ROWS)
        done = run(LABEL, "-w0", CALLS, "in", "out")
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)

    def test_it_refuses_its_own_results(self, here, trained):
        Path("out/labelled").mkdir(parents=True)
        assert run(LABEL, trained, "out/labelled", "out").returncode == 2

    def test_the_lock_lasts_as_long_as_the_run(self, labeller):
        Path("in/a.tsv").write_text(ROWS)
        os.mkfifo("model")
        # The pipe opens once the run is waiting for its model.
        with started(LABEL, "-w0", "model", "in", "out") as process, Path("model").open("wb"):
            overlapping = run(*labeller)
            assert (overlapping.returncode, overlapping.stderr) == (75, "")
            process.kill()
            wait_for_lock(Path("out/.lock"))
        assert_quiet(run(*labeller))
        assert ids(Path("out/labelled/a.tsv")) == ["1", "2"]

    def test_twenty_kills_lose_and_repeat_no_row(self, labeller):
        expected = {}

        def arrive():
            name = f"{len(expected)}.tsv"
            expected[name] = [f"{name}-{row}" for row in range(20_000)]
            rows = "".join(f"{row}\tmy remote stopped working\n" for row in expected[name])
            Path("in", name).write_text(f"id\ttext\n{rows}{name}\ttoo\tmany\n")

        arrive()
        start = time.monotonic()
        assert run(*labeller).returncode == 0
        one_file = time.monotonic() - start

        rng = random.Random(0)
        for _ in range(20):
            # Two files always wait, so that the kill finds the script at work.
            while len(expected) < len(names("out/labelled")) + 2:
                arrive()
            with started(*labeller):
                time.sleep(rng.uniform(0.3, 1.2) * one_file)
            wait_for_lock(Path("out/.lock"))
            for path in Path("out/labelled").iterdir():
                assert ids(path) == expected[path.name]

        assert run(*labeller).returncode == 0
        assert {path.name: ids(path) for path in Path("out/labelled").iterdir()} == expected
        assert {path.name: path.read_text() for path in Path("out/bad").iterdir()} == {
            f"{name}.bad": f"{name}\ttoo\tmany\n" for name in expected
        }
        assert not list(Path("out").rglob("*.tmp"))


@needs_flock
class TestRetrain:
    WEAK = "-a", "majority", CALLS

    @pytest.fixture
    def live(self, here, trained):
        return Path(shutil.copy(trained, "live.model"))

    def test_the_first_model_has_only_floors_to_pass(self, here):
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

    def test_the_gate_reads_flags_as_train_does(self, here):
        for path in CALLS, TEST:
            rows = [line.split("\t") for line in path.read_text().splitlines()[1:]]
            flags = (f"{text}\t{'bill' in label}\t{'no_' in label}\n" for label, text, *_ in rows)
            Path(path.name).write_text("text\tbill\tfault\n" + "".join(flags))
        training = CALLS.name, "--flag-columns", "bill,fault"
        assert_quiet(run(RETRAIN, "-f", "accuracy=0.7", "live.model", TEST.name, *training))

    def test_a_worse_model_stays_out(self, live, trained):
        done = run(RETRAIN, "-f", "accuracy=0", live, TEST, *self.WEAK)
        assert done.returncode == 3
        assert "accuracy_gain is -0." in done.stderr
        assert live.read_bytes() == trained.read_bytes()

    def test_a_model_within_the_tolerance_goes_live(self, live, trained):
        live.chmod(0o640)
        Path("link").symlink_to(live)
        for _ in range(2):
            assert_quiet(run(RETRAIN, "-f", "accuracy=0", "-t", "1", "link", TEST, *self.WEAK))
        assert "majority" in run(CALLCLASS, "inspect", live).stdout
        assert live.stat().st_mode & 0o777 == 0o640
        assert Path("live.model.previous").read_bytes() == trained.read_bytes()

    def test_failed_training_changes_nothing(self, live, trained):
        Path("empty.tsv").touch()
        done = run(RETRAIN, "-f", "accuracy=0", live, TEST, "empty.tsv")
        assert done.returncode == 1
        assert live.read_bytes() == trained.read_bytes()

    def test_a_damaged_live_model_does_not_open_the_gate(self, live):
        live.write_text("damaged")
        done = run(RETRAIN, "-f", "accuracy=0", live, TEST, *self.WEAK)
        assert (done.returncode, live.read_text()) == (1, "damaged")

    def test_overlap_and_kill(self, here, live, trained):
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
    def test_a_signal_leaves_no_child(self, live, trained, number, files):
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

    def test_training_rows_may_come_from_stdin(self, here):
        command = RETRAIN, "-f", "accuracy=0.5", "new.model", TEST, "-"
        assert_quiet(run(*command, input=CALLS.read_text()))


def has_gnu_parallel():
    return shutil.which("parallel") and "GNU" in run("parallel", "--version").stdout


@pytest.mark.skipif(not has_gnu_parallel(), reason="GNU parallel is not installed")
@pytest.mark.parametrize("path", [CALLS, EXAMPLES / "day.jsonl"], ids=["tsv", "jsonl"])
def test_parallel_gives_what_one_process_does(here, trained, path):
    recipe = EXAMPLES / "parallel.sh", trained, path.suffix[1:], "--block", "16k", "--jobs", "2"
    done = run(*recipe, input=path.read_text(), env={**ENV, "HOME": str(here)})
    assert done.returncode == 0
    assert done.stdout == run(CALLCLASS, "predict", "-m", trained, path).stdout
