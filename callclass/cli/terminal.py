"""Messages and progress bars, on stderr."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

from callclass.core.feedback import Listener, Step

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_ARGUMENT = re.compile(r"(?<!\S)`([a-z_]+)`")
_QUIET_SECONDS = 1.0


def say(message: str) -> None:
    """One line, in UTF-8 whatever the locale. Text from a file cannot steer the terminal."""
    line = _CONTROL.sub(lambda match: repr(match[0])[1:-1], message)
    line = _ARGUMENT.sub(lambda match: "--" + match[1].replace("_", "-"), line)
    clear = "\r\x1b[K" if os.isatty(2) else ""
    with suppress(OSError):
        os.write(2, f"{clear}callclass: {line}\n".encode("utf-8", "backslashreplace"))


class Terminal(Listener):
    def __init__(self) -> None:
        self._process = os.getpid()
        self._said: set[str] = set()

    def note(self, message: str) -> None:
        # A comparison would say the same for every fold.
        if message not in self._said:
            self._said.add(message)
            say(message)

    def track(self, steps: Iterable[Step], label: str, total: int | None) -> Iterable[Step]:
        if not os.isatty(2) or os.getpid() != self._process:
            return steps
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # its thread would not survive a fork
        return tqdm(steps, label, total, leave=False, delay=_QUIET_SECONDS)
