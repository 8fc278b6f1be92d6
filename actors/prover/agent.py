"""The prover's five roles."""

from actors.prover import coordinator, critic, evaluation, search, tactic, verifier
from actors.prover.context import ProverContext
from actors.runtime.turn import Agent, TurnResult
from messages.events import Halted
from messages.pool import LeanError
from messages.prover import events as e

ROLES = {
    "coordinator": coordinator.coordinate,
    "search": search.find_lemmas,
    "tactic": tactic.propose,
    "verifier": verifier.verify,
    "critic": critic.diagnose,
}


async def take_turn(context: ProverContext) -> TurnResult:
    """A role acts on the state, whoever spoke last, so any routing policy can call on it."""
    roles = evaluation.ROLES if context.state.settings.is_evaluation else ROLES
    try:
        result = await roles[context.role](context)
    except LeanError as error:
        context.record(Halted(cause="lean", message=str(error)))
        result = TurnResult(e.Diagnosis(failure="other"))
    if context.lean_s:
        context.record(e.LeanWorked(seconds=context.lean_s))
    return result


AGENT = Agent(ProverContext, take_turn)
