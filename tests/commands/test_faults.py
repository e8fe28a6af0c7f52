"""Signals, pipes, awkward outputs and limits."""

import gzip
import os
import resource
import select
import signal
import stat
import subprocess
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest
from harness import CALLS, NO_BYTECODE, TEST, attempt, refusal, run, shell, start, table, wait_for

needs_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="there is no /proc")


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def living(parent=None, group=None):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent_id, group_id = path.read_text().rpartition(")")[2].split()[:3]
            if state != "Z" and (int(parent_id) == parent or int(group_id) == group):
                found.append(int(path.parent.name))
    return found


@pytest.fixture
def endless(model):
    """`predict` with two busy workers, writing over an old file."""
    Path("out").write_text("old")
    with subprocess.Popen(["yes", "no signal"], stdout=subprocess.PIPE) as feeder:
        options = {"stdin": feeder.stdout, "start_new_session": True}
        with start("predict", "-m", model, "--jobs", 2, "-o", "out", **options) as process:
            wait_for(lambda: len(living(parent=process.pid)) == 2)
            yield process
            process.kill()
        feeder.kill()
    wait_for(lambda: not living(group=process.pid))
    assert Path("out").read_text() == "old"


@needs_proc
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_ends_it_cleanly(endless, number, send):
    send(endless.pid, number)
    assert endless.wait(60) == -number and endless.stderr.read() == b""
    assert [path.name for path in Path().iterdir()] == ["out"]


@needs_proc
def test_sigkill_leaves_no_worker(endless):
    endless.kill()
    assert endless.wait(60) == -signal.SIGKILL and endless.stderr.read() == b""


@needs_proc
def test_a_killed_worker_fails_the_run(endless):
    os.kill(living(parent=endless.pid)[0], signal.SIGKILL)
    assert endless.wait(60) == 1
    assert endless.stderr.read().decode().startswith("callclass: a worker process died")


def test_a_closed_pipe_ends_it_quietly(model):
    done = attempt(["sh", "-c", f"yes 'no signal' | callclass predict -m '{model}' | head -2"])
    assert len(done.rows) == 1 and done.err == ""


