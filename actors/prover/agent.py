"""The five roles as agents. Nothing here needs Ray."""

from collections.abc import Awaitable, Callable
from typing import Any

from actors.prover import coordinator, critic, search, tactic, verifier
from actors.prover.desk import Desk, Handover
from messages.chat import Models
from messages.log import Commit, Envelope
from messages.pool import Lean, LeanError
from messages.prover import events as e
from messages.prover.state import State
from messages.settings import Role

TURNS: dict[Role, Callable[[Desk], Awaitable[Handover]]] = {
    "coordinator": coordinator.coordinate,
    "search": search.find_lemmas,
    "tactic": tactic.propose,
    "verifier": verifier.verify,
    "critic": critic.diagnose,
}


class ProverAgent:
    """A role acts on the state, whoever spoke last, so any routing policy can call on it."""

    def __init__(self, role: Role, lean: Lean, models: Models) -> None:
        self._role, self._lean, self._models = role, lean, models

    async def act(self, state: State, envelope: Envelope[Any]) -> Commit[Any, Any]:
        desk = Desk(self._role, state, self._lean, self._models)
        try:
            handover = await TURNS[self._role](desk)
        except LeanError as error:
            desk.record(e.Halted(cause="lean", message=str(error)))
            handover = Handover(e.Diagnosis(failure="other"))
        if desk.lean_s:
            desk.record(e.LeanWorked(seconds=desk.lean_s))
        return Commit(
            run=state.run,
            cause=envelope.id,
            agent=self._role,
            payload=handover.payload,
            events=tuple(desk.events),
            designated=desk.designated or handover.designated,
            worked_s=desk.worked_s,
            children=handover.children,
        )
