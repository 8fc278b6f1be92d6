"""The prover's actors: starts them, calls them, and mends what a restart has lost."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actors.runtime.crew import Changes, Crew
from actors.runtime.shell import ask, tell
from lean_pool.project import imports_mb
from messages.base import ProofhiveError
from messages.chat import Usage
from messages.jobs import Prove
from messages.lean import Source, Workspace
from messages.log import SUPERVISOR
from messages.pool import AnswerT, Ask
from supervisors.eventlog import LOG_NAME
from supervisors.prover import members
from supervisors.prover.checkers import Checkers
from supervisors.prover.members import GATEWAY, POOL, POST
from supervisors.prover.team import spent

HEARTBEAT_S = 1.0


@dataclass
class Job:
    order: Prove
    remark: Callable[[str], None]
    suspended: bool = False

    @property
    def log(self) -> str:
        return str(Path(self.order.folder, LOG_NAME))


class Hive:
    def __init__(self, checkers: int | None, *, shared: bool) -> None:
        self._default = self._wanted = checkers
        self._shared = shared
        self._crew = Crew()
        self._sources: dict[tuple[str, str], Source] = {}
        self._jobs: dict[str, Job] = {}
        self._imports_mb: dict[tuple[str, str], float] = {}
        self._crew.start(POOL, members.dispatcher, title="Pool")
        self._checkers = Checkers(self._crew, shared=shared)
        self._arrange()
        self._crew.start(POST.address(SUPERVISOR), members.supervisor, title="Supervisor")
        for role in POST.roles:
            self._crew.start(POST.address(role), members.agent, role, title=role.title())

    @property
    def checkers(self) -> int:
        return len(self._checkers.seated)

    def _arrange(self) -> None:
        self._checkers.arrange(self._wanted, max(self._imports_mb.values(), default=0))

    def resize(self, checkers: int | None) -> None:
        self._wanted = checkers or self._default
        self._arrange()

    async def ready(self) -> None:
        agents = map(POST.address, (SUPERVISOR, *POST.roles))
        await self._crew.ready([POOL, *agents, *(each.name for each in self._checkers.seated)])

    async def watch(self) -> None:
        """Ray restarts an actor that dies. This gives it back what it knew."""
        while True:
            await asyncio.sleep(HEARTBEAT_S)
            self._mend(self._crew.poll())
            if self._shared:
                await asyncio.to_thread(self._checkers.look_around)
                self._arrange()

    def _mend(self, changes: Changes) -> None:
        remarks = [f"{name} does not answer, so it is restarted." for name in changes.mute]
        remarks += [f"{name} has been restarted." for name in changes.restarted]
        for name, why in changes.lost.items():
            if not self._checkers.lose(name):
                raise ProofhiveError(f"{name} cannot run: {why}")
            remarks.append(f"{name} is gone, and the others take its work: {why}")
            self._arrange()
        if POOL in changes.restarted:
            self._checkers.announce()
            for (owner, digest), source in self._sources.items():
                tell(POOL, "register", owner, digest, source)
        for job in self._jobs.values():
            for remark in remarks:
                job.remark(remark)
            if GATEWAY in changes.restarted:
                self._open_account(job)
            if job.suspended and changes.restarted:
                tell(POST.address(SUPERVISOR), "suspend", job.log)
        if any(name.startswith(POST.address("")) for name in changes.restarted):
            tell(POST.address(SUPERVISOR), "redeliver")

    def _open_account(self, job: Job) -> None:
        if job.order.settings.models:
            self._crew.start(GATEWAY, members.gateway, title="Gateway")
            tell(GATEWAY, "register", job.order.job, job.order.keys, spent(Path(job.log)))

    def is_running(self, job: str) -> bool:
        return job in self._jobs

    @contextlib.asynccontextmanager
    async def running(self, job: Job) -> AsyncIterator[None]:
        """For a job whose log is open."""
        self._jobs[job.order.job] = job
        try:
            self.resize(job.order.checkers)
            self._open_account(job)
            yield
        finally:
            await self.supervise("close", job.log)
            del self._jobs[job.order.job]
            if job.order.settings.models:
                tell(GATEWAY, "forget", job.order.job)
            self._release(job.order.job)

    @contextlib.contextmanager
    def questioning(self) -> Iterator[str]:
        """A job's id, for requests that need no run."""
        job = secrets.token_hex(8)
        try:
            yield job
        finally:
            self._release(job)

    async def suspend(self, job: Job) -> None:
        job.suspended = True
        await self.supervise("suspend", job.log)

    def _release(self, job: str) -> None:
        self._imports_mb = {key: size for key, size in self._imports_mb.items() if key[0] != job}
        tell(POOL, "end", job)

    async def used(self, job: Job) -> Usage:
        return await ask(GATEWAY, "spent", job.order.job) if job.order.settings.models else Usage()

    async def lacking(self, job: str) -> list[str]:
        nodes = await ask(POOL, "lacking", job) if self._shared else {}
        return [f"Node {self._checkers.hosts[n]} is left out: {why}" for n, why in nodes.items()]

    async def checks(self, job: str) -> dict[str, int]:
        counts = await ask(POOL, "checks", job)
        return {self._checkers.hosts[node]: count for node, count in counts.items()}

    async def supervise(self, method: str, *arguments: Any) -> Any:
        return await ask(POST.address(SUPERVISOR), method, *arguments)

    async def ask(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        return await members.RemoteLean().ask(request)

    def _make_room(self, job: str, workspace: Workspace) -> None:
        if (job, workspace.folder) not in self._imports_mb:
            self._imports_mb[job, workspace.folder] = imports_mb(workspace)
            self._arrange()

    @contextlib.asynccontextmanager
    async def holding(self, job: str, source: Source) -> AsyncIterator[str]:
        """Have the pool know a source, by the digest that this yields."""
        self._make_room(job, source.workspace)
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
