"""Small pure pieces of Lean tactic text, shared by the agents and the checkers."""

import re
import textwrap
from collections.abc import Collection, Iterable

UNKNOWN = re.compile(r"(?i)unknown (?:identifier|constant) [`']([^`\s]+)[`']")
MISSING_FIELD = re.compile(r"does not contain [`']([^`\s]+)[`']")
NAME = re.compile(r"(?:«[^»]*»|[^\W\d])(?:«[^»]*»|[\w'!?₀-₉ₐ-ₜ]|\.(?=[^\W\d]|«))*")
LISTS_AND_FUNCTIONS = re.compile(r"\[[^\]]*\]|(\bfun\b|λ).*?=>")
STEP_START = r"^|\n|;>?|·|=>|\b(?:by|try|all_goals|any_goals|repeat)\b"


def unknown_name(message: str) -> str | None:
    """The name that one of Lean's errors says does not exist."""
    found = UNKNOWN.search(message) or MISSING_FIELD.search(message)
    return found[1] if found else None


def gist(message: str) -> str:
    """The start of one of Lean's errors, on one line and without a goal."""
    head = re.split(r"\n\n|(?<=goals)\n|(?<=:)\n", message)[0]
    return textwrap.shorten(head, 120, placeholder=" …")


def uses_any(proof: str, tactics: Collection[str]) -> bool:
    """As a step: a definition or a variable may be called `ring` too."""
    steps = LISTS_AND_FUNCTIONS.sub(" _ ", proof)
    start = STEP_START + (r"|\|" if re.search(r"\b(first|solve)\b", steps) else "")
    return any(word in tactics for word in re.findall(rf"(?:{start})[\s(]*(?=([\w!?']+))", steps))


def may_shrink(proof: str) -> bool:
    """Whether it has a lemma, a step or a term that it might do without."""
    return any(part in proof for part in ("[", "\n", "simpa"))


def using(tactic: str, names: Iterable[str]) -> str:
    """`simp [a, b]`, or just `simp` when there is no name."""
    listed = ", ".join(dict.fromkeys(names))
    return f"{tactic} [{listed}]" if listed else tactic


def indent(text: str, first: str) -> str:
    """Put `first` before the first line, and as many spaces before the others."""
    head, *rest = text.split("\n")
    return "\n".join([first + head, *(" " * len(first) + line if line else "" for line in rest)])


def for_each_goal(proofs: Iterable[str]) -> str:
    """One tactic for a hole that stands for several goals, from a proof of each."""
    distinct = list(dict.fromkeys(proofs))
    if len(distinct) == 1:
        return distinct[0]
    if not any(re.search(r"\n|;|\|", proof) for proof in distinct):
        return "solve " + " ".join(f"| {proof}" for proof in distinct)
    return "\n".join(["solve", *(indent(proof, "| ") for proof in distinct)])
