"""The steps worth trying on a goal, and how promising each is. Pure.

A cost is roughly the surprise of needing that step: the search tries cheap paths first.
"""

import functools
import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from messages.lean import Local, Shape
from messages.tactics import (
    all_definitions,
    definitions_without_lemmas,
    grind,
    induction_variables,
    may_be_arithmetic,
    own_definitions,
    simp_names,
    using,
)

SIMP_BEATS, GRIND_BEATS = 3000, 6000
# Lean's default limit, which a tactic has when a person types it.
TYPED_BEATS = 200_000
# Leaves both directions of an equivalence, each with its premise taken apart.
UNPACK = "constructor <;> (try simp only [forall_exists_index, and_imp]) <;> intros <;> subst_vars"
OTHER_FORMS = {"List": ("{}.toArray",), "Array": ("{}.toList",), "Nat": (), "Int": ()}
# Relations which say that one side is made of the other and some more, with a pattern for that.
DECOMPOSITIONS = {
    "List.IsPrefix": "_",
    "List.IsSuffix": "_",
    "List.IsInfix": "_, _",
    "Dvd.dvd": "_",
}
SINGLETONS = ("[{}]", "#[{}]")
# A hypothesis such as `∀ i, a[i]! = a[n - i]!` matches what it yields, and `grind` goes round.
# Newer releases can cut that short, and have a field for it.
SHORT_CHAINS, SHORT_CHAINS_FIELD = "(genLocal := 2)", "Lean.Grind.Config.genLocal"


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
    normalises: bool = False
    """What it leaves is as provable as the goal, and simpler."""
    retries: int = 0
    """How often it has run out of heartbeats at this goal."""
    is_library: bool = False
    unifies: bool = False
    """It only matches a lemma with the goal, which is quick if the lemma fits."""
    rarely_loops: bool = False
    """A `simp` that is given nothing new but the goal's own definitions."""
    hides: str = ""
    """A function that later steps on this path should leave alone."""
    otherwise: "Move | None" = None
    """A weaker form of it, which is worth trying only if this one fails."""
    next_moves: tuple[tuple["Move", ...], ...] = ()
    """For each goal that it leaves, the only moves to try. With none, all are."""

    @functools.cached_property
    def family(self) -> str:
        """Where one move of a family has failed, the others tend to fail too."""
        return self.tactic.split(maxsplit=1)[0].removesuffix("_all")


@dataclass(frozen=True)
class Path:
    """What led to a goal."""

    kinds: tuple[str, ...] = ()
    carried: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    last_tactic: str = ""

    def after(self, move: Move) -> "Path":
        carried = tuple(dict.fromkeys(self.carried + move.carries))
        return Path((*self.kinds, move.kind), carried, (*self.hidden, move.hides), move.tactic)

    @property
    def recent(self) -> tuple[str, ...]:
        """The steps since the statement last became a new one, which is as good as a new start."""
        fresh = [at for at, kind in enumerate(self.kinds) if kind in ("generalize", "have")]
        return self.kinds[fresh[-1] + 1 :] if fresh else self.kinds

    @property
    def last(self) -> str:
        return self.kinds[-1] if self.kinds else ""


def unifying(tactic: str, cost: float, toll: float | None = None, kind: str = "") -> Move:
    return Move(tactic, cost, toll, kind=kind, unifies=True)


def rank_cost(position: int) -> float:
    return 0.5 * math.log1p(position)


def has_facts(shape: Shape) -> bool:
    return any(x.is_proof for x in shape.locals)


def has_lemmas(shape: Shape) -> bool:
    """Whether the project has theorems about some definition of its own in the goal."""
    return definitions_without_lemmas(shape) != own_definitions(shape)


def present(names: Collection[str], existing: Collection[str]) -> list[str]:
    """The items of a tactic's list whose lemma exists. One may start with a mark such as `←`."""
    return [name for name in names if name.split()[-1] in existing]


def short_chains(existing: Collection[str]) -> str:
    return SHORT_CHAINS if SHORT_CHAINS_FIELD in existing else ""


def is_type(x: Local) -> bool:
    return x.head == "[anonymous]" and not x.mentions


def simp_tactic(shape: Shape) -> str:
    """The form that uses all that the goal has."""
    return ("simp_all" if has_facts(shape) else "simp") + (" +zetaDelta" if shape.has_lets else "")


