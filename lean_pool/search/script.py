"""A proof as a tree of steps, and its text. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lean_pool.backend.screen import Goal
from messages.tactics import indent

# A step that `<;>` can follow and apply to all of.
BRANCHING = re.compile(
    r"(?!.*\b(by|try)\b|.*(=>|; ))(fun_induction|induction|cases|split|constructor|apply|refine).*"
)


@dataclass(frozen=True)
class Script:
    goal: Goal
    tactic: str
    children: tuple["Script", ...] = ()
    rests_on: tuple[str, ...] = ()
    heartbeats: int = 0

    @property
    def states_fact(self) -> bool:
        """Then its children prove the goal with that fact, and the fact."""
        return self.tactic.endswith(":= ?_") and len(self.children) == 2

    def total_heartbeats(self) -> int:
        return self.heartbeats + sum(child.total_heartbeats() for child in self.children)

    def cited_holes(self) -> tuple[str, ...]:
        below = (name for child in self.children for name in child.cited_holes())
        return tuple(dict.fromkeys((*self.rests_on, *below)))

    def __str__(self) -> str:
        proofs = [str(child) for child in self.children]
        if self.states_fact:
            rest, helper = proofs
            return f"{self.tactic.removesuffix('?_')}by\n{indent(helper, '  ')}\n{rest}"
        if len(proofs) <= 1:
            return "\n".join([self.tactic, *proofs])
        last_line = self.tactic.rpartition("\n")[2]
        if len(set(proofs)) == 1 and "\n" not in proofs[0] and BRANCHING.fullmatch(last_line):
            return f"{self.tactic} <;> {proofs[0]}"
        return "\n".join([self.tactic, *(indent(proof, "· ") for proof in proofs)])


def for_each_goal(proofs: Sequence[str]) -> str:
    """One tactic for a hole that stands for several goals."""
    distinct = list(dict.fromkeys(proofs))
    if len(distinct) == 1:
        return distinct[0]
    if not any(re.search(r"\n|;|\|", proof) for proof in distinct):
        return "solve " + " ".join(f"| {proof}" for proof in distinct)
    return "\n".join(["solve", *(indent(proof, "| ") for proof in distinct)])
