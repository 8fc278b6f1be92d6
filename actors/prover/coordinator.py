"""Coordinator: opens the run, moves between strategies, and has hard goals split."""

from actors.prover import consult, plan, sketches
from actors.prover.context import ProverContext
from actors.runtime.turn import TurnResult
from messages.prover import events as e
from messages.prover.state import State
from messages.tactics import unfinished_definitions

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
    allowed = allowed and not unfinished_definitions(state.shape)
    return allowed and not state.proof and (_is_stuck(state) or without_tactic)


async def coordinate(context: ProverContext) -> TurnResult:
    if context.state.steps:
        await sketches.gather(context)
    elif (sketch := plan.untried_sketch(context.state)) and (
        children := await sketches.split(context, sketch)
    ):
        return TurnResult(e.Directive(strategy=context.state.strategy), children=children)
    if not context.state.pending and not context.state.halt:
        strategy = _strategy(context.state)
        context.record(e.StrategySet(strategy=strategy, reason=REASONS[strategy]))
        if _wants_sketch(context.state) and context.state.shape and not context.state.unknown:
            attempts = await consult.attempts(context, "sketch", "sketch", 1)
            context.record(e.Proposed(method="sketch", attempts=tuple(attempts)))
            return TurnResult(e.Proposal(attempts=len(attempts)), "verifier")
    directive = e.Directive(strategy=context.state.strategy)
    if context.state.pending:
        return TurnResult(directive, "verifier")
    needs_lemmas = context.state.unknown or "search" not in context.state.speakers
    return TurnResult(directive, "search" if needs_lemmas else "tactic")