def _simps(shape: Shape, path: Path) -> Iterator[Move]:
    own = own_definitions(shape)
    known = (*path.carried, *own)
    rules, carried = simp_names(shape, known), simp_names(shape, own)
    simp = Move("", 0.1, 0.15, kind="simp", carries=carried, normalises=not has_lemmas(shape))
    if has_lemmas(shape):
        bare = definitions_without_lemmas(shape)
        tactic = using(simp_tactic(shape), simp_names(shape, (*path.carried, *bare)))
        yield replace(simp, tactic=tactic, carries=simp_names(shape, bare))
        simp = replace(simp, toll=0.3)
    yield replace(simp, tactic=using(simp_tactic(shape), rules))
    if has_facts(shape):
        yield Move(using("simp", (*rules, "*")), 0.6, 0.5, kind="simp", carries=carried)
        yield replace(simp, tactic=using("simp", rules), cost=0.3, toll=0.3)
    if known:
        yield Move(simp_tactic(shape), 0.7, 0.6, kind="simp")


def closers(shape: Shape, path: Path) -> Iterator[Move]:
    own = own_definitions(shape)
    known = (*path.carried, *own)
    yield from (replace(move, rarely_loops=True) for move in _simps(shape, path))
    if has_lemmas(shape):
        folded = (*path.carried, *definitions_without_lemmas(shape))
        yield Move(grind(shape, folded), 0.4, heartbeats=GRIND_BEATS, kind="grind")
    yield Move("rfl", 0.05, heartbeats=60 if path.kinds else 300)
    if may_be_arithmetic(shape):
        yield Move("omega", 0.05)
    if has_facts(shape):
        yield Move("assumption", 0.05, heartbeats=60 if path.kinds else 300)
        yield Move("solve_by_elim", 1.2, heartbeats=400)
    if known:
        yield Move(grind(shape, known), 0.4, heartbeats=GRIND_BEATS, kind="grind")
    yield Move("grind", 0.9 if known else 0.4, heartbeats=GRIND_BEATS)
    if (deeper := all_definitions(shape)) != own:
        yield Move(grind(shape, (*known, *deeper)), 0.6, heartbeats=GRIND_BEATS, kind="grind")
    yield Move("decide", 0.8, heartbeats=1000)
    if shape.head == "Eq":
        yield Move("ac_rfl", 1.2)


def typed(shape: Shape) -> Iterator[Move]:
    """What a person would try first. These get all the heartbeats that they would get there."""
    for cost, names in ((0.4, own_definitions(shape)), (0.6, all_definitions(shape)), (0.9, [])):
        yield Move(grind(shape, names), cost, heartbeats=TYPED_BEATS, kind="grind")
        yield Move(using("simp_all", names), cost + 0.3, heartbeats=TYPED_BEATS, rarely_loops=True)
    if may_be_arithmetic(shape):
        yield Move("omega", 0.04, heartbeats=TYPED_BEATS)


def unfoldings(shape: Shape, path: Path) -> Iterator[Move]:
    simp = simp_tactic(shape)
    ranked = sorted(shape.definitions, key=lambda d: (d.indirect, not d.is_local, -d.weight))
    ranked = [d for d in ranked if d.is_local or d.weight > 3.5][:6]
    for position, d in enumerate(ranked):
        cost = (0.5 if d.is_local or not d.lemmas else 0.9) + rank_cost(position) + 0.6 * d.indirect
        names = (*path.carried, d.name)
        risk, carried = 1.5 * d.endless, simp_names(shape, [d.name])
        yield Move(using(simp, names), cost + risk, cost, kind="simp", carries=carried)
        yield Move(grind(shape, names), cost + 1.0, heartbeats=GRIND_BEATS)
        if d.in_target:
            again = path.kinds.count("unfold")
            yield Move(f"unfold {d.name}", cost + 0.4, cost + 0.3 + again, kind="unfold")
            yield Move(f"rw [{d.name}]", cost + 0.7, cost + 0.5 + again, kind="unfold")
            yield Move(f"simp only [{d.name}]", cost + 0.5 + risk, cost + 0.3, kind="unfold")
        elif not d.indirect:
            yield Move(f"unfold {d.name} at *", cost + 0.8, cost + 0.6, kind="unfold")
    for count in sorted({2, len(ranked)}):
        if 1 < count <= len(ranked):
            names = tuple(d.name for d in ranked[:count])
            rules = simp_names(shape, names)
            yield Move(using(simp, path.carried + rules), 0.9, 1.0, kind="simp", carries=rules)
            yield Move(grind(shape, names), 1.6, heartbeats=GRIND_BEATS)


