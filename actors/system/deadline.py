"""A time limit that reaches every wait below the call that set it, in any thread that it starts."""

import contextlib
import fcntl
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import IO, Any, TypeVar

from messages.base import ProofhiveError

POLL_S = 0.05

T = TypeVar("T")


class OutOfTimeError(Exception):
    """It is no ProofhiveError, so that it passes the handlers of errors in just one file."""


class Deadline:
    """It passes after `seconds`, at `end`, or with the deadline under which it was made."""

    def __init__(self, seconds: float | None = None) -> None:
        self._at = math.inf if seconds is None else time.monotonic() + seconds
        self._is_ended = False
        self.within = _CURRENT.get()

    @property
    def has_run_out(self) -> bool:
        """Whether its time is up, which `end` does not bring about."""
        return self._at <= time.monotonic() or bool(self.within and self.within.has_run_out)

    @property
    def has_passed(self) -> bool:
        is_over = self._is_ended or self._at <= time.monotonic()
        return is_over or bool(self.within and self.within.has_passed)

    def end(self) -> None:
        """Any thread may call this."""
        self._is_ended = True

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        token = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(token)

    @contextlib.contextmanager
    def enforced(self, consequence: str) -> Iterator[None]:
        """For work that has no result unless it ends in time."""
        try:
            with self.applied():
                yield
        except OutOfTimeError:
            raise ProofhiveError(f"The time limit was reached, so {consequence}.") from None
        except KeyboardInterrupt:
            self.end()
            raise

    @contextlib.contextmanager
    def watched(self, action: Callable[[], None]) -> Iterator[None]:
        """Another thread takes the action if it passes during the block."""
        left = threading.Event()

        def watch() -> None:
            while not self.has_passed:
                if left.wait(POLL_S):
                    return
            action()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            left.set()


_CURRENT = ContextVar[Deadline | None]("deadline", default=None)


def check_deadline() -> None:
    if (deadline := _CURRENT.get()) and deadline.has_passed:
        raise OutOfTimeError


def _threads_under(deadline: Deadline, count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, initializer=_CURRENT.set, initargs=(deadline,))


@contextlib.contextmanager
def threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """They share the caller's deadline. Leaving the block ends the work that they still have."""
    executor = _threads_under(deadline := Deadline(), count)
    try:
        yield executor
    finally:
        deadline.end()
        executor.shutdown(cancel_futures=True)


def outlasting(work: Callable[[], T]) -> T:
    """For set-up that later calls need. Only the outermost deadline, such as a server's, ends it.

    The caller still waits only until its own.
    """
    deadline = Deadline()
    while deadline.within and deadline.within.within:
        deadline.within = deadline.within.within
    executor = _threads_under(deadline, 1)
    future = executor.submit(work)
    try:
        while not wait([future], POLL_S).done:
            check_deadline()
    except KeyboardInterrupt:
        deadline.end()
        raise
    finally:
        executor.shutdown(wait=False)
    return future.result()


def lock(file: IO[Any], how: int = fcntl.LOCK_EX) -> None:
    """Wait for a lock on an open file. Closing the file gives it up."""
    while True:
        with contextlib.suppress(BlockingIOError):
            return fcntl.flock(file, how | fcntl.LOCK_NB)
        check_deadline()
        time.sleep(POLL_S)
