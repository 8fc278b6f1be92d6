"""Small pure pieces of Lean tactic text, shared by the Tactic agent and the search."""

import re
import textwrap
from collections.abc import Collection, Iterable

from messages.lean import Local, Shape

# Closers that core Lean lacks.
LIBRARY_CLOSERS = (
    "norm_num", "ring", "linarith", "positivity", "tauto", "aesop", "nlinarith", "field_simp",
    "gcongr", "abel", "group", "fun_prop",
)  # fmt: skip

# Tactics that a release or a file may lack, each with a use of it. One is offered only where
# that use parses, and only if the toolchain's self-test did not see it fail.
OPTIONAL_TACTICS = {
    **{name: name for name in LIBRARY_CLOSERS},
    **{name: name for name in ("ring_nf", "push_neg", "norm_cast", "push_cast")},
    **{name: name for name in ("grind", "omega", "ac_rfl", "ext1", "solve_by_elim", "exact?")},
    **{name: name for name in ("bv_omega", "constructor!")},
    **{name: f"{name} x" for name in ("interval_cases", "fin_cases", "linear_combination")},
    **{name: f"{name} x" for name in ("by_contra", "exact_mod_cast", "fun_induction", "fun_cases")},
}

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
    return textwrap.shorten(head, 100, placeholder=" …")


def uses_any(proof: str, tactics: Collection[str]) -> bool:
    """As a step: a definition or a variable may be called `ring` too."""
    steps = LISTS_AND_FUNCTIONS.sub(" _ ", proof)
    start = STEP_START + (r"|\|" if re.search(r"\b(first|solve)\b", steps) else "")
    return any(word in tactics for word in re.findall(rf"(?:{start})[\s(]*(?=([\w!?']+))", steps))


def using(tactic: str, names: Iterable[str]) -> str:
    """`simp [a, b]`, or just `simp` when there is no name."""
    listed = ", ".join(dict.fromkeys(names))
    return f"{tactic} [{listed}]" if listed else tactic


def named(shape: Shape, tactic: str) -> str:
    """The tactic, after a `rename_i` if it mentions a variable that has no usable name yet."""
    if not shape.renames:
        return tactic
    used = {part for name in NAME.findall(tactic) for part in name.split(".")[:1]}
    names = [name if name in used else "_" for name in shape.renames]
    while names and names[0] == "_":
        del names[0]
    return f"rename_i {' '.join(names)}\n{tactic}" if names else tactic


def own_definitions(shape: Shape) -> list[str]:
    """The goal's definitions that come from the user's own project."""
    return [d.name for d in shape.definitions if d.is_local and not d.indirect]


def definitions_without_lemmas(shape: Shape) -> list[str]:
    """Of those, the ones that nothing is known of. People leave the others folded if they can."""
    return [d.name for d in shape.definitions if d.is_local and not (d.indirect or d.lemmas)]


def all_definitions(shape: Shape) -> list[str]:
    """The goal's own definitions, and the project's definitions that they lead to."""
    return [d.name for d in shape.definitions if d.is_local]


def unfinished_definitions(shape: Shape | None) -> list[str]:
    """Those that the goal depends on and whose body is `sorry`."""
    return [d.name for d in shape.definitions if d.unfinished] if shape else []


def grind(shape: Shape, names: Iterable[str], options: str = "") -> str:
    """`grind` unfolds an `abbrev` by itself, and fails if it is given one."""
    reducible = {d.name for d in shape.definitions if d.reducible}
    return using(f"grind {options}".strip(), (name for name in names if name not in reducible))


def simp_names(shape: Shape, names: Iterable[str]) -> tuple[str, ...]:
    """Those that `simp` does not unfold without end."""
    endless = {d.name for d in shape.definitions if d.endless}
    return tuple(name for name in names if name not in endless)


def may_be_arithmetic(shape: Shape) -> bool:
    """`omega` applies constructors first, which can close a goal that has no arithmetic in it."""
    return shape.head not in shape.predicates


def induction_variables(shape: Shape) -> list[Local]:
    """Those that a recursive function looks at come first."""
    usable = [x for x in shape.locals if x.recursive and not x.is_proof and x.in_target]
    return sorted(usable, key=lambda x: not x.scrutinised)


def indent(text: str, first: str) -> str:
    """Put `first` before the first line, and as many spaces before the others."""
    head, *rest = text.split("\n")
    return "\n".join([first + head, *(" " * len(first) + line if line else "" for line in rest)])
