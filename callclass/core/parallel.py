"""Work on several cores. The tasks, and so the results, never depend on how many there are."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from threading import RLock, Thread, main_thread
from types import SimpleNamespace
from typing import TYPE_CHECKING, TypeVar

from callclass.core.feedback import Listener, listen
from callclass.core.limits import MAX_JOBS

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Answer = TypeVar("Answer")
MainAnswer = TypeVar("MainAnswer")


def available_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(MAX_JOBS, cores or 1)


_threads = available_jobs()
_owns_process = False
_blas_lock = RLock()
_blas_users: list[Callable[[], None]] = []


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


def use_threads(count: int) -> None:
    global _threads
    _threads = count


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Sums depend on the number of BLAS threads. The last user to leave puts it back."""
    if _owns_process:
        yield
        return
    with _blas_lock:
        _blas_users.append(_thread_pools().limit(limits=1).restore_original_limits)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users.pop()()


@cache
def _thread_pools() -> "ThreadpoolController":
    variable = "KMP_DUPLICATE_LIB_OK"  # which importing it sets
    was_set = variable in os.environ
    from threadpoolctl import ThreadpoolController

    if not was_set:
        os.environ.pop(variable, None)
    return ThreadpoolController().select(user_api="blas")


def in_threads(work: Callable[[Task], Answer], tasks: Sequence[Task]) -> Iterator[Answer]:
    """The answers in order, for work that releases the GIL."""
    # No pool can start once the main thread has ended.
    if min(_threads, len(tasks)) < 2 or not main_thread().is_alive():
        yield from map(work, tasks)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(_threads)
    try:
        yield from pool.map(work, tasks)
        pool.shutdown()  # a fork may follow
    finally:
        # Not waiting lets a signal end the process at once.
        pool.shutdown(wait=False, cancel_futures=True)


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


def in_processes(work: Callable[[Task], Answer], tasks: Sequence[Task]) -> list[Answer]:
    """The answers in order, for work that holds it."""
    if not _owns_process or available_jobs() == 1:
        return list(map(work, tasks))
    from callclass.core.workers import Workers

    with closing(Workers(work, available_jobs())) as workers:
        return [*(answer for task in tasks for answer in workers.submit(task)), *workers.drain()]


def with_side_tasks(
    main: Callable[[], MainAnswer], work: Callable[[Task], Answer], tasks: Sequence[Task]
) -> tuple[MainAnswer, list[Answer]]:
    """Do `main` and the first of the tasks here, while a worker does the larger rest."""
    if not _owns_process or available_jobs() == 1 or not tasks:
        return main(), list(map(work, tasks))
    from callclass.core.workers import Workers

    def rest(start: int) -> list[Answer]:
        listen(Listener())  # the worker's notes would repeat ours
        return list(map(work, tasks[start:]))

    kept = (len(tasks) - 1) // 2
    with closing(Workers(rest, 1)) as worker:
        worker.submit(kept)
        return main(), [*map(work, tasks[:kept]), *worker.drain()[0]]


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
