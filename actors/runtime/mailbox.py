"""How envelopes travel between the agents of a team and its supervisor."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from actors.runtime.calls import Address, Background, Runtime, last_line
from actors.system import logs
from actors.system.faults import keep_fault
from messages.log import SUPERVISOR, Commit, Delivery

COMMIT_TRIES, COMMIT_WAIT_S = 240, 0.25
REMEMBERED_TURNS = 4096

Following = list[Delivery] | None
"""The envelopes to send next, or None from a supervisor that does not know the run."""

_logger = functools.cache(logs.logger_for)


class TurnKey(NamedTuple):
    log: str
    run: str
    cause: str


class Commits(Protocol):
    """The supervisor, as agents see it."""

    async def commit(self, log: str, commit: Commit[Any, Any]) -> Following: ...

    async def crash(self, log: str, run: str, cause: str, message: str) -> Following: ...


def actor_name(team: str, role: str) -> str:
    return f"{team}.{role}"


def _key(delivery: Delivery) -> TurnKey:
    return TurnKey(delivery.log, delivery.envelope.run, delivery.envelope.id)


class Router:
    """Reaches the agents of one team without waiting for them."""

    def __init__(self, runtime: Runtime, team: str, roles: Sequence[str]) -> None:
        self.supervisor = runtime.proxy(Address[Commits](actor_name(team, SUPERVISOR)))
        self._agents = {
            role: runtime.proxy(Address[Mailbox](actor_name(team, role))) for role in roles
        }
        self._background = Background()

    def send(self, delivery: Delivery) -> None:
        self._background.start(self._deliver(delivery))

    def recall(self, log: str, run: str) -> None:
        for agent in self._agents.values():
            self._background.start(agent.drop(log, run))

    async def _deliver(self, delivery: Delivery) -> None:
        """An envelope that cannot be delivered ends its run, which would wait for ever."""
        role = delivery.envelope.recipient
        try:
            await self._agents[role].receive(delivery)
        except Exception as error:
            message = f"the {role} agent cannot be reached: {last_line(error)}"
            for following in await self.supervisor.crash(*_key(delivery), message) or ():
                self.send(following)


async def _until_known(call: Callable[[], Awaitable[Following]]) -> Following:
    """A restarted supervisor knows a run only once the host has named it again."""
    for _ in range(COMMIT_TRIES):
        if (following := await call()) is not None:
            return following
        await asyncio.sleep(COMMIT_WAIT_S)
    return None


class Mailbox:
    """Gives an agent its turns, many runs at a time."""

    def __init__(
        self, router: Router, act: Callable[[Delivery], Awaitable[Commit[Any, Any]]]
    ) -> None:
        self._router, self._act = router, act
        self._background = Background()
        self._turns: dict[TurnKey, asyncio.Task[object]] = {}
        self._answered: dict[TurnKey, None] = {}

    async def receive(self, delivery: Delivery) -> None:
        key = _key(delivery)
        if key not in self._turns and key not in self._answered:
            self._turns[key] = self._background.start(self._take_turn(key, delivery))
            self._turns[key].add_done_callback(lambda _: self._turns.pop(key))

    async def drop(self, log: str, run: str) -> None:
        """With no run, all of the job's."""
        for key, turn in self._turns.items():
            if key.log == log and run in ("", key.run):
                turn.cancel()
        if not run:
            self._answered = {key: None for key in self._answered if key.log != log}

    async def _take_turn(self, key: TurnKey, delivery: Delivery) -> None:
        supervisor, envelope = self._router.supervisor, delivery.envelope
        role, log = envelope.recipient, _logger(envelope.recipient)
        logs.bind(run=key.run, agent=role)
        try:
            commit = await self._act(delivery)
            heard = {"sender": envelope.sender, "heard": envelope.payload.kind}
            log.info("turn", **heard, seconds=round(commit.worked_s, 3))
            following = await _until_known(lambda: supervisor.commit(key.log, commit))
        except Exception as error:  # Whatever went wrong, the run must not wait for ever.
            message = f"the {role} agent raised {type(error).__name__}: {last_line(error)}"
            message += keep_fault(Path(key.log).parent, error)
            log.error("crash", message=message)
            following = await _until_known(lambda: supervisor.crash(*key, message))
        if following is not None:
            # An envelope that is delivered again may cross its answer on the way.
            self._answered[key] = None
            if len(self._answered) > REMEMBERED_TURNS:
                del self._answered[next(iter(self._answered))]
        for each in following or ():
            self._router.send(each)
