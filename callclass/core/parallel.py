"""Work on several cores. The tasks, and so the results, never depend on how many there are."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from threading import RLock, main_thread
from typing import TYPE_CHECKING, TypeVar

from callclass.core.feedback import Listener, listen
from callclass.core.limits import MAX_JOBS
from callclass.core.process import owns_process

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Answer = TypeVar("Answer")
MainAnswer = TypeVar("MainAnswer")


def available_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(MAX_JOBS, cores or 1)


_threads = available_jobs()
_blas_lock = RLock()
_blas_users: list[Callable[[], None]] = []


def use_threads(count: int) -> None:
    global _threads
    _threads = count


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Sums depend on the number of BLAS threads. The last user to leave puts it back."""
    if owns_process():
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


def in_processes(work: Callable[[Task], Answer], tasks: Sequence[Task]) -> list[Answer]:
    """The answers in order, for work that holds it."""
    if not owns_process() or min(available_jobs(), len(tasks)) < 2:
        return list(map(work, tasks))
    from callclass.core.workers import Workers

    with closing(Workers(work, available_jobs())) as workers:
        return [*(answer for task in tasks for answer in workers.submit(task)), *workers.drain()]


def with_side_tasks(
    main: Callable[[], MainAnswer], work: Callable[[Task], Answer], tasks: Sequence[Task]
) -> tuple[MainAnswer, list[Answer]]:
    """Do `main` and the first of the tasks here, while a worker does the larger rest."""
    if not owns_process() or available_jobs() == 1 or not tasks:
        return main(), list(map(work, tasks))
    from callclass.core.workers import Workers

    def rest(start: int) -> list[Answer]:
        listen(Listener())  # the worker's notes would repeat ours
        return list(map(work, tasks[start:]))

    kept = (len(tasks) - 1) // 2
    with closing(Workers(rest, 1)) as worker:
        worker.submit(kept)
        return main(), [*map(work, tasks[:kept]), *worker.drain()[0]]
