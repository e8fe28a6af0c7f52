"""Threads for work that releases the GIL. The tasks, and so the results, never depend on them."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Task = TypeVar("Task")
Answer = TypeVar("Answer")

MOST_JOBS = 4


def available_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(MOST_JOBS, cores or 1)


_threads = available_jobs()


def use_threads(count: int) -> None:
    global _threads
    _threads = count


def in_threads(work: Callable[[Task], Answer], tasks: Sequence[Task]) -> Iterator[Answer]:
    """The answers, in order."""
    if min(_threads, len(tasks)) < 2:
        yield from map(work, tasks)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(_threads)
    try:
        yield from pool.map(work, tasks)
    finally:
        # Not waiting lets a signal end the process at once.
        pool.shutdown(wait=False, cancel_futures=True)
