"""The commands in the README and the tutorial work, and the docs' links lead somewhere."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import EXAMPLES, ROOT, shell

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
SETS_UP = ("make ", "pip ")


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_commands_run_and_print_what_is_shown(page):
    shutil.copytree(EXAMPLES, "examples")
    script = "".join(block for block in blocks(page, "sh") if not block.startswith(SETS_UP))
    # head closes its pipe early, so failures are caught by their messages.
    done = shell("set +o pipefail\n" + script)
    assert all("with no label" in line for line in done.err.splitlines()), done.err
    # Scores may differ in their last digits from one processor to another.
    printed, *shown = (re.sub(r"[\d.\s]+", " ", text) for text in [done.out, *blocks(page, "text")])
    assert shown and all(text.strip() in printed for text in shown)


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
