"""callclass-label-folder labels each file once, whatever befalls the run."""

import gzip
import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest
from harness import CALLCLASS, CALLS, SECONDS_A_COMMAND
from processes import (
    LABEL,
    assert_quiet,
    names,
    needs_flock,
    run,
    started,
    wait_for_lock,
)

from callclass.core.errors import CallclassError
from callclass.inbox.labeller import Labeller
from callclass.inbox.outbox import Outbox
from callclass.records.source import Source
from callclass.records.writer import Destination

pytestmark = needs_flock

ROWS = "id\ttext\n1\tno picture\n2\tpay my bill\n"


def ids(path):
    content = path.read_bytes()
    lines = (gzip.decompress(content) if path.suffix == ".gz" else content).decode().splitlines()
    if ".jsonl" in path.name:
        return [json.loads(line)["id"] for line in lines]
    return [line.split("\t")[0] for line in lines[1:]]


@pytest.fixture
def labeller(here, trained):
    return LABEL, "-w", "0", trained, "in", "out"


def test_odd_names_and_mixed_formats_under_cron(here, trained):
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


def test_subfolders_keep_their_places(labeller):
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


def test_links_are_followed_but_not_in_circles_or_into_results(here, trained):
    Path("elsewhere").mkdir()
    Path("elsewhere/a.tsv").write_text(ROWS)
    Path("in/link").symlink_to(here / "elsewhere")
    Path("elsewhere/back").symlink_to(here / "in")
    for _ in range(2):
        assert_quiet(run(LABEL, "-w0", trained, "in", "in/out"))
    assert list(Path("in/out/labelled").rglob("*.tsv")) == [Path("in/out/labelled/link/a.tsv")]


def test_the_longest_names(labeller):
    longest = ["x" * 250 + ".tsv", "é" * 125 + "a.tsv", "é" * 125 + "b.tsv"]
    for name in longest:
        Path("in", name).write_text(ROWS + "3\ttoo\tmany\n")
    assert run(*labeller).returncode == 0
    assert names("out/labelled") == longest
    assert [path.read_text() for path in Path("out/bad").glob("*.bad")] == ["3\ttoo\tmany\n"] * 3
    assert_quiet(run(*labeller))


def test_a_workbook_gives_a_text_table(labeller):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for line in ROWS.splitlines():
        book.active.append(line.split("\t"))
    book.save("in/a.XLSX")
    Path("in/~$a.XLSX").write_bytes(b"\x05owner")
    assert_quiet(run(*labeller))
    assert names("out/labelled") == ["a.XLSX.tsv"]
    assert ids(Path("out/labelled/a.XLSX.tsv")) == ["1", "2"]


def test_a_workbook_does_not_replace_the_result_of_another_file(labeller):
    Path("in/a.ods").touch()
    Path("in/a.ods.tsv").write_text(ROWS)
    done = run(*labeller)
    assert done.returncode == 1 and "rename one" in done.stderr
    assert ids(Path("out/labelled/a.ods.tsv")) == ["1", "2"]


def test_only_a_changed_file_is_labelled_again(labeller):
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


def test_a_fresh_file_is_left_to_settle(here, trained):
    for name, age in ("fresh", 0), ("old", 90), ("wrong-clock", -9000):
        Path("in", name).write_text(ROWS)
        os.utime(f"in/{name}", (time.time() - age,) * 2)
    assert_quiet(run(LABEL, trained, "in", "out"))
    assert names("out/labelled") == ["old", "wrong-clock"]


@pytest.mark.parametrize("fault", [None, CallclassError("cut short")])
def test_a_file_that_grows_while_it_is_read_waits(here, fault):
    def label(source, destination):
        Path("in/a.tsv").write_text(ROWS + "3\tno sound\n")
        if fault:
            raise fault

    Path("in/a.tsv").write_text(ROWS)
    labeller = Labeller(label, Source(), Destination(None, "tsv"), Outbox("out", "digest"))
    labeller.run("in", settle=0)
    assert names("out/labelled") == [] and not labeller.has_failed


def test_the_model_is_read_once_for_a_whole_run(here, trained):
    os.mkfifo("model")
    for name in "ab":
        Path("in", name).write_text(ROWS)
    with started(LABEL, "-w0", "model", "in", "out") as process:
        Path("model").write_bytes(trained.read_bytes())
        assert process.wait(SECONDS_A_COMMAND) == 0
    assert names("out/labelled") == ["a", "b"]


def test_what_an_earlier_release_labelled_is_left_alone(labeller):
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


def test_transcripts_are_converted_first(here, trained):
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


def test_files_of_one_name_with_different_calls_are_both_labelled(here, trained):
    Path("in/mon.tsv").write_text("call\ttext\n1\tno sound\n")
    Path("in/mon.csv").write_text("call,text\n2,pay my bill\n")
    assert_quiet(run(LABEL, "-cw0", trained, "in", "out"))
    assert names("out/labelled") == ["mon.csv.jsonl", "mon.tsv.jsonl"]


def test_a_richer_form_replaces_the_result_of_a_poorer(here, trained):
    def results_after(name, content):
        Path("in", name).write_text(content)
        for _ in range(2):
            assert_quiet(run(LABEL, "-cw0", trained, "in", "out"))
        return names("out/labelled")

    assert results_after("a.tsv", "speaker\ttext\nA\tno sound\n") == ["a.tsv.jsonl"]
    assert results_after("a.json", '{"turns": ["No sound."]}') == ["a.json.jsonl"]
    assert results_after("a.txt", "no sound\n") == ["a.json.jsonl"]
    assert results_after("a.txt", "pay my bill\n") == ["a.json.jsonl", "a.txt.jsonl"]


def test_a_call_that_predict_refuses_blocks_no_other(here, trained):
    Path("in/a.json").write_text('{"turns": ["no sound"], "predicted": "x"}')
    Path("in/b.json").write_text('{"turns": ["no sound"]}')
    done = run(LABEL, "-cw0", trained, "in", "out")
    assert done.returncode == 1 and "a.json:1: there is already" in done.stderr
    assert names("out/labelled") == ["b.json.jsonl"]


def test_bad_rows_are_kept_and_a_hopeless_file_blocks_nothing(labeller):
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


def test_a_bad_model_is_reported_once(here):
    for name in "ab":
        Path("in", name).write_text(ROWS)
    done = run(LABEL, "-w0", CALLS, "in", "out")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)


def test_it_refuses_its_own_results(here, trained):
    Path("out/labelled").mkdir(parents=True)
    assert run(LABEL, trained, "out/labelled", "out").returncode == 2


def test_the_lock_lasts_as_long_as_the_run(labeller):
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


def test_twenty_kills_lose_and_repeat_no_row(labeller):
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
