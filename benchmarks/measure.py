"""Time a whole process, and print tables."""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

# A child inherits its parent's peak memory, so a tiny process starts it and reports.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
child = os.posix_spawnp("sh", ["sh", "-c", sys.argv[1]], os.environ)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, status)
"""
# A table's row, by its headings; or a test and its result.
Finding = dict[str, object] | tuple[str, str]
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


@dataclass(frozen=True, order=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float  # the peak of the largest process

    def row(self, work: str) -> dict[str, object]:
        return {"Work": work, "wall s": f"{self.wall:.1f}", "peak MB": f"{self.megabytes:.0f}"}

    def cells(self) -> list[str]:
        return [f"{self.wall:.2f}", f"{self.cpu:.2f}", f"{self.megabytes:.0f}"]


def quoted(path: Path) -> str:
    return shlex.quote(str(path.absolute()))


def output_of(command: str, folder: Path) -> str:
    return _run(["sh", "-c", command], folder).stdout


def cost_of(command: str, folder: Path, repeats: int = 1) -> Cost:
    """The median run of a shell command, whose stdout is dropped unless it redirects it."""
    costs = []
    for _ in range(repeats):
        done = _run([sys.executable, "-S", "-c", _LAUNCHER, f"({command}) >/dev/null"], folder)
        wall, cpu, peak, status = map(float, done.stdout.split())
        if status:
            sys.exit(f"failed: {command}\n{done.stderr[-2000:]}")
        costs.append(Cost(wall, cpu, peak * _RSS_UNIT / 1e6))
    return sorted(costs)[len(costs) // 2]


def costs_in_turn(commands: Sequence[str], folder: Path, turns: int) -> list[Cost]:
    """Each one's median. They take turns, so that a slow spell of the machine hits all alike."""
    costs = [[cost_of(command, folder) for command in commands] for _ in range(turns)]
    return [sorted(samples)[turns // 2] for samples in zip(*costs, strict=True)]


def metrics_of(command: str, folder: Path) -> dict[str, str]:
    """A metric and value table, as a command prints it."""
    return dict(line.split("\t") for line in output_of(command, folder).splitlines())


def _run(arguments: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(arguments, cwd=folder, env=_ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"failed: {arguments[-1]}\n{done.stderr[-2000:]}")
    return done


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time, since each takes a while."""
    print(f"\n## {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def print_findings(title: str, findings: Iterable[Finding]) -> None:
    """A table for each set of headings, as docs/benchmarks.md shows them."""
    tables: dict[tuple[str, ...], list[list[object]]] = {}
    for each in findings:
        row = each if isinstance(each, dict) else {"Test": each[0], "Result": each[1]}
        tables.setdefault(tuple(row), []).append(list(row.values()))
    for headings, rows in tables.items():
        print_table(title, headings, rows)


def parser_of_parts(description: str, parts: Sequence[str]) -> argparse.ArgumentParser:
    """For a benchmark in parts, which can keep off the test rows."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--validate", action="store_true")
    return parser
