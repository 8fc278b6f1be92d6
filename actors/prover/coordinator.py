"""Coordinator: chooses the next strategy, and has hard goals split."""

from actors.prover import consult, sketches, strategies
from actors.prover.context import ProverContext
from actors.runtime.turn import TurnResult
from messages.prover import events as e
from messages.prover.state import State


def _needs_search(state: State) -> bool:
    return bool(state.unknown or state.mismatched) or "search" not in state.speakers


def _wants_sketch(state: State, choice: strategies.Choice) -> bool:
    settings = state.settings
    allowed = "coordinator" in settings.models and state.task.depth < settings.sketch_depth
    is_ready = state.goal is not None and not (state.unknown or state.proof)
    without_tactic = not choice.methods and state.idle_iterations < 2
    is_due = strategies.is_stuck(state) or without_tactic
    return allowed and is_ready and is_due and not state.unfinished_definitions


async def coordinate(context: ProverContext) -> TurnResult:
    methods = context.state.planned
    if context.state.steps:
        await sketches.gather(context)
    elif (verdict := sketches.untried(context.state)) and (
        children := await sketches.split(context, verdict)
    ):
        return TurnResult(e.Directive(strategy=context.state.strategy), children=children)
    if not context.state.pending and not context.state.halt:
        choice = strategies.choose(context.state)
        methods = choice.methods
        context.record(e.StrategySet(strategy=choice.strategy, reason=choice.reason))
        if _wants_sketch(context.state, choice):
            attempts = await consult.attempts(context, "sketch", 1)
            context.record(e.Proposed(method="sketch", attempts=tuple(attempts)))
            return TurnResult(e.Proposal(attempts=len(attempts)), "verifier")
    directive = e.Directive(strategy=context.state.strategy, methods=methods)
    if context.state.pending:
        return TurnResult(directive, "verifier")
    return TurnResult(directive, "search" if _needs_search(context.state) else "tactic")
