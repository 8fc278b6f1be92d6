"""A time limit that reaches every wait below the call that set it, in any thread that it starts."""

import contextlib
import fcntl
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import IO, Any

POLL_S = 0.05


class OutOfTimeError(Exception):
    """It is no ProofhiveError, so that it passes the handlers of errors in just one file."""


class Deadline:
    """With no `seconds`, only `end` makes it pass."""

    def __init__(self, seconds: float | None = None, within: "Deadline | None" = None) -> None:
        self._at = math.inf if seconds is None else time.monotonic() + seconds
        self._within = within

    @property
    def seconds_left(self) -> float:
        own = self._at - time.monotonic()
        return min(own, self._within.seconds_left) if self._within else own

    def end(self) -> None:
        """Any thread may call this."""
        self._at = -math.inf

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        token = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(token)


_CURRENT = ContextVar[Deadline | None]("deadline", default=None)


def check_deadline() -> None:
    if (deadline := _CURRENT.get()) and deadline.seconds_left <= 0:
        raise OutOfTimeError


@contextlib.contextmanager
def threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """They share the caller's deadline. Leaving the block ends the work that they still have."""
    deadline = Deadline(within=_CURRENT.get())
    executor = ThreadPoolExecutor(count, initializer=_CURRENT.set, initargs=(deadline,))
    try:
        yield executor
    finally:
        deadline.end()
        executor.shutdown(cancel_futures=True)


def lock(file: IO[Any], how: int = fcntl.LOCK_EX) -> None:
    """Wait for a lock on an open file. Closing the file gives it up."""
    while True:
        with contextlib.suppress(BlockingIOError):
            return fcntl.flock(file, how | fcntl.LOCK_NB)
        check_deadline()
        time.sleep(POLL_S)
