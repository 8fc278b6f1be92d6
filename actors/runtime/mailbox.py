"""How envelopes travel between the agents of a team and its supervisor."""

import asyncio
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from actors.runtime.actor import ask, tell
from messages.log import SUPERVISOR, Commit, Delivery, Envelope

HAND_IN_TRIES, HAND_IN_WAIT_S = 240, 0.25
REMEMBERED = 4096


class Agent(Protocol):
    async def act(self, state: Any, envelope: Envelope[Any]) -> Commit[Any, Any]: ...


@dataclass(frozen=True)
class Post:
    """An actor's name is its team's and its role's."""

    team: str
    roles: Sequence[str]

    def address(self, role: str) -> str:
        return f"{self.team}.{role}"

    def send(self, delivery: Delivery) -> None:
        tell(self.address(delivery.envelope.recipient), "receive", delivery)

    def recall(self, log: str, run: str) -> None:
        for role in self.roles:
            tell(self.address(role), "drop", log, run)


class Mailbox:
    """Gives an agent its turns, many runs at a time."""

    def __init__(self, post: Post, agent: Agent) -> None:
        self._post, self._agent = post, agent
        self._turns: dict[tuple[str, str, str], asyncio.Task[None]] = {}
        self._answered: dict[tuple[str, str, str], None] = {}

    async def receive(self, delivery: Delivery) -> None:
        key = delivery.log, delivery.envelope.run, delivery.envelope.id
        if key not in self._turns and key not in self._answered:
            self._turns[key] = asyncio.create_task(self._take_turn(key, delivery))
            self._turns[key].add_done_callback(lambda _: self._turns.pop(key))

    async def drop(self, log: str, run: str) -> None:
        """With no run, all of the job's."""
        for key, turn in self._turns.items():
            if key[0] == log and run in ("", key[1]):
                turn.cancel()
        if not run:
            self._answered = {key: None for key in self._answered if key[0] != log}

    async def _hand_in(self, *call: Any) -> list[Delivery] | None:
        """A restarted supervisor knows a run only once the host has named it again."""
        for _ in range(HAND_IN_TRIES):
            following: list[Delivery] | None = await ask(self._post.address(SUPERVISOR), *call)
            if following is not None:
                return following
            await asyncio.sleep(HAND_IN_WAIT_S)
        return None

    async def _take_turn(self, key: tuple[str, str, str], delivery: Delivery) -> None:
        envelope = delivery.envelope
        try:
            commit = await self._agent.act(delivery.state, envelope)
            following = await self._hand_in("commit", delivery.log, commit)
        except Exception as error:  # Whatever went wrong, the run must not wait for ever.
            traceback.print_exc()
            message = f"the {envelope.recipient} agent raised {type(error).__name__}: {error}"
            following = await self._hand_in("crash", *key, message)
        if following is not None:
            # An envelope that is delivered again may cross its answer on the way.
            self._answered[key] = None
            if len(self._answered) > REMEMBERED:
                del self._answered[next(iter(self._answered))]
        for each in following or ():
            self._post.send(each)
