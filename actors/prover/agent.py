"""The five roles as agents. Nothing here needs Ray."""

from collections.abc import Awaitable, Callable
from typing import Any

from actors.prover import coordinator, critic, search, tactic, verifier
from actors.prover.context import ProverContext, Services
from actors.runtime.turn import TurnResult
from messages.events import Halted
from messages.log import Commit, Envelope
from messages.pool import LeanError
from messages.prover import events as e
from messages.prover.state import State

TURNS: dict[str, Callable[[ProverContext], Awaitable[TurnResult]]] = {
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
        context = ProverContext(self._role, state, self._services)
        try:
            result = await TURNS[self._role](context)
        except LeanError as error:
            context.record(Halted(cause="lean", message=str(error)))
            result = TurnResult(e.Diagnosis(failure="other"))
        if context.lean_s:
            context.record(e.LeanWorked(seconds=context.lean_s))
        return context.commit(envelope, result)
