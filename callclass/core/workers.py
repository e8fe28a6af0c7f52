"""Forked workers that answer tasks in order, and that never outlive their parent."""

import os
import pickle
import signal
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, NoReturn, TypeVar

from callclass.core.errors import CallclassError

Task = TypeVar("Task")
Answer = TypeVar("Answer")

_DIED = "a worker process died, perhaps for lack of memory"
_ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


class WorkerDiedError(CallclassError):
    """It ended with no answer."""


class _Connection:
    """Like `multiprocessing`'s, which takes a tenth of a short run to import."""

    def __init__(self, end: socket.socket) -> None:
        self._socket, self._reader = end, end.makefile("rb")

    def send(self, value: object) -> None:
        self._socket.sendall(pickle.dumps(value))

    def recv(self) -> Any:
        return pickle.load(self._reader)

    def close(self) -> None:
        self._reader.close()
        self._socket.close()


class Workers(Generic[Task, Answer]):
    """Each holds one task at a time, so neither side can block the other on a full pipe."""

    def __init__(self, work: Callable[[Task], Answer], most: int) -> None:
        self._work, self._most = work, most
        self._children: dict[int, _Connection] = {}
        self._idle: list[_Connection] = []
        self._busy: deque[_Connection] = deque()

    def submit(self, task: Task) -> list[Answer]:
        """Start on a task. Returns the oldest answer, if that had to make room."""
        if not self._idle and len(self._children) < self._most:
            self._fork()
        answers = [] if self._idle else [self._receive()]
        connection = self._idle.pop()
        try:
            connection.send(task)
        except OSError:
            raise WorkerDiedError(_DIED) from None
        self._busy.append(connection)
        return answers

    def drain(self) -> list[Answer]:
        return [self._receive() for _ in range(len(self._busy))]

    def close(self) -> None:
        for child, connection in self._children.items():
            connection.close()
            os.kill(child, signal.SIGKILL)
            with suppress(ChildProcessError):
                os.waitpid(child, 0)

    def _receive(self) -> Answer:
        connection = self._busy.popleft()
        try:
            answer: Answer | Exception = connection.recv()
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerDiedError(_DIED) from None
        if isinstance(answer, Exception):
            raise answer
        self._idle.append(connection)
        return answer

    def _fork(self) -> None:
        ours, theirs = map(_Connection, socket.socketpair())
        # Hold signals back until the child is on the list and has dropped our handlers.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
        try:
            child = os.fork()
            if not child:
                self._serve(theirs, [ours, *self._children.values()])
            self._children[child] = ours
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()
        self._idle.append(ours)

    def _serve(self, connection: _Connection, inherited: list[_Connection]) -> NoReturn:
        try:
            for number in _ENDING_SIGNALS:
                if signal.getsignal(number) != signal.SIG_IGN:
                    signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDING_SIGNALS)
            # With no copy of the parent's ends here, its death reads as the end of the tasks.
            for other in inherited:
                other.close()
            while True:
                task = connection.recv()
                try:
                    connection.send(self._work(task))
                except Exception as error:
                    connection.send(error)
        finally:
            os._exit(0)
