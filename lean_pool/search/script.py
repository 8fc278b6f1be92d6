"""A proof as a tree of steps, and its text. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from messages.tactics import indent


@dataclass(frozen=True)
class Script:
    tactic: str
    children: tuple["Script", ...] = ()
    rests_on: tuple[str, ...] = ()

    def cited_holes(self) -> tuple[str, ...]:
        below = (name for child in self.children for name in child.cited_holes())
        return tuple(dict.fromkeys((*self.rests_on, *below)))

    def __str__(self) -> str:
        proofs = [str(child) for child in self.children]
        if self.tactic.endswith(":= ?_") and len(proofs) == 2:
            rest, helper = proofs
            return f"{self.tactic.removesuffix('?_')}by\n{indent(helper, '  ')}\n{rest}"
        if len(proofs) <= 1:
            return "\n".join([self.tactic, *proofs])
        return "\n".join([self.tactic, *(indent(proof, "· ") for proof in proofs)])


def for_each_goal(proofs: Sequence[str]) -> str:
    """One tactic for a hole that stands for several goals."""
    distinct = list(dict.fromkeys(proofs))
    if len(distinct) == 1:
        return distinct[0]
    if not any(re.search(r"\n|;|\|", proof) for proof in distinct):
        return "solve " + " ".join(f"| {proof}" for proof in distinct)
    return "\n".join(["solve", *(indent(proof, "| ") for proof in distinct)])
