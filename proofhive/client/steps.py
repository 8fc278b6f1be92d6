"""The states of a tree search. Each is a hole and some tactics, so none can be lost."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lean_pool.text.answers import tactic_block
from messages.base import ProofhiveError
from messages.notices import TacticsRun
from messages.orders import RunTactics
from messages.pool import Advanced
from proofhive.jobs.host import HostConnection


@dataclass(frozen=True)
class GoalState:
    """Two are equal if they show the same goals, however they were reached."""

    goals: tuple[str, ...]
    tactics: tuple[str, ...] = field(compare=False)
    """Those that lead here."""
    _order: RunTactics = field(compare=False, repr=False)

    @property
    def is_solved(self) -> bool:
        """No goal is left. It is a proof only once `finish` has said so."""
        return not self.goals

    def __str__(self) -> str:
        return "\n\n".join(self.goals) or "no goals"


@dataclass(frozen=True)
class TacticError:
    tactic: str
    reason: str
    message: str

    def __str__(self) -> str:
        return self.message


def order_of(state: GoalState) -> RunTactics:
    return state._order


def first_state(host: HostConnection, order: RunTactics) -> GoalState:
    (outcome,) = host.ask(order.model_copy(update={"tactics": ("skip",)}), TacticsRun).outcomes
    if outcome.tag:
        raise ProofhiveError(f"{order.target.file} has no goal to work on: {outcome.message}.")
    return GoalState(outcome.goals, (), order)


def next_states(
    host: HostConnection, state: GoalState, tactics: Sequence[str], seconds: float | None
) -> list[GoalState | TacticError]:
    order, blocks = order_of(state), list(map(tactic_block, tactics))
    outcomes = dict.fromkeys(blocks, Advanced(tag="error", message="no goals to be solved"))
    if outcomes and not state.is_solved:
        settings = order.settings.model_copy(update={"timeout": seconds or order.settings.timeout})
        changes = {"path": state.tactics, "tactics": (*outcomes,), "settings": settings}
        answer = host.ask(order.model_copy(update=changes), TacticsRun)
        outcomes = dict(zip(outcomes, answer.outcomes, strict=True))
    return [
        TacticError(tactic, outcome.tag, outcome.message)
        if (outcome := outcomes[block]).tag
        else GoalState(outcome.goals, (*state.tactics, block), order)
        for tactic, block in zip(tactics, blocks, strict=True)
    ]
