"""The manual's commands work and print what is shown, and its links lead somewhere."""

import doctest
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from guides import (
    INSTALLING,
    IS_CI,
    NEEDS,
    examples_in,
    examples_with,
    is_shown,
    lay_out,
    outputs_of,
)
from harness import EXAMPLES, ROOT, shell

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
GUIDES = {page.stem: page.read_text(encoding="utf-8") for page in PAGES if page.parent != EXAMPLES}
_, *SECTIONS = (ROOT / "tests/guides-0.2.0.md").read_text(encoding="utf-8").split("\n## ")
RELEASED_GUIDES = {f"0.2.0/{section.split()[0]}": section for section in SECTIONS}
HARMLESS_NOTES = "with no label|cannot be checked"

installs = pytest.mark.skipif(not IS_CI, reason="it installs packages; set CI=true")


def parts_of(guides):
    """A test for each page, and another for each tool that some of its commands need."""
    for page, markdown in guides.items():
        for need in dict.fromkeys(example.need for example in examples_in(markdown)):
            is_missing = need is not None and not NEEDS[need][1]
            if need != INSTALLING:
                yield pytest.param(
                    page,
                    examples_with(need, markdown),
                    id=f"{page}, with {need}" if need else page,
                    marks=pytest.mark.skipif(is_missing, reason=f"it needs {need}"),
                )


def assert_they_print_what_is_shown(examples, **environment):
    for example, (out, err) in zip(examples, outputs_of(examples, **environment), strict=True):
        notes = re.findall(r"(?m)^callclass.*\n", err)
        if example.shown and example.shown.startswith("callclass: "):
            out = "".join(notes) + out
        else:
            assert all(re.search(HARMLESS_NOTES, note) for note in notes), example.commands + err
        assert example.shown is None or is_shown(out, example.shown), example.commands + out


@pytest.mark.parametrize(("page", "examples"), list(parts_of(GUIDES)))
def test_the_commands_run_and_print_what_is_shown(page, examples, quick_path):
    lay_out(page)
    assert_they_print_what_is_shown(examples, PATH=quick_path)


@pytest.mark.parametrize(("page", "examples"), list(parts_of(RELEASED_GUIDES)))
def test_the_last_releases_commands_still_run(page, examples, quick_path):
    lay_out(page)
    assert len(outputs_of(examples, PATH=quick_path)) == len(examples)


class WithinTolerance(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        return is_shown(got, want) or super().check_output(want, got, optionflags)


@pytest.mark.parametrize("page", ["python", "0.2.0/python"])
def test_the_python_examples_print_what_is_shown(page):
    lay_out(page)
    blocks = re.findall(r"(?s)```python\n(.*?)```", (GUIDES | RELEASED_GUIDES)[page])
    assert blocks and all(block.startswith(">>>") for block in blocks)
    session = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, None, 0)
    report = []
    runner = doctest.DocTestRunner(WithinTolerance(), verbose=False, optionflags=doctest.ELLIPSIS)
    assert not any(example.options.get(doctest.SKIP) for example in session.examples)
    assert not runner.run(session, out=report.append).failed, "".join(report)


@pytest.mark.parametrize(
    ("shown", "right"),
    [
        ("rows 190\nshare 0.905\n", True),
        ("rows 190\n...\n", True),
        ("rows 190\n", False),
        ("rows 19\n...\n", False),
        ("rows 190\nshare 0.88\n", False),
    ],
)
def test_a_wrong_figure_would_be_noticed(shown, right):
    assert is_shown("rows\t190\nshare\t0.9100\n", shown) == right


def test_a_failure_inside_a_pipe_would_be_noticed(quick_path):
    with pytest.raises(AssertionError, match="callclass: nothing"):
        outputs_of(examples_in("```sh\ncallclass stats nothing | head\n```\n"), PATH=quick_path)


