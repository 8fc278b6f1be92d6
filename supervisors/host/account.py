"""A job's account at the gateway: its keys, and what it has spent."""

import asyncio
from collections import defaultdict
from pathlib import Path

from actors.runtime.calls import Placement
from actors.runtime.monitor import Monitor
from messages.chat import Usage
from messages.events import ModelAsked
from messages.orders import Start
from supervisors.eventlog import read_turns
from supervisors.host import factories
from supervisors.teams import spec_of


def _logged_usage(log: Path, team: str) -> dict[str, Usage]:
    """What the model calls of each run and its children have used."""
    used: dict[str, Usage] = defaultdict(Usage)
    for turn in read_turns(log, spec_of(team).team.read):
        for event in turn.events:
            if isinstance(event, ModelAsked):
                used[turn.run.partition("/")[0]] += event.outcome.usage
    return dict(used)


class GatewayAccount:
    def __init__(self, monitor: Monitor, order: Start, log: Path) -> None:
        self._monitor, self._order, self._log = monitor, order, log
        self._gateway = monitor.start(factories.GATEWAY, factories.gateway, Placement("Gateway"))
        self.register()

    def register(self) -> None:
        """This does not wait: the job has other work to do while the gateway starts."""
        order = self._order
        runs = _logged_usage(self._log, order.team)
        spent, calls = sum(runs.values(), Usage()), order.settings.calls
        cap = calls if order.is_sweep else None
        call = self._gateway.register(order.job, order.keys, spent, cap, runs, order.network, calls)
        self._registering = self._monitor.send(call, order.job)

    async def spent(self) -> Usage:
        return await self._gateway.spent(self._order.job)

    async def remarks(self) -> list[str]:
        return await self._gateway.remarks(self._order.job)

    async def close(self) -> None:
        """If `forget` overtook `register`, the keys would stay in the gateway."""
        await asyncio.wait([self._registering])
        await self._gateway.forget(self._order.job)
