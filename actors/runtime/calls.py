"""Typed calls between actors. Nothing here needs Ray: `actor.py` does all this with it."""

import asyncio
import traceback
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Address(Generic[T]):
    """An actor's name, with the type of the object that it hosts."""

    name: str


@dataclass(frozen=True)
class Node:
    id: str
    cores: int
    memory_mb: float
    hostname: str = ""


@dataclass(frozen=True)
class Placement:
    title: str
    """What `ps` and Ray's dashboard call the actor."""
    reserves_mb: float | None = None
    """With this, it waits for a free core and that much memory on any node, and is not restarted.

    Otherwise it runs on the caller's node, and reserves nothing."""


class Runtime(Protocol):
    def proxy(self, address: Address[T]) -> T:
        """A stand-in whose async methods run in the actor.

        One process's calls to one actor start in order, and those that a restart cut short are made
        again. Cancelling the caller cancels the method. ActorLostError: the actor is gone for good.
        """

    def spawn(self, name: str, build: Callable[["Runtime"], object], where: Placement) -> None:
        """Start an actor that hosts what `build` makes. A restart builds that again."""

    async def heartbeat(self, name: str) -> str:
        """Empty at first, and a new value after each restart."""

    def restart(self, name: str) -> None: ...

    def stop(self, name: str) -> None:
        """For good. Its name must not be used again."""

    def node(self) -> Node:
        """The caller's."""


class Background:
    """Calls that nobody waits for. The failure of one goes to `on_failure`."""

    def __init__(
        self, on_failure: Callable[[BaseException], None] = traceback.print_exception
    ) -> None:
        self._on_failure = on_failure
        self._tasks: set[asyncio.Task[object]] = set()

    def start(self, call: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        task = asyncio.create_task(call)
        self._tasks.add(task)
        task.add_done_callback(self._finish)
        return task

    def _finish(self, task: asyncio.Task[object]) -> None:
        self._tasks.remove(task)
        if not task.cancelled() and (error := task.exception()):
            self._on_failure(error)


def last_line(error: BaseException) -> str:
    """An error that crosses from another process has a traceback before its text."""
    return str(error).strip().rpartition("\n")[2]
