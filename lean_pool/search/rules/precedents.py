"""Adapts the proofs of similar theorems, above the hole or imported, as a person would. Pure."""

import functools
import itertools
import re
import textwrap
from collections.abc import Sequence
from difflib import SequenceMatcher

from lean_pool.search.moves import UNIFYING, USUAL, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.tactics import OnAll, Raw, Simp, Tactic, read
from lean_pool.text.lexer import is_closed
from messages.lean import GoalFacts, Precedent
from messages.tactics import NAME

# Further from the hole's own goal, a goal is no longer like the statement of a theorem above.
MAX_DEPTH = 5
# A similar proof is still followed after fewer than this many steps that it does not have.
MAX_DETOUR = 3
# In characters. A longer step is too particular to suit another goal.
LONGEST = 400
MIRRORS = (
    ("left", "right"), ("top", "bot"), ("Top", "Bot"), ("sup", "inf"), ("iSup", "iInf"),
    ("sSup", "sInf"), ("max", "min"), ("union", "inter"), ("iUnion", "iInter"), ("fst", "snd"),
    ("inl", "inr"), ("succ", "pred"), ("atTop", "atBot"), ("Ici", "Iic"), ("Ioi", "Iio"),
    ("Ico", "Ioc"), ("upper", "lower"), ("floor", "ceil"),
)  # fmt: skip
MIRROR = {word: other for pair in MIRRORS for word, other in (pair, pair[::-1])}


@functools.lru_cache(maxsize=4096)
def analogy(theirs: str, ours: str, text: str) -> str:
    """Change the lemma names in `text` the way that their theorem's name differs from ours."""
    old, new = (name.rpartition(".")[2].split("_") for name in (theirs, ours))
    swaps = {
        "_".join(old[a:b]): "_".join(new[c:d])
        for change, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
        if change == "replace"
    }

    def rename(found: re.Match[str]) -> str:
        space, dot, last = found[0].rpartition(".")
        if last == "_".join(old):
            return space + dot + "_".join(new)
        for before, after in swaps.items():
            if len(before) > 2:
                last = f"_{last}_".replace(f"_{before}_", f"_{after}_")[1:-1]
        return space + dot + last

    return NAME.sub(rename, text)


def mirrored(text: str) -> str:
    """With left for right, top for bottom and the like, in the words of its lemmas' names."""

    def rename(found: re.Match[str]) -> str:
        is_lemma = "_" in found[0]
        return (
            re.sub(r"[^._]+", lambda word: MIRROR.get(word[0], word[0]), found[0])
            if is_lemma
            else found[0]
        )

    return NAME.sub(rename, text)


def renamed(variables: Sequence[tuple[str, str]], goal: GoalFacts, text: str) -> str:
    """Give each of their variables that the goal lacks the name of one of its own of that type."""
    theirs, ours = {name for name, _ in variables}, {x.name for x in goal.locals}
    spare = [x for x in goal.locals if x.name not in theirs]
    names = {}
    for name, head in variables:
        if name not in ours and (like := next((x for x in spare if x.head == head), None)):
            spare.remove(like)
            names[name] = like.name

    def rename(found: re.Match[str]) -> str:
        first, dot, rest = found[0].partition(".")
        return names.get(first, first) + dot + rest

    return NAME.sub(rename, text)


def _without_strangers(step: str, goal: GoalFacts) -> str:
    """Put `*` for the hypotheses in a `simp` list that this goal does not have."""
    found = re.fullmatch(r"(simp(?:_all)?(?: only)?) \[([^\[\]()]*)\]( at \S+)?", step)
    if not found:
        return step
    present = {x.name for x in goal.locals}
    items = [item.strip() for item in found[2].split(",")]
    kept = [item for item in items if len(item) > 3 or item in present]
    if kept != items and not found[1].startswith("simp_all"):
        kept.append("*")
    return f"{found[1]} [{', '.join(kept)}]"


def _versions(precedent: Precedent, goal: GoalFacts, context: Context, text: str) -> list[str]:
    text = renamed(precedent.variables, goal, text)
    theirs, ours = (set(re.split("[._]", name)) for name in (precedent.name, context.declaration))
    mirror = [mirrored(text)] if any(MIRROR.get(word) in ours for word in theirs - ours) else []
    return list(dict.fromkeys((*mirror, analogy(precedent.name, context.declaration, text), text)))


def _as_tactics(precedent: Precedent) -> str:
    if precedent.steps:
        return textwrap.dedent(precedent.proof)
    first, *rest = precedent.proof.strip().split("\n")
    return "\n".join([f"exact {first}", *(f"  {line}" for line in rest)])