@pytest.mark.parametrize("page", GUIDES)
def test_no_command_or_output_escapes_these_tests(page):
    markdown = GUIDES[page]
    shown = [example for example in examples_in(markdown) if example.shown]
    assert markdown.count("```text") == len(shown)
    prose = re.sub(r"(?ms)^```(sh|text|python)\n.*?^```", "", markdown)
    assert not re.search(r"(?m)^( {4,}|```\w*\n)callclass|^ +```", prose)


def test_the_benchmarks_commands_name_real_scripts_and_parts():
    commands = re.findall(r"`python (benchmarks/\S+)(.*)`", GUIDES["benchmarks"])
    assert commands
    for script, arguments in commands:
        source = (ROOT / script).read_text(encoding="utf-8").replace("-", "_")
        for part in re.findall(r"--parts? (\S+)", arguments):
            assert re.search(rf'(def |"){part.replace("-", "_")}\b', source), (script, part)


@pytest.mark.skipif(not shutil.which("make"), reason="it needs make")
def test_the_demo_ends_by_naming_a_page(quick_path):
    options = f"-o unused/.installed VENV=unused BIN='{quick_path.split(os.pathsep)[0]}' DEMO=demo"
    shutil.copytree(EXAMPLES, "examples")
    done = shell(f"MAKEFLAGS= make -s -f '{ROOT}/Makefile' {options} demo")
    page = Path(done.out.splitlines()[-1].partition(" open ")[2])
    assert "accuracy" in done.out and "no_picture" in page.read_text(encoding="utf-8")


def copy_of_the_project():
    ignored = ".git", ".venv", "build", "*.egg-info", "*_cache", "__pycache__"
    return Path(shutil.copytree(ROOT, "copy", ignore=shutil.ignore_patterns(*ignored))).absolute()


def environment_with(venv):
    fresh = {k: v for k, v in os.environ.items() if not re.match("VENV|MAKE|PYTEST|PYTHONPATH", k)}
    return fresh | {"PATH": f"{venv}/bin{os.pathsep}{fresh['PATH']}"}


@installs
def test_the_readmes_set_up_on_a_fresh_copy():
    copy = copy_of_the_project()
    set_up = [each.commands for each in examples_in(GUIDES["README"]) if each.need == INSTALLING]
    # Without -k, this test would run itself.
    fresh = environment_with(copy / ".venv") | {"PYTEST_ADDOPTS": "-k test_layers"}
    done = shell("cd copy\n" + "".join(set_up), env=fresh)
    assert "accuracy" in done.out and " passed" in done.out
    shutil.rmtree("copy/callclass")
    job = f"callclass train '{EXAMPLES}/calls.tsv' -o m; echo my remote | callclass predict -m m"
    assert shell(job, env=fresh).column("predicted") == ["remote_not_working"]


@installs
def test_a_wheel_and_a_git_url_each_run_the_readme_with_no_checkout(monkeypatch):
    copy, venv = copy_of_the_project(), Path("venv").absolute()
    fresh = environment_with(venv)
    shell(
        f"""'{sys.executable}' -m venv venv
        git init -q copy && git -C copy add -A
        git -C copy -c user.name=test -c user.email=test@example.org commit -qm test
        git clone -q --bare copy callclass.git
        pip wheel -q --no-deps ./copy""",
        env=fresh,
    )
    shutil.rmtree(copy)
    sources = {
        "wheel": next(venv.parent.glob("*.whl")),
        "git": f"git+file://{copy.parent}/callclass.git",
    }
    for name, source in sources.items():
        shell(f"pip install -q --no-compile '{source}'", env=fresh)
        (venv.parent / name).mkdir()
        monkeypatch.chdir(venv.parent / name)
        lay_out("README")
        assert shell("command -v callclass", env=fresh).out == f"{venv}/bin/callclass\n"
        assert_they_print_what_is_shown(examples_with(None, GUIDES["README"]), PATH=fresh["PATH"])
        assert "<html" in Path("why.html").read_text(encoding="utf-8")
        assert (venv / "bin/callclass-retrain").exists()
        assert (venv / "share/man/man1/callclass-train.1").exists()
        shell("pip uninstall -qy callclass", env=fresh)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
