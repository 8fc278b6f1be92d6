"""Coordinator: opens the run, and moves between strategies."""

from actors.prover import plan
from actors.prover.desk import Desk, Handover
from messages.prover import events as e
from messages.prover.state import State

REASONS: dict[e.Strategy, str] = {
    "exploration": "try the cheap candidates first",
    "validation": "see that the goal can hold, and that its proof stands alone",
    "recovery": "the direct attempts failed, so take the problem apart",
    "refinement": "work on the goal step by step",
}


def _strategy(state: State) -> e.Strategy:
    step = plan.next_step(state)
    if not state.strategies:
        return "exploration" if step is None or step[0] == "model" else step[1]
    return step[1] if step else "recovery"


async def coordinate(desk: Desk) -> Handover:
    strategy = _strategy(desk.state)
    desk.record(e.StrategySet(strategy=strategy, reason=REASONS[strategy]))
    needs_lemmas = desk.state.unknown or "search" not in desk.state.speakers
    return Handover(e.Directive(strategy=strategy), "search" if needs_lemmas else "tactic")