@rule()
def similar_proof(goal: GoalFacts, context: Context) -> Offers:
    """The whole of it, its beginnings, and its rewrites in any order."""
    if len(context.path) >= MAX_DEPTH or not context.path.has_only(Effect.INTRODUCES):
        return
    for position, precedent in enumerate(context.precedents):
        cost = 0.4 + rank_cost(position)
        for text in _versions(precedent, goal, context, _as_tactics(precedent)):
            yield Move(read(text), cost - 0.3, cost + 0.2, Effect.CHANGES, USUAL.up_to(12_000))
            for stop in [found.start() for found in re.finditer(r"\n(?=\w)", text)][:4]:
                yield Move(read(text[:stop]), cost + 0.3, cost + 0.3, Effect.CHANGES)
            if len(items := _rewrites(_alone(text))) > 2:
                yield Move(Simp().given(items), cost + 0.3, cost + 0.4, Effect.SIMPLIFIES)


def _alone(step: str) -> str:
    """On one line, unless it has a block. A branch's steps are listed anyway, so it is left out."""
    header = re.sub(r"(?s)\s+with\s+\|.*", "", textwrap.dedent(step))
    return header if re.search(r"\bby\b", header) else " ".join(header.split())


def _rewrites(step: str) -> list[str]:
    """The items of a plain `rw […]`."""
    if not (found := re.fullmatch(r"rw \[(.*)\]", step)) or not is_closed(found[1]):
        return []
    pieces = found[1].split(", ")
    ends = [n for n in range(1, len(pieces) + 1) if is_closed(", ".join(pieces[:n]))]
    return [", ".join(pieces[start:stop]) for start, stop in itertools.pairwise([0, *ends])]


@functools.lru_cache(maxsize=256)
def single_steps(steps: tuple[str, ...]) -> tuple[str, ...]:
    """Each item of a `rw` is one."""
    whole = map(_alone, steps)
    found = (x for step in whole for x in [f"rw [{item}]" for item in _rewrites(step)] or [step])
    return tuple(x for x in found if len(x) < LONGEST and not re.match(r"(·|case|next)\W", x))


def _adapted(precedent: Precedent, goal: GoalFacts, context: Context, step: str) -> list[Tactic]:
    versions = _versions(precedent, goal, context, step)
    return [read(_without_strangers(text, goal)) for text in versions]


def _nearest(context: Context) -> list[Precedent]:
    above = [each for each in context.precedents if not each.module]
    return (above or list(context.precedents))[:6]


@rule()
def similar_step(goal: GoalFacts, context: Context) -> Offers:
    if len(context.path) >= MAX_DEPTH:
        return
    for position, precedent in enumerate(_nearest(context)):
        cost = 0.4 + rank_cost(position)
        for number, step in enumerate(single_steps(precedent.steps)[:8]):
            # A proof's first step is the likeliest one at the hole's own goal.
            start = cost - 0.4 * (not number and context.path.has_only(Effect.INTRODUCES))
            for tactic in _adapted(precedent, goal, context, step):
                yield Move(tactic, start + 0.7, start + 0.6, Effect.CHANGES)


def _place_in(precedent: Precedent, context: Context) -> tuple[int, int] | None:
    """The number of its step that the path took last, and how many other steps came since."""
    steps, name = single_steps(precedent.steps), precedent.name
    for since, taken in enumerate(context.path.tactics[::-1][:MAX_DETOUR]):
        for number, step in enumerate(steps):
            if " " in step and taken.endswith((step, analogy(name, context.declaration, step))):
                return number, since
    return None


@rule()
def next_step(goal: GoalFacts, context: Context) -> Offers:
    """Once a step of a similar proof has worked here, go on as that proof does."""
    for position, precedent in enumerate(_nearest(context)):
        if place := _place_in(precedent, context):
            number, since = place
            start = 0.15 + 0.5 * rank_cost(position) + 0.2 * since
            later = dict.fromkeys(single_steps(precedent.steps)[number + 1 :])
            for distance, step in enumerate(list(later)[:10]):
                cost = start + 0.5 * rank_cost(distance)
                for tactic in _adapted(precedent, goal, context, step):
                    yield Move(tactic, cost, 0.6 * cost, Effect.FOLLOWS)


@rule(lemmas=["OrderDual"])
def dual_theorem(goal: GoalFacts, context: Context) -> Offers:
    """A theorem about an order is also one about the opposite order."""
    if not (context.present(["OrderDual"]) and context.path.has_only(Effect.INTRODUCES)):
        return
    types = {x.name for x in goal.locals if x.is_type}
    for position, precedent in enumerate(context.precedents[:4]):
        shared = [name for name, head in precedent.variables if head == "Sort" and name in types]
        for chosen in dict.fromkeys((*zip(shared), tuple(shared))) if shared else ():
            duals = " ".join(f"({name} := {name}ᵒᵈ)" for name in chosen)
            tactic = OnAll(Raw("apply", f"{precedent.name} {duals}"), Raw("assumption"))
            yield Move(tactic, 0.6 + rank_cost(position), budget=UNIFYING)
