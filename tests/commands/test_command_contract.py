"""What every command promises."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import CALLCLASS, TEST, a_few_reasons, attempt, refusal, run

from callclass.cli.main import callclass

FILTERS = {"preprocess", "featurize", "predict"}
every_command = pytest.mark.parametrize("name", callclass.commands)
every_table_writer = pytest.mark.parametrize(
    "name", sorted(callclass.commands.keys() - {"train", "calibrate", "plot", "report"})
)


@pytest.fixture
def call(name, model, predictions):
    """The command's arguments up to its output option, with its input saved as `input`."""
    readers = dict.fromkeys(["evaluate", "report", "trends"], predictions)
    given = {**readers, "inspect": model, "calibrate": TEST}.get(name)
    Path("input").write_bytes(given.read_bytes() if given else a_few_reasons().encode())
    if name == "convert":
        Path("input").write_text("call\tspeaker\ttext\n1\tagent\tHello\n2\tcaller\tMy bill\n")
    if name == "trends":
        Path("input").write_text("month\tpredicted\n1\tbill\n2\tremote\n")
    if name == "plot":
        run("evaluate", "--table", "coverage", predictions, "-o", "input")
    options = {
        "predict": ["-m", model],
        "calibrate": ["-m", model],
        "convert": ["--to", "tsv"],
        "train": ["-a", "naive-bayes"],
        "compare": ["-a", "naive-bayes", "--folds", 2],
        "suggest": ["-n", 5],
        "trends": ["--by", "month"],
        "cluster-terms": ["--stopwords", "spoken"],
        "split": ["--test", os.devnull],
    }
    return [name, *options.get(name, []), "--train" if name == "split" else "-o"]


def comparable(data):
    if not data.startswith(b"algorithm\t"):
        # The report names its input, and so does convert.
        return data.replace(b" in input.", b".").replace(b"\tinput\t", b"\tstdin\t")
    return [line.split(b"\t")[:-2] for line in data.splitlines()]


@every_command
def test_help_has_an_example_and_loads_nothing_heavy(name):
    done = attempt([sys.executable, "-X", "importtime", CALLCLASS, name, "--help"])
    assert done.status == 0 and f"callclass {name}" in done.out.partition("Examples:")[2]
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.err.splitlines()}
    assert "click" in imported and not imported & {"numpy", "scipy", "nltk", "tqdm"}


@every_command
def test_it_is_silent_and_gives_the_same_bytes_by_any_route(name, call):
    piped = run(*call, "-", stdin=Path("input").read_bytes(), env={})
    output = "input" if name in FILTERS else "output"
    named = run(*call, output, "input")
    assert piped.data and not named.data
    assert piped.err == named.err and (not piped.err or name == "cluster-terms")
    assert comparable(Path(output).read_bytes()) == comparable(piped.data)
    assert {path.name for path in Path().iterdir()} == {"input", output}


@pytest.mark.parametrize("name", sorted(callclass.commands.keys() - FILTERS))
def test_only_a_filter_may_write_over_its_input(name, call):
    before = Path("input").read_bytes()
    Path("link").symlink_to("input")
    for output in "input", "link":
        assert "would overwrite" in refusal(*call, output, "input", status=2)
    redirected = attempt(["sh", "-c", '"$@" <input', "-", CALLCLASS, *map(str, call), "input"])
    assert redirected.status == 2 and Path("input").read_bytes() == before


def test_nothing_writes_over_a_model_or_a_word_list_that_it_reads(model):
    shutil.copy(model, "m")
    Path("stop").write_text("the")
    for command in ["inspect", "-m", "m"], ["predict", "-m", "m"], ["suggest", "-m", "m"]:
        assert "would overwrite m" in refusal(*command, "-o", "m", status=2)
    refusal("preprocess", "--stopwords", "stop", "-o", "stop", status=2)
    assert attempt(["sh", "-c", "callclass preprocess stop >>stop"]).status == 2
    assert Path("m").read_bytes() == model.read_bytes() and Path("stop").read_text() == "the"


@every_command
def test_a_failure_is_one_line_and_leaves_the_old_output(name, call):
    Path("old").write_text("precious")
    Path("junk").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    assert "absent: No such file" in refusal(*call, "old", "absent")
    assert "junk" in refusal(*call, "old", "junk")
    assert name == "convert" or "Is a directory" in refusal(*call, "old", ".")
    assert "no/where: cannot write" in refusal(*call, "no/where", "input")
    assert "--frobnicate" in refusal(*call, "old", "--frobnicate", status=2)
    assert Path("old").read_text() == "precious"
    assert sorted(path.name for path in Path().iterdir()) == ["input", "junk", "old"]


@every_command
def test_empty_input(name, call):
    if name in FILTERS:
        assert run(*call, "-").out == ""
        assert run(*call, "-", stdin="id\ttext\n").out.count("\n") == 1
    elif name == "convert":
        assert run(*call, "-").out == run(*call, "-", stdin="call\ttext\n").out == ""
    else:
        refusal(*call, "out")
        refusal(*call, "out", stdin="label\ttext\tpredicted\n")
        assert not Path("out").exists()


@every_command
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_or_a_closed_pipe(name, call):
    assert "No space left" in run(*call, "/dev/full", "input", status=1).err.splitlines()[-1]
    read_end, write_end = os.pipe()
    os.close(read_end)
    done = subprocess.run(
        [CALLCLASS, *map(str, call), "-", "input"], stdout=write_end, stderr=subprocess.PIPE
    )
    os.close(write_end)
    assert done.returncode == -13 and (not done.stderr or name == "cluster-terms")


@every_table_writer
def test_every_output_format_has_the_same_rows(name, call):
    tsv = run(*call, "-", "input").rows
    jsonl = run(*call, "-", "input", "--to", "jsonl").rows
    run(*call, "out.csv", "input", "--no-header")
    assert tsv and [list(row) for row in tsv] == [list(row) for row in jsonl]
    assert Path("out.csv").read_bytes().count(b"\n") == len(tsv)
