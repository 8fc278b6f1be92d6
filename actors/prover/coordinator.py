"""Coordinator: opens the run, moves between strategies, and has hard goals split."""

from actors.prover import consult, plan, sketches
from actors.prover.context import Desk
from actors.runtime.turn import Handover
from messages.prover import events as e
from messages.prover.state import State

REASONS: dict[e.Strategy, str] = {
    "exploration": "try the cheap candidates first",
    "validation": "see that the goal can hold, and that its proof stands alone",
    "recovery": "the direct attempts failed, so take the problem apart",
    "refinement": "work on the goal step by step",
}


def _is_stuck(state: State) -> bool:
    """Two rounds with the model have failed since the last sketch."""
    return [method for method in state.methods if method != "assembly"][-2:] == ["model", "model"]


def _strategy(state: State) -> e.Strategy:
    step = plan.next_step(state)
    if step is None:
        return "recovery" if state.strategies else "exploration"
    return "recovery" if step[0] == "model" and _is_stuck(state) else step[1]


def _wants_sketch(state: State) -> bool:
    settings = state.settings
    allowed = "coordinator" in settings.models and state.task.depth < settings.sketch_depth
    without_tactic = plan.next_step(state) is None and state.idle_iterations < 2
    return allowed and not state.proof and (_is_stuck(state) or without_tactic)


async def coordinate(desk: Desk) -> Handover:
    if desk.state.steps:
        await sketches.gather(desk)
    elif (sketch := plan.untried_sketch(desk.state)) and (
        children := await sketches.split(desk, sketch)
    ):
        return Handover(e.Directive(strategy=desk.state.strategy), children=children)
    if not desk.state.pending and not desk.state.halt:
        strategy = _strategy(desk.state)
        desk.record(e.StrategySet(strategy=strategy, reason=REASONS[strategy]))
        if _wants_sketch(desk.state) and desk.state.shape and not desk.state.unknown:
            attempts = await consult.attempts(desk, "sketch", "sketch", 1)
            desk.record(e.Proposed(method="sketch", attempts=tuple(attempts)))
            return Handover(e.Proposal(attempts=len(attempts)), "verifier")
    directive = e.Directive(strategy=desk.state.strategy)
    if desk.state.pending:
        return Handover(directive, "verifier")
    needs_lemmas = desk.state.unknown or "search" not in desk.state.speakers
    return Handover(directive, "search" if needs_lemmas else "tactic")
