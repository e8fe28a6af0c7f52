"""The examples in the docs work and print what is shown, and the links lead somewhere."""

import doctest
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import EXAMPLES, ROOT, shell

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
SETS_UP = ("make ", "pip ")
FIGURE = re.compile(r"\d+\.\d+")
TOLERANCE = 0.011  # processors differ in their last digits, which can turn two of 190 test calls


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def split_figures(text):
    """The text with a mark for each fraction, and those. Whole numbers stay, and must be exact."""
    return FIGURE.sub("\0", " ".join(text.split())), list(map(float, FIGURE.findall(text)))


def is_near(figures, others):
    return figures == pytest.approx(others, abs=TOLERANCE)


def shows(printed, block):
    words, figures = split_figures(printed)
    wanted, wanted_figures = split_figures(block.removesuffix("...\n"))
    places = re.finditer(rf"(?<!\S){re.escape(wanted)}(?!\S)", words)
    starts = (words.count("\0", 0, place.start()) for place in places)
    return any(is_near(figures[n : n + len(wanted_figures)], wanted_figures) for n in starts)


class WithinTolerance(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        (wanted, wanted_figures), (words, figures) = split_figures(want), split_figures(got)
        is_close = words == wanted and is_near(figures, wanted_figures)
        return is_close or super().check_output(want, got, optionflags)


@pytest.mark.parametrize(
    ("shown", "right"),
    [("rows 190 share 0.905", True), ("rows 190 share 0.88", False), ("rows 19 share 0.91", False)],
)
def test_a_wrong_figure_would_be_noticed(shown, right):
    assert shows("first 0.88\nrows\t190\nshare\t0.9100\n", shown) == right
    assert WithinTolerance().check_output(shown, "rows 190 share 0.91", 0) == right


def test_the_python_examples_print_what_is_shown():
    shutil.copytree(EXAMPLES, "examples")
    examples = blocks("docs/python.md", "python")
    assert examples and all(block.startswith(">>>") for block in examples)
    page = doctest.DocTestParser().get_doctest("\n".join(examples), {}, "docs/python.md", None, 0)
    report = []
    runner = doctest.DocTestRunner(WithinTolerance(), verbose=False, optionflags=doctest.ELLIPSIS)
    assert not any(example.options.get(doctest.SKIP) for example in page.examples)
    assert not runner.run(page, out=report.append).failed, "".join(report)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_commands_run_and_print_what_is_shown(page):
    shutil.copytree(EXAMPLES, "examples")
    script = "".join(block for block in blocks(page, "sh") if not block.startswith(SETS_UP))
    # head closes its pipe early, so failures are caught by their messages.
    done = shell("set +o pipefail\n" + script)
    assert all("with no label" in line for line in done.err.splitlines()), done.err
    assert blocks(page, "text")
    for block in blocks(page, "text"):
        assert shows(done.out, block), f"{block}\nis not in\n{done.out}"


@pytest.mark.skipif(os.environ.get("CI") != "true", reason="it installs packages; set CI=true")
def test_the_readmes_set_up_on_a_fresh_copy():
    ignored = shutil.ignore_patterns(
        ".git", ".venv", "build", "*.egg-info", "*_cache", "__pycache__"
    )
    shutil.copytree(ROOT, "copy", ignore=ignored)
    script = "".join(block for block in blocks("README.md", "sh") if block.startswith(SETS_UP))
    fresh = {
        name: value for name, value in os.environ.items() if not re.match("VENV|MAKE|PYTEST", name)
    }
    fresh["PATH"] = f"{Path('copy/.venv/bin').absolute()}{os.pathsep}{fresh['PATH']}"
    fresh["PYTEST_ADDOPTS"] = "-k test_layers"  # or this test would run itself
    done = shell(f"cd copy\n{script}", env=fresh)
    assert "accuracy" in done.out and " passed" in done.out
    shutil.rmtree("copy/callclass")
    job = f"callclass train '{EXAMPLES}/calls.tsv' -o m; echo my remote | callclass predict -m m"
    assert shell(job, env=fresh).column("predicted") == ["remote_not_working"]
    assert Path("copy/.venv/share/man/man1/callclass-train.1").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
