"""Read the commands out of a page of the manual, run them, and compare what they print."""

import os
import re
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest
from harness import EXAMPLES, ROOT, attempt

IS_CI = os.environ.get("CI") == "true"
INSTALLING = "installing"
# What only some machines have: the commands that need it, and whether this one has it.
NEEDS = {
    INSTALLING: (r"^(pip|make demo) ", IS_CI),
    "the extra encoder": (r"--encoder", find_spec("onnxruntime")),
    "flock": (r"^callclass-", shutil.which("flock")),
    "GNU parallel": (r"^\./parallel", shutil.which("parallel") and shutil.which("parcat")),
    "Spark": (r"spark-submit", shutil.which("spark-submit")),
    "man": (r"^man ", shutil.which("man")),
    "CI=true, being slow": (r"^make -j", IS_CI),
}
# The other pages' commands run in a copy of examples/.
IN_THE_PROJECT = "README", "papers", "python", "0.2.0/tutorial"

FIGURE = re.compile(r"\d+\.\d+")
TOLERANCE = 0.011  # processors differ in their last digits, which can turn two of 190 test calls
# Any failure in a pipe counts, so head must not close its pipe early.
STRICT = 'set -e -o pipefail; head() { command head "$@"; cat >/dev/null; }\n'


@dataclass(frozen=True)
class Example:
    commands: str
    shown: str | None  # the block of output that follows, if any

    @property
    def need(self):
        found = (n for n, (pattern, _) in NEEDS.items() if re.search(pattern, self.commands, re.M))
        return next(found, None)


def examples_in(markdown):
    blocks = re.finditer(r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", markdown)
    return [Example(*block.groups()) for block in blocks]


def examples_with(need, markdown):
    """Those that need a tool may build on each other and on the page's first, but on no other."""
    first, *others = examples_in(markdown)
    return [first] * (first.need in (None, need)) + [each for each in others if each.need == need]


def lay_out(page):
    """Fill the working folder as the page's reader has it."""
    is_in_project = page in IN_THE_PROJECT or Path(page).name in IN_THE_PROJECT
    shutil.copytree(EXAMPLES, "examples" if is_in_project else ".", dirs_exist_ok=True)
    for section in "man1", "man5":
        Path(section).symlink_to(ROOT / "man")


def outputs_of(examples, **environment):
    """Each one's stdout and stderr. They run in one shell, as a reader would type them."""
    here = Path.cwd()
    script = "".join(
        f'{{\n{example.commands}}} >"$HERE/.{place}.out" 2>"$HERE/.{place}.err"\n'
        for place, example in enumerate(examples)
    )
    folders = dict.fromkeys(("HERE", "MANPATH", "PARALLEL_HOME"), str(here))
    done = attempt(
        ["bash", "-c", STRICT + script], env=os.environ | folders | {"MAKEFLAGS": ""} | environment
    )
    outputs = [
        [(here / f".{place}.{stream}").read_text(encoding="utf-8") for stream in ("out", "err")]
        for place in range(len(examples))
        if (here / f".{place}.out").exists()
    ]
    assert done.status == 0, examples[len(outputs) - 1].commands + outputs[-1][1] + done.err
    return outputs


def split_figures(text):
    """The text with a mark for each fraction, and those. Whole numbers stay, and must be exact."""
    words = " ".join(text.replace("\ufeff", "").split())
    return FIGURE.sub("\0", words), list(map(float, FIGURE.findall(text)))


def is_shown(printed, shown):
    """A last line of three dots stands for the rest."""
    if shown.endswith("\n...\n"):
        shown = shown.removesuffix("...\n")
        printed = "".join(printed.splitlines(keepends=True)[: shown.count("\n")])
    (words, figures), (wanted, wanted_figures) = split_figures(printed), split_figures(shown)
    return words == wanted and figures == pytest.approx(wanted_figures, abs=TOLERANCE)
