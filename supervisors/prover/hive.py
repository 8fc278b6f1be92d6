"""The prover's actors: starts them, calls them, and mends what a restart has lost."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from actors.runtime.shell import ask, spawn, tell
from messages.jobs import Prove
from messages.lean import Source
from messages.log import SUPERVISOR
from messages.pool import AnswerT, Ask
from supervisors.eventlog import LOG_NAME
from supervisors.prover import members
from supervisors.prover.members import GATEWAY, POOL, POST
from supervisors.prover.team import spent

HEARTBEAT_S = 1.0


class Hive:
    def __init__(self, checkers: int) -> None:
        self._default_checkers = checkers
        self._actors: dict[str, Any] = {}
        self._seats: list[str] = []
        self._sources: dict[tuple[str, str], Source] = {}
        self._orders: dict[str, Prove] = {}
        self._seat(checkers)
        self._start(POOL, members.dispatcher)
        self._start(POST.address(SUPERVISOR), members.supervisor)
        for role in POST.roles:
            self._start(POST.address(role), members.agent, role)
        tell(POOL, "seat", self._seats)

    def _start(self, name: str, build: Any, *arguments: Any) -> None:
        if name not in self._actors:
            self._actors[name] = spawn(name, build, *arguments)

    def _seat(self, checkers: int) -> None:
        self._seats = [f"checker.{number}" for number in range(checkers)]
        for name in self._seats:
            self._start(name, members.station)

    async def ready(self) -> None:
        await asyncio.gather(*(actor.heartbeat.remote() for actor in self._actors.values()))

    async def watch(self) -> None:
        """Ray restarts an actor that dies. This gives it back what it knew."""
        lives: dict[str, str] = {}
        while True:
            names = list(self._actors)
            beats = await asyncio.gather(*(self._actors[n].heartbeat.remote() for n in names))
            now = dict(zip(names, beats, strict=True))
            if any(now[name] != life for name, life in lives.items()):
                self._restore()
            lives = now
            await asyncio.sleep(HEARTBEAT_S)

    def _restore(self) -> None:
        tell(POOL, "seat", self._seats)
        for (job, digest), source in self._sources.items():
            tell(POOL, "register", job, digest, source)
        for order in self._orders.values():
            self._open_account(order)
        tell(POST.address(SUPERVISOR), "redeliver")

    def _open_account(self, order: Prove) -> None:
        self._start(GATEWAY, members.gateway)
        tell(GATEWAY, "register", order.job, order.keys, spent(Path(order.folder, LOG_NAME)))

    def resize(self, checkers: int | None) -> None:
        self._seat(checkers or self._default_checkers)
        tell(POOL, "seat", self._seats)

    async def begin_job(self, order: Prove) -> None:
        self.resize(order.checkers)
        if order.settings.models:
            self._orders[order.job] = order
            self._open_account(order)

    async def end_job(self, job: str, log: str) -> None:
        await self.supervise("close", log)
        if self._orders.pop(job, None):
            tell(GATEWAY, "forget", job)

    async def supervise(self, method: str, *arguments: Any) -> Any:
        return await ask(POST.address(SUPERVISOR), method, *arguments)

    async def ask(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        return await members.RemoteLean().ask(request)

    @contextlib.asynccontextmanager
    async def holding(self, job: str, source: Source) -> AsyncIterator[str]:
        """Have the pool know a source, by the digest that this yields."""
        digest = source.digest()
        self._sources[job, digest] = source
        tell(POOL, "register", job, digest, source)
        try:
            yield digest
        finally:
            del self._sources[job, digest]
            tell(POOL, "forget", job, digest)

    def count_runs(self, job: str, digest: str, live: int) -> None:
        tell(POOL, "count_runs", job, digest, live)
