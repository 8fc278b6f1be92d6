"""Writes a goal out as a closed statement, with a test of it on small values. Pure."""

import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from lean_pool.portable.constants import Constant
from lean_pool.portable.facts import Reader
from lean_pool.portable.goals import FORALL, PrintedGoal, Term
from messages.lean import Counterexample

EVALUATIONS, MOST_SAMPLES = 400, 14
# With these, what Lean prints can nearly always be read back. The gate checks that it was.
REREADABLE = ("pp.numericTypes true", "pp.proofs true", "pp.funBinderTypes true")
LITERALS = {
    "Nat": ("0", "1", "2", "3", "5", "10"),
    "Int": ("0", "1", "-1", "2", "-2", "3"),
    "Bool": ("false", "true"),
    "String": ('""', '"a"', '"ab"'),
    "Char": ("'a'", "'b'"),
    **dict.fromkeys(("BitVec", "UInt8", "UInt16", "UInt32", "UInt64"), ("0", "1", "2", "-1")),
}


def samples(
    kind: Term, known: Mapping[str, Constant], leaves: Mapping[str, str], depth: int = 3
) -> list[str]:
    """Small values, smallest first. `leaves` says how a number is written in each type variable."""

    def inner(other: Term) -> list[str]:
        return samples(other, known, leaves, depth - 1)[:5]

    if kind.head in leaves:
        return [leaves[kind.head].format(number) for number in range(3)]
    if kind.head in LITERALS:
        return list(LITERALS[kind.head])
    if kind.head in ("List", "Array") and kind.args:
        items = inner(kind.args[0])[:3]
        lists = (
            each for size in range(depth + 1) for each in itertools.product(items, repeat=size)
        )
        opening = "[" if kind.head == "List" else "#["
        return [f"{opening}{', '.join(each)}]" for each in itertools.islice(lists, MOST_SAMPLES)]
    if kind.head == "Fin" and kind.args:
        size = next((int(t.head) for t in kind.args[0].subterms() if t.head.isdecimal()), 0)
        return [str(number) for number in range(min(size, 6))]
    if kind.head == FORALL:
        domain, result = kind.args[0], kind.conclusion
        constant = [f"fun{' _' * len(kind.binders())} => {value}" for value in inner(result)[:2]]
        return [*constant, "fun x => x"] if kind.args == (domain, domain) else constant
    info = known.get(kind.head)
    given = dict(zip(info.parameters, kind.args, strict=False)) if info else {}
    found = []
    for name, fields in info.constructors if info else ():
        if depth > 0 or not fields:
            values = itertools.product(*(inner(_substituted(field, given)) for field in fields))
            found += [" ".join([name, *map(_argument, each)]) for each in values]
    return sorted(found, key=len)[:MOST_SAMPLES]


def _substituted(term: Term, given: Mapping[str, Term]) -> Term:
    args = tuple(_substituted(arg, given) for arg in term.args)
    return (
        given[term.head] if term.head in given and not args else Term(term.head, args, term.bound)
    )


def _argument(value: str) -> str:
    return value if re.fullmatch(r'[\w."]+|#?\[.*\]', value) else f"({value})"


@dataclass(frozen=True)
class Test:
    """`command` prints `some [i, j, …]`, the numbers of the samples for which the goal is false."""

    command: str
    found: Callable[[Sequence[int]], Counterexample]


def _renamed(text: str, names: Mapping[str, str]) -> str:
    return re.sub(r"[^\s()\[\]{},⟨⟩↑]+✝[⁰¹²³⁴⁵⁶⁷⁸⁹]*", lambda m: names.get(m[0], m[0]), text)


def make_test(number: int, goal: PrintedGoal, reader: Reader, decide: str) -> Test | None:
    """For one of a hole's goals, printed after `intros`. Type variables become `Nat`."""
    names, types = reader.renames, reader.goal.types
    written = {x.name: _renamed(x.type, names) for x in goal.variables}
    target = _renamed(goal.target, names)
    if any(" := " in kind for kind in written.values()):
        return None
    sorts = [name for name, kind in types.items() if kind.head == "Type"]
    lifted = {name: "ULift.up {}" if types[name].args else "{}" for name in sorts}
    sampled = [
        n for n in types if n not in (*sorts, *reader.hypotheses) and not reader.is_instance(n)
    ]
    most = max(2, math.floor(EVALUATIONS ** (1 / max(len(sampled), 1))))

    def values(name: str, leaves: Mapping[str, str]) -> list[str]:
        return samples(types[name], reader.known, leaves)[:most]

    plain = dict.fromkeys(sorts, "{}")
    if not all(values(name, plain) for name in sampled):
        return None
    code = (
        f"if {target} then none else some [{', '.join(f'pair{n}.1' for n in range(len(sampled)))}]"
    )
    for name, kind in reversed(written.items()):
        usable = names.get(name, name)
        if name in sorts:
            code = f"let {usable} : Type := Nat; {code}"
        elif name in sampled:
            pairs = ", ".join(f"({n}, {value})" for n, value in enumerate(values(name, plain)))
            pair = f"pair{sampled.index(name)}"
            code = (
                f"List.findSome? (fun {pair} : Prod Nat ({kind}) => let {usable} : {kind} := "
                f"{pair}.2; {code}) [{pairs}]"
            )
        elif name in reader.hypotheses and not kind.startswith("∀"):
            code = f"if {usable} : {kind} then {code} else none"

    def argument(name: str, chosen: Mapping[str, int]) -> str:
        if name in sorts:
            return "(ULift Nat)" if types[name].args else "Nat"
        if name in sampled:
            return f"({values(name, lifted)[chosen[name]]})"
        if reader.is_instance(name):
            return "inferInstance"
        is_tested = not written[name].startswith("∀")
        return f"(by {decide})" if is_tested else "(by intros; first | omega | (simp; done))"

    def found(numbers: Sequence[int]) -> Counterexample:
        chosen = dict(zip(sampled, numbers, strict=True))
        binders = "".join(
            f"∀ [{names.get(n, n)} : {kind}], " if reader.is_instance(n)
            else f"∀ ({names.get(n, n)} : {kind}), "
            for n, kind in written.items()
        )  # fmt: skip
        shown = dict.fromkeys(sorts, "Nat") | {n: values(n, plain)[chosen[n]] for n in sampled}
        arguments = "".join(f" {argument(name, chosen)}" for name in types)
        return Counterexample(
            goal=number,
            values=tuple((names.get(name, name), value) for name, value in shown.items()),
            proof=f"intro claim\nexact absurd (@claim{arguments}) (by {decide})",
            claim=binders + target,
        )

    return Test(f"#reduce (({code}) : Option (List Nat))", found)


def refutation(name: str, found: Counterexample) -> str:
    """A theorem that the claim is false. Its universes are bound automatically."""
    proof = found.proof.replace("\n", "\n  ")
    options = "set_option autoImplicit true in set_option relaxedAutoImplicit true in"
    return f"{options}\nprivate theorem {name} : Not ({found.claim}) := by\n  {proof}"
