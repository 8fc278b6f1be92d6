"""Starts actors, and notices by their heartbeats which have been restarted, or are mute or lost."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any

from actors.runtime.calls import Address, Background, Placement, Runtime, T, last_line

# Counted in polls rather than by the clock, so that a machine that slept kills nothing.
MUTE_POLLS = int(os.environ.get("PROOFHIVE_MUTE_S") or 30)
RESTART_POLLS = 60


@dataclass
class Watched:
    heartbeat: asyncio.Task[str]
    life: str | None = None
    """The last heartbeat's value. None until the actor first answers."""
    missed: int = 0


@dataclass
class Changes:
    restarted: list[str] = field(default_factory=list)
    mute: list[str] = field(default_factory=list)
    lost: dict[str, str] = field(default_factory=dict)
    failures: list[tuple[str, BaseException]] = field(default_factory=list)
    """Of calls that nobody waited for, each with the job that it was for, if any."""


class Monitor:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._watched: dict[str, Watched] = {}
        self._failures: list[tuple[str, BaseException]] = []
        self._background = Background()

    def start(self, address: Address[T], build: Callable[[Runtime], T], where: Placement) -> T:
        """Start an actor, unless it has been started, and return its proxy."""
        if address.name not in self._watched:
            self.runtime.spawn(address.name, build, where)
            self._watched[address.name] = Watched(self._heartbeat(address.name))
        return self.runtime.proxy(address)

    def stop(self, name: str) -> None:
        if actor := self._watched.pop(name, None):
            actor.heartbeat.cancel()
        self.runtime.stop(name)

    def _heartbeat(self, name: str) -> asyncio.Task[str]:
        return asyncio.create_task(self.runtime.heartbeat(name))

    def send(self, call: Coroutine[Any, Any, object], job: str = "") -> asyncio.Task[object]:
        """Make a call without waiting for it. If it fails, the next `poll` reports that."""

        async def watched() -> None:
            try:
                await call
            except Exception as error:
                self._failures.append((job, error))

        return self._background.start(watched())

    async def ready(self, names: Iterable[str]) -> None:
        await asyncio.gather(*map(self.runtime.heartbeat, names))

    def poll(self) -> Changes:
        """To be called once per second. It restarts an actor that is mute."""
        changes = Changes()
        for name, actor in list(self._watched.items()):
            if not actor.heartbeat.done():
                if actor.life is not None:
                    actor.missed += 1
                if actor.missed > MUTE_POLLS:
                    self.runtime.restart(name)
                    actor.missed = -RESTART_POLLS
                    changes.mute.append(name)
            elif error := actor.heartbeat.exception():
                changes.lost[name] = last_line(error)
                del self._watched[name]
            else:
                if actor.heartbeat.result() != (actor.life or ""):
                    changes.restarted.append(name)
                actor.life = actor.heartbeat.result()
                actor.missed = 0
                actor.heartbeat = self._heartbeat(name)
        changes.failures, self._failures = self._failures, []
        return changes
