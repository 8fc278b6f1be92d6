"""A host's actors: starts each team on first use, and restores what a restart has lost."""

import asyncio
import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

from actors.runtime.calls import Address, Placement, Runtime
from actors.runtime.mailbox import actor_name
from actors.runtime.monitor import Changes, Monitor
from actors.runtime.turn import Agent
from actors.system.faults import failure_message
from actors.system.folders import state_folder
from messages.base import ProofhiveError
from messages.log import SUPERVISOR
from supervisors.host import factories
from supervisors.host.pool import Pool
from supervisors.supervisor import Supervisor
from supervisors.teams import spec_of

POLL_S = 1.0

PoolT = TypeVar("PoolT", bound=Pool)


class Listener(Protocol):
    """A running job."""

    def remark(self, message: str) -> None: ...

    def restore(self, restarted: Collection[str]) -> None: ...

    def fail(self, error: BaseException) -> None: ...


@dataclass(frozen=True, kw_only=True)
class ActorSpec:
    """What a team's actors are made of."""

    agent: Agent[Any]
    pool: type[Pool]
    """What checks its work. Teams with the same kind of pool share it."""
    title: str
    """Goes before a role's name in the title of that role's process."""


@dataclass(frozen=True)
class TeamActors:
    supervisor: Supervisor[Any]
    pool: Pool
    names: tuple[str, ...]
    """Of its supervisor and its agents."""


class HostActors:
    def __init__(
        self,
        runtime: Runtime,
        hosting_of: Callable[[str], ActorSpec],
        pool_size: int | None,
        *,
        on_cluster: bool,
    ) -> None:
        self.monitor, self._hosting_of = Monitor(runtime), hosting_of
        self.jobs: dict[str, Listener] = {}
        """Those that are running, by id."""
        self._pool_size, self._on_cluster = pool_size, on_cluster
        self._pools: dict[type[Pool], Pool] = {}
        self._teams: dict[str, TeamActors] = {}

    def pool(self, kind: type[PoolT]) -> PoolT:
        if kind not in self._pools:
            self._pools[kind] = kind(self.monitor, self._pool_size, on_cluster=self._on_cluster)
        return cast(PoolT, self._pools[kind])

    def team(self, name: str) -> TeamActors:
        if name not in self._teams:
            self._teams[name] = self._start_team(name)
        return self._teams[name]

    def _start_team(self, name: str) -> TeamActors:
        hosting, roles = self._hosting_of(name), spec_of(name).roles
        pool = self.pool(hosting.pool)
        supervisor = self.monitor.start(
            Address(actor_name(name, SUPERVISOR)),
            functools.partial(factories.supervisor, name),
            Placement(hosting.title + SUPERVISOR.title()),
        )
        for role in roles:
            self.monitor.start(
                Address(actor_name(name, role)),
                functools.partial(factories.mailbox, name, hosting.agent),
                Placement(hosting.title + role.title()),
            )
        names = tuple(actor_name(name, role) for role in (SUPERVISOR, *roles))
        return TeamActors(supervisor, pool, names)

    async def ready(self) -> None:
        teams = self._teams.values()
        await self.monitor.ready(
            name for team in teams for name in (*team.names, *team.pool.names())
        )

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_S)
            self.restore(self.monitor.poll())
            for pool in list(self._pools.values()):
                await pool.refresh()

    def restore(self, changes: Changes) -> None:
        """Ray restarts an actor that dies. This gives it back what it knew."""
        remarks = [f"{name} does not answer, so it is restarted." for name in changes.mute]
        remarks += [f"{name} has been restarted." for name in changes.restarted]
        for name, why in changes.lost.items():
            if not any(pool.can_lose(name) for pool in self._pools.values()):
                raise ProofhiveError(f"{name} cannot run: {why}")
            remarks.append(f"{name} is gone, and the others take its work: {why}")
        for owner, error in changes.failures:
            if owner in self.jobs:
                self.jobs[owner].fail(error)
            else:
                said = failure_message(state_folder(), error)
                remarks += [] if owner else [said]
        for pool in self._pools.values():
            pool.restore(changes.restarted)
        for job in self.jobs.values():
            for remark in remarks:
                job.remark(remark)
            job.restore(changes.restarted)
        for team in self._teams.values():
            if roles := [
                name.partition(".")[2] for name in team.names if name in changes.restarted
            ]:
                self.monitor.send(team.supervisor.redeliver(roles))
