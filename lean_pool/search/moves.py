"""The steps worth trying on a goal, and how promising each is. Pure.

A cost is roughly the surprise of needing that step: the search tries cheap paths first.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from messages.lean import Lemma, Local, Shape
from messages.tactics import induction_variables, own_definitions, using

SIMP_BEATS, GRIND_BEATS, LIBRARY_BEATS = 2500, 3500, 12000


@dataclass(frozen=True)
class Move:
    tactic: str
    cost: float
    toll: float | None = None
    """What the goals that it leaves inherit. None: it is of use only if it closes the goal."""
    heartbeats: int = SIMP_BEATS
    kind: str = ""
    carries: tuple[str, ...] = ()
    """Lemmas that later `simp`s on this path should keep using."""


@dataclass(frozen=True)
class Path:
    """What led to a goal."""

    kinds: tuple[str, ...] = ()
    carried: tuple[str, ...] = ()
    tactics: tuple[str, ...] = field(default=())

    def after(self, move: Move) -> "Path":
        carried = tuple(dict.fromkeys(self.carried + move.carries))
        return Path((*self.kinds, move.kind), carried, (*self.tactics, move.tactic))

    @property
    def last(self) -> str:
        return self.kinds[-1] if self.kinds else ""


def _rank(position: int) -> float:
    return 0.5 * math.log1p(position)


def _has_facts(shape: Shape) -> bool:
    return any(x.is_proof for x in shape.locals)


def closers(shape: Shape, path: Path, extras: Sequence[str]) -> Iterator[Move]:
    own = own_definitions(shape)
    known = (*path.carried, *own)
    yield Move("rfl", 0.1, heartbeats=300)
    yield Move("omega", 0.15)
    if _has_facts(shape):
        yield Move(using("simp_all", known), 0.1, 0.4, kind="simp", carries=tuple(own))
        yield Move(using("simp", (*known, "*")), 0.3, 0.5, kind="simp", carries=tuple(own))
        yield Move("assumption", 0.3)
        yield Move("solve_by_elim", 1.4, heartbeats=800)
    yield Move(using("simp", known), 0.2, 0.3, kind="simp", carries=tuple(own))
    if known:
        yield Move("simp_all" if _has_facts(shape) else "simp", 0.4, 0.5, kind="simp")
        yield Move(using("grind", known), 0.8, heartbeats=GRIND_BEATS)
    yield Move("grind", 1.0 if known else 0.7, heartbeats=GRIND_BEATS)
    yield Move("decide", 0.8, heartbeats=1000)
    if shape.head == "Eq":
        yield Move("ac_rfl", 1.2)
    for position, tactic in enumerate(extras):
        yield Move(tactic, 0.7 + _rank(position), heartbeats=LIBRARY_BEATS)


def unfoldings(shape: Shape, path: Path) -> Iterator[Move]:
    simp = "simp_all" if _has_facts(shape) else "simp"
    ranked = sorted(shape.definitions, key=lambda d: (d.indirect, not d.is_local, -d.weight))
    ranked = [d for d in ranked if d.is_local or d.weight > 3.5][:6]
    for position, d in enumerate(ranked):
        cost = (0.5 if d.is_local else 0.9) + _rank(position) + 0.6 * d.indirect
        names = (*path.carried, d.name)
        yield Move(using(simp, names), cost, cost, kind="simp", carries=(d.name,))
        yield Move(using("grind", names), cost + 1.0, heartbeats=GRIND_BEATS)
        if d.in_target:
            again = path.kinds.count("unfold")
            yield Move(f"unfold {d.name}", cost + 0.4, cost + 0.3 + again, kind="unfold")
            yield Move(f"rw [{d.name}]", cost + 0.7, cost + 0.5 + again, kind="unfold")
            yield Move(f"simp only [{d.name}]", cost + 0.5, cost + 0.3, kind="unfold")
        elif not d.indirect:
            yield Move(f"unfold {d.name} at *", cost + 0.8, cost + 0.6, kind="unfold")
    for count in sorted({2, len(ranked)}):
        if 1 < count <= len(ranked):
            names = tuple(d.name for d in ranked[:count])
            yield Move(using(simp, path.carried + names), 0.9, 1.0, kind="simp", carries=names)
            yield Move(using("grind", names), 1.6, heartbeats=GRIND_BEATS)


def connectives(shape: Shape, path: Path) -> Iterator[Move]:
    if shape.head == "forall":
        yield Move(f"intro {' '.join(shape.binders)}", 0.2, 0.1, kind="intro")
    elif shape.head in ("Not", "Ne"):
        yield Move("intro h", 0.7, 0.5, kind="intro")
    elif shape.head in ("And", "Iff"):
        yield Move("constructor", 0.6, 0.4 if shape.head == "And" else 0.7, kind="constructor")
    elif shape.head == "Or":
        yield Move("left", 1.2, 1.2)
        yield Move("right", 1.2, 1.2)
    elif shape.head == "Exists":
        witnesses = [x.name for x in reversed(shape.locals) if not x.is_proof] + ["0", "1", "[]"]
        yield Move("exact ⟨_, rfl⟩", 0.6)
        for fact in (x.name for x in shape.locals if x.is_proof):
            yield Move(f"refine ⟨_, {fact}, ?_⟩", 1.0, 0.6)
            yield Move(f"exact ⟨_, {fact}⟩", 1.0)
        for position, witness in enumerate(witnesses[-12:]):
            yield Move(f"refine ⟨{witness}, ?_⟩", 1.0 + _rank(position), 1.0)
    elif shape.head == "Eq":
        if shape.carrier not in ("Nat", "Int", "Bool") and "ext" not in path.kinds:
            yield Move("ext", 0.8, 0.8, kind="ext")
            yield Move("ext1", 1.0, 0.9, kind="ext")
        if shape.carrier == "Bool":
            yield Move("rw [Bool.eq_iff_iff]", 1.2, 0.9)
        if "symm" not in path.kinds:
            yield Move("symm", 2.2, 1.6, kind="symm")
    else:
        yield Move("constructor", 1.0, 0.9, kind="constructor")
    if shape.congruent:
        yield Move("congr 1", 0.8, 0.8, kind="congr")
        yield Move("congr", 1.1, 0.9, kind="congr")
    if shape.splits_target:
        yield Move("split", 0.5, 0.4, kind="split")
    for name in shape.splits_hypotheses[:2]:
        yield Move(f"split at {name}", 1.0, 0.8, kind="split")
    for condition in shape.conditions[:2]:
        yield Move(f"by_cases hc : {condition}", 1.1, 0.8, kind="split")


def _destructure(variables: Sequence[Local], substituted: int) -> str:
    """Take structures apart. `rfl` substitutes a second field that is an equation."""
    lines = []
    for position, x in enumerate(variables):
        rest = ["rfl" if position < substituted else "_"] * (x.constructors[0] - 1)
        lines.append(f"rcases {x.name} with ⟨{', '.join([x.name, *rest])}⟩")
    return "\n".join(lines)


def case_splits(shape: Shape, path: Path) -> Iterator[Move]:
    repeat = 0.5 * path.kinds.count("cases")
    data = [x for x in shape.locals if not x.is_proof and x.constructors]
    records = [x for x in data if len(x.constructors) == 1 and 0 < x.constructors[0] <= 2]
    records = [x for x in records if not x.recursive]
    if records:
        again = 0.6 * path.kinds.count("destructure")
        for substituted in dict.fromkeys((len(records), 1, 0)):
            tactic = _destructure(records, substituted)
            yield Move(tactic, 0.5 + again, 0.4 + again, kind="destructure")
    for x in data:
        small = not x.recursive and len(x.constructors) > 1
        cost = (0.6 if small or x.scrutinised else 1.5) + repeat + 0.6 * (not x.in_target)
        yield Move(f"cases {x.name}", cost, cost, kind="cases")
    for x in (x for x in shape.locals if x.is_proof):
        if x.head in ("And", "Exists"):
            yield Move(f"obtain ⟨_, _⟩ := {x.name}", 0.5, 0.3, kind="obtain")
        elif x.head == "Eq":
            yield Move(f"subst {x.name}", 0.5, 0.3, kind="subst")
        elif x.constructors:
            cost = (0.6 if x.head == "Or" else 1.2) + repeat
            yield Move(f"cases {x.name}", cost, cost, kind="cases")


def hypotheses(shape: Shape, path: Path) -> Iterator[Move]:
    facts = [x for x in reversed(shape.locals) if x.is_proof][:5]
    for position, x in enumerate(facts):
        cost = 0.9 + _rank(position)
        yield Move(f"simpa using {x.name}", cost + 0.2)
        yield Move(f"apply {x.name}", cost, cost - 0.2, kind="apply")
        if x.head in ("Eq", "Iff", "forall"):
            yield Move(f"rw [{x.name}]", cost, cost - 0.3, kind="rewrite")
            yield Move(f"rw [← {x.name}]", cost + 0.4, cost, kind="rewrite")
            backward = using("simp", (*path.carried, f"← {x.name}"))
            yield Move(backward, cost + 0.6, cost + 0.3, kind="simp")
        else:
            yield Move(f"simp at {x.name}", cost + 0.5, cost, kind="simp")


def inductions(shape: Shape, path: Path) -> Iterator[Move]:
    again = 1.2 * path.kinds.count("induction") + 0.15 * len(path.kinds)
    data = [x for x in shape.locals if not x.is_proof and x.in_target]
    for position, x in enumerate(induction_variables(shape)[:4]):
        cost = (0.6 if x.scrutinised else 1.3) + _rank(position) + again
        yield Move(f"induction {x.name}", cost + 0.1, cost, kind="induction")
        others = [y.name for y in data if y is not x and y.head not in ("[anonymous]",)]
        plain = [y.name for y in data if y is not x and y.head not in ("[anonymous]", "forall")]
        for group in dict.fromkeys((tuple(plain), tuple(others), *((name,) for name in plain[:3]))):
            if group:
                toll = cost + (0.1 if list(group) == plain else 0.6)
                tactic = f"induction {x.name} generalizing {' '.join(group)}"
                yield Move(tactic, toll, toll, kind="induction")
    for x in shape.locals:
        if x.is_proof and x.recursive:
            cost = (1.8 if x.head in ("LE.le", "LT.lt") else 0.8) + again
            yield Move(f"induction {x.name}", cost, cost, kind="induction")
    own = {d.name for d in shape.definitions if d.is_local}
    for position, call in enumerate(shape.calls):
        cost = (0.7 if call.function in own else 1.6) + _rank(position) + again
        tactic = "fun_induction" if call.recursive else "fun_cases"
        yield Move(f"{tactic} {call.text}", cost, cost, kind="induction", carries=(call.function,))


def generalisations(shape: Shape, path: Path) -> Iterator[Move]:
    """In a stuck inductive step, state the same property of the function that is called."""
    if "induction" not in path.kinds or "generalize" in path.kinds:
        return
    facts = [x.name for x in shape.locals if x.is_proof and x.name.startswith("ih")]
    for call in (call for call in shape.calls if call.nested and call.recursive):
        forget = f"generalize {call.text} = r"
        # The toll is negative: the new statement needs an induction of its own.
        yield Move(f"{forget} at *", 0.8, -0.6, kind="generalize")
        for ih in facts[:2]:
            for use in (f"rw [← {ih}]", f"conv => rhs; rw [← {ih}]", f"rw [{ih}]"):
                yield Move(f"{use}\nclear {ih}\n{forget}", 0.8, -0.8, kind="generalize")


def premises(shape: Shape, path: Path, lemmas: Sequence[Lemma]) -> Iterator[Move]:
    simp = "simp_all" if _has_facts(shape) else "simp"
    for position, lemma in enumerate(lemmas):
        name, cost = lemma.name, 0.6 + 1.2 * _rank(position) + 0.3 * lemma.rests_on_sorry
        known = (*path.carried, name)
        if lemma.applies:
            yield Move(f"apply {name}", cost - 0.3, cost + 0.1, kind="apply")
            yield Move(f"apply {name} <;> assumption", cost)
        if (lemma.forward or lemma.in_hypothesis) and not lemma.is_simp:
            yield Move(using(simp, known), cost, cost, kind="simp", carries=(name,))
        if lemma.forward:
            yield Move(f"rw [{name}]", cost + 0.2, cost + 0.1, kind="rewrite")
            if _has_facts(shape) and not lemma.is_simp:
                tactic = using("simp", (*known, "*"))
                yield Move(tactic, cost + 0.6, cost + 0.2, kind="simp", carries=(name,))
        if lemma.backward:
            yield Move(f"rw [← {name}]", cost + 0.4, cost + 0.4, kind="rewrite")
            yield Move(using(simp, (f"← {name}",)), cost + 0.5, cost + 0.5, kind="simp")
        if position < 12:
            yield Move(f"simpa using {name}", cost + 0.5)
            yield Move(f"simpa using {name} ..", cost + 0.7)
            yield Move(using("grind", (name,)), cost + 1.3, heartbeats=GRIND_BEATS)
            if not (lemma.forward or lemma.is_simp):
                yield Move(using(simp, known), cost + 0.5, cost + 0.3, kind="simp", carries=(name,))
            if not lemma.applies:
                yield Move(f"apply {name}", cost + 0.6, cost + 0.3, kind="apply")
    rewriting = [x.name for x in lemmas if (x.forward or x.in_hypothesis) and not x.is_simp]
    for count in (2, 4, 8):
        if len(rewriting) >= count:
            yield Move(using(simp, (*path.carried, *rewriting[:count])), 0.8 + count / 10, 1.6)


def grind_with(shape: Shape, names: Sequence[str]) -> Iterator[Move]:
    """`names` are lemmas that `grind` is known to accept."""
    for count, cost in ((3, 1.3), (8, 1.5), (16, 2.0)):
        if len(names) > count // 2:
            tactic = using("grind", (*own_definitions(shape), *names[:count]))
            yield Move(tactic, cost, heartbeats=2 * GRIND_BEATS)
