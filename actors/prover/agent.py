"""The five roles as agents. Nothing here needs Ray."""

from collections.abc import Awaitable, Callable
from typing import Any

from actors.prover import coordinator, critic, search, tactic, verifier
from actors.prover.context import Desk, Services
from actors.runtime.turn import Handover
from messages.events import Halted
from messages.log import Commit, Envelope
from messages.pool import LeanError
from messages.prover import events as e
from messages.prover.state import State

TURNS: dict[str, Callable[[Desk], Awaitable[Handover]]] = {
    "coordinator": coordinator.coordinate,
    "search": search.find_lemmas,
    "tactic": tactic.propose,
    "verifier": verifier.verify,
    "critic": critic.diagnose,
}


class Agent:
    """A role acts on the state, whoever spoke last, so any routing policy can call on it."""

    def __init__(self, role: str, services: Services) -> None:
        self._role, self._services = role, services

    async def act(self, state: State, envelope: Envelope[Any]) -> Commit[Any, Any]:
        desk = Desk(self._role, state, self._services)
        try:
            handover = await TURNS[self._role](desk)
        except LeanError as error:
            desk.record(Halted(cause="lean", message=str(error)))
            handover = Handover(e.Diagnosis(failure="other"))
        if desk.lean_s:
            desk.record(e.LeanWorked(seconds=desk.lean_s))
        return desk.commit(envelope, handover)