def _witnesses(shape: Shape, path: Path) -> Iterator[Move]:
    data = [x for x in reversed(shape.locals) if not x.is_proof][:8]
    successors = [f"{x.name} + 1" for x in data if x.head in ("Nat", "Int")][:2]
    yield Move("exact ⟨_, rfl⟩", 0.6)
    for fact in (x.name for x in shape.locals if x.is_proof):
        yield Move(f"refine ⟨_, {fact}, ?_⟩", 1.0, 0.6)
        yield Move(f"exact ⟨_, {fact}⟩", 1.0)
    yield Move("exact ⟨_, _, rfl, by simp_all⟩", 0.9)
    for witness in (*(x.name for x in data), "0", *successors, "1", "[]"):
        yield Move(f"refine ⟨{witness}, ?_⟩", 0.6, 0.6, kind="guess")
    if "unpack" in path.kinds[-2:]:
        # What one side of an equivalence says exists usually serves the other side too.
        forms = [
            [x.name, *(form.format(x.name) for form in OTHER_FORMS.get(x.head, SINGLETONS))]
            for x in data[:3][::-1]
        ]
        for chosen in (*itertools.permutations(forms, 2), *zip(forms)):
            for terms in itertools.product(*chosen):
                yield Move(f"exact ⟨{', '.join(terms)}, by simp_all⟩", 0.15)


def connectives(shape: Shape, path: Path) -> Iterator[Move]:
    if shape.head == "Iff" and "Exists" in shape.symbols and "unpack" not in path.kinds:
        yield Move(UNPACK, 0.3, 0.2, kind="unpack")
    if shape.head == "forall":
        yield Move(f"intro {' '.join(shape.binders)}", 0.2, 0.1, kind="intro")
    elif shape.head in ("Not", "Ne"):
        yield Move("intro h", 0.7, 0.5, kind="intro")
    elif shape.head in ("And", "Iff"):
        yield Move("constructor", 0.6, 0.4 if shape.head == "And" else 0.7, kind="constructor")
    elif shape.head == "Or":
        yield Move("left", 0.9, 1.0, kind="guess")
        yield Move("right", 0.9, 1.0, kind="guess")
    elif shape.head == "Exists":
        yield from _witnesses(shape, path)
    elif shape.head == "Eq":
        if shape.carrier not in ("Nat", "Int", "Bool") and "ext" not in path.kinds:
            yield Move("ext", 0.8, 0.9, kind="ext")
            yield Move("ext1", 0.5, 0.5 + 0.4 * ("induction" in path.kinds), kind="ext")
        if shape.carrier == "Bool":
            yield Move("rw [Bool.eq_iff_iff]", 1.2, 0.9)
        if "symm" not in path.kinds:
            yield Move("symm", 2.2, 1.6, kind="symm")
    else:
        yield Move("constructor", 0.3, 0.6, kind="guess")
    if shape.congruent:
        yield Move("congr 1", 0.5, 0.6, kind="congr")
        yield Move("congr", 1.1, 0.9, kind="congr")
    if shape.splits_target:
        yield Move("split", 0.3, 0.25, kind="split")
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
    # A string's fields are its bytes, which no lemma about strings speaks of.
    data = [x for x in shape.locals if not x.is_proof and x.constructors and x.head != "String"]
    records = [x for x in data if len(x.constructors) == 1 and 0 < x.constructors[0] <= 2]
    records = [x for x in records if not x.recursive]
    if records:
        # In a proof about a program, an array is better left whole.
        is_array = "expose" in path.kinds and all(x.head == "Array" for x in records)
        again = 0.6 * (path.kinds.count("destructure") + is_array)
        move = Move(_destructure(records, 0), 0.5 + again, 0.4 + again, kind="destructure")
        for substituted in sorted({1, len(records)}):
            if (tactic := _destructure(records, substituted)) != move.tactic:
                move = replace(move, tactic=tactic, otherwise=move)
        yield move
    inductive = [x for x in shape.locals if x.is_proof and x.name.startswith("ih")]
    fixed = {name for x in inductive for name in x.mentions}
    for x in data:
        small = not x.recursive and len(x.constructors) > 1
        # A function that recurses on one argument often matches on another too.
        likely = small or x.scrutinised or (x.in_target and "induction" in path.recent)
        cost = (
            (0.6 if likely else 1.4)
            + 0.15 * (likely and not x.scrutinised)
            + repeat
            + 0.6 * (not x.in_target)
        )
        # Before any induction, `induction` does all that `cases` would.
        cost += 0.4 * (x.recursive and "induction" not in path.recent)
        cost += 0.5 * (x in records)
        # The step case is stuck on a variable for all of whose values its hypothesis holds.
        if x.scrutinised and x.in_target and inductive and x.name not in fixed:
            cost = 0.25 + 0.3 * repeat
        yield Move(f"cases {x.name}", cost, cost, kind="cases")
    for x in (x for x in shape.locals if x.is_proof):
        if x.head in ("And", "Exists"):
            yield Move(f"obtain ⟨_, _⟩ := {x.name}", 0.5, 0.3, kind="obtain")
        elif x.head in DECOMPOSITIONS:
            tactic = f"obtain ⟨{DECOMPOSITIONS[x.head]}, rfl⟩ := {x.name}"
            yield Move(tactic, 0.5, 0.3, kind="obtain")
        elif x.head == "Eq":
            yield Move(f"subst {x.name}", 0.5, 0.3, kind="subst")
        elif x.constructors and x.head != "True":
            plain = x.head == "Or" or (len(x.constructors) == 1 and not x.recursive)
            cost = (0.5 if plain else 1.2) + repeat
            yield Move(f"cases {x.name}", cost, cost, kind="cases")
            if plain and x.head == shape.head != "Or":
                yield Move(f"cases {x.name}\nconstructor", 0.2, 0.1, kind="constructor")


