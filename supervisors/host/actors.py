"""A host's actors: starts each team on first use, and mends what a restart has lost."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actors.runtime.actor import ask, tell
from actors.runtime.cluster import cores
from actors.runtime.monitor import Changes, Monitor
from actors.runtime.services import GATEWAY, KERNELS
from messages.base import ProofhiveError
from messages.chat import Usage
from messages.events import ModelAsked
from messages.log import SUPERVISOR
from messages.orders import Start
from messages.teams import TEAMS
from supervisors.eventlog import LOG_NAME, read_turns
from supervisors.host import factories
from supervisors.host.lean_pool import LeanPool
from supervisors.team import team_named

HEARTBEAT_S = 1.0
MOST_KERNELS = 8


@dataclass
class Job:
    order: Start
    remark: Callable[[str], None]
    suspended: bool = False

    @property
    def log(self) -> str:
        return str(Path(self.order.folder, LOG_NAME))

    @property
    def supervisor(self) -> str:
        return factories.post(self.order.team).address(SUPERVISOR)

    async def supervise(self, method: str, *arguments: Any) -> Any:
        return await ask(self.supervisor, method, self.log, *arguments)

    async def suspend(self) -> None:
        self.suspended = True
        await self.supervise("suspend")

    def spent(self) -> dict[str, Usage]:
        """What the model calls of each run and its children have used, by the log."""
        used: dict[str, Usage] = defaultdict(Usage)
        for turn in read_turns(Path(self.log), team_named(self.order.team).read):
            for event in turn.events:
                if isinstance(event, ModelAsked):
                    used[turn.run.partition("/")[0]] += event.outcome.usage
        return dict(used)


class HostActors:
    def __init__(self, checkers: int | None, *, shared: bool) -> None:
        self._checkers, self._shared = checkers, shared
        self._monitor = Monitor()
        self._teams: set[str] = set()
        self._jobs: dict[str, Job] = {}
        self._lean: LeanPool | None = None
        self.kernels = checkers or min(cores(), MOST_KERNELS)

    @property
    def lean(self) -> LeanPool:
        self._lean = self._lean or LeanPool(self._monitor, self._checkers, shared=self._shared)
        return self._lean

    def muster(self, team: str) -> list[str]:
        """Start a team and the pool that serves it, unless they run. Returns their names."""
        pool = self.lean.names() if team == "prover" else self._muster_kernels()
        post, prefix = factories.post(team), "" if team == "prover" else team.title()
        names = [post.address(role) for role in (SUPERVISOR, *TEAMS[team].roles)]
        self._monitor.start(names[0], factories.supervisor, team, title=f"{prefix}Supervisor")
        for name, role in zip(names[1:], post.roles, strict=True):
            self._monitor.start(name, factories.agent, team, role, title=prefix + role.title())
        self._teams.add(team)
        return pool + names

    def _muster_kernels(self) -> list[str]:
        names = [f"kernel.{number}" for number in range(self.kernels)]
        for name in names:
            self._monitor.start(name, factories.kernel, title="Kernel")
        self._monitor.start(KERNELS, factories.kernels, names, title="Kernels")
        return [*names, KERNELS]

    async def ready(self) -> None:
        await self._monitor.ready(
            [name for team in list(self._teams) for name in self.muster(team)]
        )

    async def watch(self) -> None:
        """Ray restarts an actor that dies. This gives it back what it knew."""
        while True:
            await asyncio.sleep(HEARTBEAT_S)
            self._mend(self._monitor.poll())
            if self._lean:
                await self._lean.look_around()

    def _mend(self, changes: Changes) -> None:
        remarks = [f"{name} does not answer, so it is restarted." for name in changes.mute]
        remarks += [f"{name} has been restarted." for name in changes.restarted]
        for name, why in changes.lost.items():
            if not (self._lean and self._lean.lose(name)):
                raise ProofhiveError(f"{name} cannot run: {why}")
            remarks.append(f"{name} is gone, and the others take its work: {why}")
        if self._lean:
            self._lean.mend(changes.restarted)
        for job in self._jobs.values():
            for remark in remarks:
                job.remark(remark)
            if GATEWAY in changes.restarted:
                self._open_account(job)
            if job.suspended and changes.restarted:
                tell(job.supervisor, "suspend", job.log)
        for post in map(factories.post, self._teams):
            if any(name.startswith(post.address("")) for name in changes.restarted):
                tell(post.address(SUPERVISOR), "redeliver")

    def _open_account(self, job: Job) -> None:
        order = job.order
        if order.keys:
            self._monitor.start(GATEWAY, factories.gateway, title="Gateway")
            runs, cap = job.spent(), order.settings.calls if order.is_sweep else None
            tell(GATEWAY, "register", order.job, order.keys, sum(runs.values(), Usage()), cap, runs)

    def is_running(self, job: str) -> bool:
        return job in self._jobs

    @contextlib.asynccontextmanager
    async def running(self, job: Job) -> AsyncIterator[None]:
        """For a job whose log is open."""
        self._jobs[job.order.job] = job
        try:
            if job.order.team == "prover":
                self.lean.resize(job.order.checkers)
            self._open_account(job)
            yield
        finally:
            await job.supervise("close")
            del self._jobs[job.order.job]
            if job.order.keys:
                tell(GATEWAY, "forget", job.order.job)
            if job.order.team == "prover":
                self.lean.release(job.order.job)

    async def used(self, job: Job) -> Usage:
        return await ask(GATEWAY, "spent", job.order.job) if job.order.keys else Usage()
