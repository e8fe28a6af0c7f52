"""What a command may do to its process, and a library in someone else's program may not."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from threading import Thread
from types import ModuleType, SimpleNamespace
from typing import TypeVar

Answer = TypeVar("Answer")

_owns_process = False


def owns_process() -> bool:
    return _owns_process


def claim_process() -> None:
    """For the command line, before numpy loads: allow forks, and give BLAS one thread for good."""
    global _owns_process
    _owns_process = True
    libraries = "OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM"
    os.environ.update({f"{library}_THREADS": "1" for library in libraries})
    # Arrow's own allocator reserves more address space than a cap on memory allows.
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"


@cache
def do_without(module: str) -> None:
    """In a command, have libraries take a module for one that is not installed."""

    def find_spec(name: str, *_: object) -> None:
        if name == module:
            raise ModuleNotFoundError(name=name)

    if _owns_process:
        sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))


def defer_numpy_tools() -> None:
    """In a command, load them only if they are used. They would double scipy's import time."""
    import numpy as np

    def stand_in(name: str) -> ModuleType:
        module = ModuleType(name)
        vars(module)["__getattr__"] = lambda attribute: getattr(import_module(name), attribute)
        return module

    for tool in ("ctypeslib", "f2py", "ma", "polynomial", "testing") if _owns_process else ():
        vars(np).setdefault(tool, stand_in(f"numpy.{tool}"))


@contextmanager
def importing(module: str) -> Iterator[None]:
    """Import it meanwhile, beside work that releases the GIL."""
    if not _owns_process:
        yield
        return
    thread = Thread(target=import_module, args=[module], daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join()


def within_memory(work: Callable[[], Answer], room: int) -> Answer:
    """Raises MemoryError if the work needs over `room` more bytes, where the system can tell."""
    [answer] = each_within_memory((job() for job in [work]), room)
    return answer


def each_within_memory(answers: Iterator[Answer], room: int) -> Iterator[Answer]:
    """Likewise for a generator, which then runs in a worker and one step ahead."""
    usage = Path("/proc/self/statm")
    if not (_owns_process and usage.exists()):
        yield from answers
        return
    import resource

    from callclass.core.workers import WorkerDiedError, Workers

    def step(is_first: bool) -> list[Answer]:
        if is_first:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # hide a library's crash message
            most = int(usage.read_text().split()[0]) * resource.getpagesize() + room
            with suppress(ValueError):  # the user's own limit is lower
                resource.setrlimit(resource.RLIMIT_AS, (most, most))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        return list(islice(answers, 1))

    with closing(Workers(step, 1)) as worker:
        try:
            worker.submit(True)
            while found := worker.submit(False)[0]:
                yield from found
        except WorkerDiedError:
            raise MemoryError from None