def hypotheses(shape: Shape, path: Path) -> Iterator[Move]:
    facts = [x for x in reversed(shape.locals) if x.is_proof][:5]
    for position, x in enumerate(facts):
        cost = 0.9 + rank_cost(position)
        yield Move(f"simpa using {x.name}", cost + 0.2)
        yield unifying(f"apply {x.name}", cost, cost - 0.2, kind="apply")
        if x.head in ("Eq", "Iff", "forall"):
            yield unifying(f"rw [{x.name}]", cost, cost - 0.3, kind="rewrite")
            yield unifying(f"rw [← {x.name}]", cost + 0.4, cost, kind="rewrite")
            backward = using("simp", (*path.carried, f"← {x.name}"))
            yield Move(backward, cost + 0.6, cost + 0.3, kind="simp")
        else:
            yield Move(f"simp at {x.name}", cost + 0.5, cost, kind="simp")


def inductions(shape: Shape, path: Path) -> Iterator[Move]:
    again = 1.3 * path.recent.count("induction") + 0.15 * len(path.recent)
    data = [x for x in shape.locals if not x.is_proof and x.in_target]
    for position, x in enumerate(induction_variables(shape)[:4]):
        cost = (0.5 if x.scrutinised else 1.2) + rank_cost(position) + again
        # Lean refuses to generalise a variable that `x` depends on, or one that depends on `x`.
        free = [y for y in data if x.name not in y.mentions and y.name not in x.mentions]
        others = [y.name for y in free if y is not x and not is_type(y)]
        plain = [y.name for y in data if y.name in others and y.head != "forall"]
        # The more general hypothesis nearly always serves; shortening drops it if it can.
        for group, more in {tuple(others): 1.0, (): 0.9, tuple(plain): 0.0}.items():
            tactic = f"induction {x.name}" + (f" generalizing {' '.join(group)}" if group else "")
            yield Move(tactic, cost + more, cost + more, kind="induction")
    if has_lemmas(shape) or "List.foldl" in shape.symbols:
        for name in [x.name for x in data if x.head == "List"][:2]:
            reverse = f"⟨{name}.reverse, by simp⟩"
            step = f"obtain ⟨{name}, rfl⟩ : ∃ ys : List _, {name} = ys.reverse := {reverse}"
            yield Move(f"{step}\ninduction {name}", 1.0 + again, 0.8 + again, kind="induction")
    for x in shape.locals:
        if x.is_proof and x.recursive:
            cost = (1.8 if x.head in ("LE.le", "LT.lt") else 0.8) + again
            yield Move(f"induction {x.name}", cost, cost, kind="induction")
    # The more lemmas a library function has, the less its definition is needed.
    known = {d.name: d.lemmas for d in shape.definitions if not d.is_local}
    for position, call in enumerate(shape.calls):
        cost = 0.7 + 0.2 * math.log1p(known.get(call.function, 0) / 6) + rank_cost(position) + again
        tactic = "fun_induction" if call.recursive else "fun_cases"
        carried = simp_names(shape, [call.function])
        yield Move(f"{tactic} {call.text}", cost, cost, kind="induction", carries=carried)


def generalisations(shape: Shape, path: Path) -> Iterator[Move]:
    """In a stuck inductive step, state the same property of the function that is called."""
    if "induction" not in path.recent or path.last != "simp" or path.kinds.count("generalize") > 1:
        return
    facts = [x.name for x in shape.locals if x.is_proof and x.name.startswith("ih")]
    for call in (call for call in shape.calls if call.nested and call.recursive):
        forget = f"generalize {call.text} = r"
        yield Move(f"{forget} at *", 0.5, 0.1, kind="generalize")
        # The toll is negative: the new statement needs an induction of its own.
        for ih in facts[:2]:
            for use in (f"rw [← {ih}]", f"conv => rhs; rw [← {ih}]", f"rw [{ih}]"):
                yield Move(f"{use}\nclear {ih}\n{forget}", 0.3, -0.5, kind="generalize")
