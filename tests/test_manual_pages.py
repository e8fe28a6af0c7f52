"""The manual pages are fresh and well formed, and the shell completes what they describe."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from callclass.classifiers.registry import ALGORITHMS
from callclass.cli.main import callclass

MAN = Path(__file__).parent.parent / "man"
CALLCLASS = Path(sys.executable).with_name("callclass")
GENERATOR = runpy.run_path(str(MAN / "generate.py"))


@pytest.fixture(scope="module")
def pages():
    return dict(GENERATOR["pages"]())


def test_the_pages_are_fresh(pages):
    written = {path.name: path.read_text() for path in MAN.glob("*.[15]")}
    stale = sorted(name for name in pages | written if pages.get(name) != written.get(name))
    assert not stale, "run: python man/generate.py"


def test_every_command_and_script_has_examples_and_exit_statuses(pages):
    scripts = [path.name for path in (MAN.parent / "bin").iterdir()]
    for name in "callclass", *scripts, *(f"callclass-{name}" for name in callclass.commands):
        assert ".SH EXAMPLES\n.EX\ncallclass" in pages[f"{name}.1"].replace("echo", "callclass")
        assert ".SH EXIT STATUS\n.TP\n0\n" in pages[f"{name}.1"]
    assert "\n.TP\n3\n" in pages["callclass-evaluate.1"]
    assert "\n.TP\n3\n" not in pages["callclass-train.1"]
    assert ".SH ALGORITHMS" in pages["callclass-train.1"]


def test_the_pages_do_not_depend_on_the_cores(pages, monkeypatch):
    for cores in 1, 3:
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, n=cores: range(n), raising=False)
        assert dict(GENERATOR["pages"]()) == pages


@pytest.mark.parametrize(
    ("markdown", "roff"),
    [
        ("## Bad rows", ".SH BAD ROWS"),
        (".gz is\n**gzip**", ".PP\n\\&.gz is \\fBgzip\\fR"),
        ("`*` or `a*b`, [é](x.md)", ".PP\n\\fB*\\fR or \\fBa*b\\fR, \\[u00E9]"),
        ("Two:\n- a\n  b\n- c", ".PP\nTwo:\n.IP \\(bu 2\na b\n.IP \\(bu 2\nc"),
        ("```sh\n# it's\n- \\\n```", ".PP\n.EX\n# it\\(aqs\n\\- \\e\n.EE"),
        ("| A | B |\n|---|---|\n| x | y \\| z |", ".TP\nx\ny | z"),
        ("| A | B | C |\n|---|---|---|\n| x | y | z |", ".TP\nx\nB: y\n.br\nC: z"),
    ],
)
def test_markdown_to_roff(markdown, roff):
    assert "\n".join(GENERATOR["from_markdown"](markdown)) == roff


@pytest.mark.skipif(not shutil.which("mandoc"), reason="mandoc is not installed")
def test_mandoc_has_no_warning():
    command = ["mandoc", "-T", "lint", "-W", "warning", *MAN.glob("*.[15]")]
    done = subprocess.run(command, capture_output=True, text=True)
    # That one is about this machine's clock.
    assert [line for line in done.stdout.splitlines() if "date in the future" not in line] == []
    assert not done.stderr


def completions(typed):
    env = {
        "_CALLCLASS_COMPLETE": "bash_complete",
        "COMP_WORDS": f"callclass {typed}",
        "COMP_CWORD": str(typed.count(" ") + 1),
    }
    done = subprocess.run([CALLCLASS], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return [line.removeprefix("plain,") for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("pre", ["preprocess", "predict"]),
        ("predict --exp", ["--explain"]),
        ("predict -m ca", ["file,ca"]),
        ("evaluate --table th", ["thresholds"]),
        ("train -a ", list(ALGORITHMS)),
        ("compare -a ", list(ALGORITHMS)),
        ("compare -a c45 -a ma", ["maxent", "majority"]),
        ("train -a maxent -p sol", ["solver=lbfgs", "solver=gis"]),
    ],
)
def test_completion(typed, offered):
    assert completions(typed) == offered
