"""A proof as a tree of steps, and its text. Pure."""

from collections.abc import Iterator
from dataclasses import dataclass

from lean_pool.backend.goals import Goal, Outcome
from lean_pool.search.moves import Effect
from lean_pool.search.tactics import Tactic
from messages.tactics import indent


@dataclass(frozen=True)
class Script:
    goal: Goal
    tactic: Tactic
    children: tuple["Script", ...] = ()
    rests_on: tuple[str, ...] = ()
    heartbeats: int = 0
    rule: str = ""
    effect: Effect = Effect.CHANGES
    cited: tuple[str, ...] = ()
    """For a closer, the constants in its proof."""
    has_warned: bool = False

    @classmethod
    def of(cls, goal: Goal, tactic: Tactic, ran: Outcome, rule: str, effect: Effect) -> "Script":
        """A step that has worked, as yet without the proofs of the goals that it left."""
        spent, has_warned = ran.heartbeats, bool(ran.warnings)
        return cls(goal, tactic, (), ran.rests_on, spent, rule, effect, ran.cited, has_warned)

    @property
    def states_fact(self) -> bool:
        """Then its children prove the goal with that fact, and the fact."""
        return self.tactic.text.endswith(":= ?_") and len(self.children) == 2

    def steps(self) -> Iterator["Script"]:
        yield self
        for child in self.children:
            yield from child.steps()

    def total_heartbeats(self) -> int:
        return sum(step.heartbeats for step in self.steps())

    def cited_holes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for step in self.steps() for name in step.rests_on))

    def __str__(self) -> str:
        text, proofs = self.tactic.text, [str(child) for child in self.children]
        if self.states_fact:
            rest, helper = proofs
            return f"{text.removesuffix('?_')}by\n{indent(helper, '  ')}\n{rest}"
        if len(proofs) <= 1:
            return "\n".join([text, *proofs])
        if len(set(proofs)) == 1 and "\n" not in proofs[0] and self.tactic.branches:
            return f"{text} <;> {proofs[0]}"
        return "\n".join([text, *(indent(proof, "· ") for proof in proofs)])