@pytest.mark.parametrize("line", [b"my remote is dead\n", b'{"text": "my remote is dead"}\n'])
def test_a_line_is_answered_through_three_stages_while_stdin_is_open(model, line):
    script = (
        f"callclass preprocess | callclass featurize | callclass predict -m '{model}' --no-header"
    )
    with subprocess.Popen(
        ["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as pipe:
        for _ in range(2):
            pipe.stdin.write(line)
            assert select.select([pipe.stdout], [], [], 60)[0]
            assert b"remote_not_working" in pipe.stdout.readline()


def test_a_backlog_is_answered_whole_while_stdin_is_open(model):
    with start("predict", "-m", model, "--jobs", 2, stdout=Path("out").open("wb")) as process:
        process.stdin.write(b"no picture\n" * 200_000)
        process.stdin.flush()
        wait_for(lambda: Path("out").read_bytes().count(b"\n") == 200_001)


def test_jobs_change_nothing(model):
    texts = TEST.read_text().split("\n")[1:-1]
    Path("many.tsv").write_text(
        "id\tlabel\ttext\n" + "".join(f"{n}\t{texts[n % 190]} {n}\n" for n in range(50_000))
    )
    assert len({run("predict", "-m", model, "--jobs", n, "many.tsv").data for n in (1, 3)}) == 1


def test_a_model_replaced_mid_run_changes_nothing(model):
    Path("m").write_bytes(model.read_bytes())
    with start("predict", "-m", "m", "--no-header", bufsize=0) as process:
        process.stdin.write(b"no picture\n")
        before = process.stdout.readline()
        Path("m").write_bytes(b"rubbish")
        assert process.communicate(b"no picture\n")[0] == before


def test_two_runs_writing_one_file_leave_one_whole():
    runs = [start("preprocess", "--no-header", "-o", "out") for _ in "ab"]
    for process, word in zip(runs, (b"first\n", b"second\n"), strict=True):
        process.stdin.write(word * 5000)
    assert [process.communicate()[1] for process in runs] == [b"", b""]
    assert Path("out").read_text() == "second\tsecond\ttokenize\n" * 5000


@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_running_out_of_room_keeps_the_old_file(name):
    Path(name).write_text("old")
    room = limited(resource.RLIMIT_FSIZE, 4096)
    options = {"preexec_fn": room, "env": {**os.environ, **NO_BYTECODE}}
    assert f"{name}: cannot write" in refusal("featurize", CALLS, "-o", name, **options)
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_folder():
    Path("locked").mkdir(mode=0o555)
    assert "Permission denied" in refusal("preprocess", CALLS, "-o", "locked/out")


def test_damaged_gzip():
    whole = gzip.compress(CALLS.read_bytes())
    for content in whole[:-30], whole[:50] + b"\xff" * 20 + whole[70:], b"not gzip":
        Path("in.tsv.gz").write_bytes(content)
        assert "in.tsv.gz" in refusal("preprocess", "in.tsv.gz", "-o", "out")
    assert not Path("out").exists()


def test_output_keeps_permissions_and_links():
    Path("real").write_text("old")
    Path("real").chmod(0o640)
    Path("link").symlink_to("real")
    run("preprocess", "-o", "link", "--no-header", stdin="Hi\n")
    assert Path("link").is_symlink() and Path("real").read_text() == "Hi\thi\ttokenize\n"
    assert stat.S_IMODE(Path("real").stat().st_mode) == 0o640


def test_output_to_a_fifo_and_to_stdout_by_name():
    shell("""mkfifo fifo; cat fifo >piped & echo Hi | callclass preprocess --no-header -o fifo; wait
        echo old >log; echo Hi | callclass preprocess --no-header -o /dev/stdout >>log""")
    assert Path("fifo").is_fifo() and Path("piped").read_text() == "Hi\thi\ttokenize\n"
    assert Path("log").read_text() == "old\nHi\thi\ttokenize\n"


def test_a_model_is_not_written_to_a_terminal():
    ours, theirs = os.openpty()
    with start("train", CALLS, stdout=theirs) as process:
        assert process.wait() == 2 and b"-o FILE" in process.stderr.read()
    os.close(ours), os.close(theirs)


@pytest.mark.parametrize(
    ("arguments", "content", "expected"),
    [
        (
            ["preprocess"],
            lambda: "ok\n" + "x" * (17 << 20),
            "stdin:2: a record of more than 16 MiB",
        ),
        (
            ["preprocess"],
            lambda: 'id,text\n1,"' + ("x" * 15 + "\n") * (9 << 17),
            "stdin:2: a quote",
        ),
        (["preprocess"], lambda: '{"text":"a","b":' + "[" * 100 + "]" * 100 + "}", "100 levels"),
        (["preprocess"], lambda: '{"text":"a","b":' + "[" * 1_000_000, "100 levels"),
        (
            ["train"],
            lambda: table("label text", [(n, "hi") for n in range(5001)]),
            "--label-column",
        ),
    ],
)
def test_input_past_a_limit_is_refused_in_little_memory(arguments, content, expected):
    assert expected in refusal(
        *arguments, stdin=content(), preexec_fn=limited(resource.RLIMIT_AS, 2 << 30)
    )


def test_input_at_a_limit_is_taken(model):
    nested = '{"text":"' + "[" * 200 + '","b":' + "[" * 99 + "]" * 99 + "}\n"
    assert len(run("preprocess", stdin=nested).rows) == 1
    options = {"stdin": "a b " * (4 << 20), "preexec_fn": limited(resource.RLIMIT_AS, 2 << 30)}
    assert len(run("predict", "-m", model, **options).rows) == 1


@needs_proc
def test_memory_does_not_grow_with_the_input(model):
    def peak_after(rounds):
        for _ in range(rounds):
            process.stdin.write(
                b"".join(b"no picture w%d\n" % next(numbers) for _ in range(100_000))
            )
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0])

    numbers = iter(range(10**9))
    with start("predict", "-m", model, "--jobs", 1, stdout=subprocess.DEVNULL) as process:
        early = peak_after(3)
        assert peak_after(8) < early + 40_000


@needs_proc
@pytest.mark.parametrize("fault", ["a distant cell", "endless rows"])
def test_a_workbook_that_expands_hugely_is_refused(fault):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    if fault == "a distant cell":
        book.active["ZZ100000"] = "x"
    book.save("small.xlsx")
    row = b'<row><c t="inlineStr"><is><t>%s</t></is></c></row>' % (b"a" * 30_000)
    with ZipFile("small.xlsx") as small, ZipFile("in.xlsx", "w", ZIP_DEFLATED) as large:
        for name in small.namelist():
            start, *rest = small.read(name).partition(b"</sheetData>")
            with large.open(name, "w") as file:
                file.writelines(
                    [start, *[row] * 20_000 * (fault == "endless rows" and any(rest)), *rest]
                )
    message = refusal("stats", "in.xlsx", preexec_fn=limited(resource.RLIMIT_AS, 2 << 30))
    assert "in.xlsx: the sheet expands to far more" in message
