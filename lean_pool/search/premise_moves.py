"""The steps that use the lemmas which were retrieved for a goal. Pure."""

from collections.abc import Collection, Iterator, Sequence

from lean_pool.search.moves import (
    GRIND_BEATS,
    Move,
    Path,
    has_facts,
    has_lemmas,
    inductions,
    rank_cost,
    simp_tactic,
    unifying,
)
from lean_pool.search.program_moves import usual_hints
from messages.lean import Lemma, Shape
from messages.tactics import definitions_without_lemmas, grind, own_definitions, using

WHOLE_BEATS = 3000


def _consequences(shape: Shape, lemmas: Sequence[Lemma]) -> Iterator[Move]:
    """What follows from a hypothesis by the lemmas in its predicate's namespace."""
    pairs = (
        f"{x.name}.{last}"
        for space, _, last in (lemma.name.rpartition(".") for lemma in lemmas)
        for x in shape.locals
        if x.is_proof and space and f".{x.head}".endswith(f".{space}")
    )
    for position, fact in enumerate(list(dict.fromkeys(pairs))[:6]):
        cost = 0.4 + rank_cost(position)
        yield Move(f"simpa using {fact}", cost)
        yield Move(f"have := {fact}", cost + 0.3, cost + 0.3, kind="fact")


def premise_moves(shape: Shape, path: Path, lemmas: Sequence[Lemma]) -> Iterator[Move]:
    simp = simp_tactic(shape)
    for position, lemma in enumerate(lemmas):
        name, cost = lemma.name, 0.6 + 1.2 * rank_cost(position) + 0.3 * lemma.rests_on_sorry
        cost += 1.5 * max(0.0, 0.6 - lemma.score) - 0.5 * max(0.0, min(lemma.score, 1.4) - 0.6)
        known = (*path.carried, name)
        if lemma.applies:
            yield unifying(f"apply {name}", cost - 0.9, cost + 0.1, kind="apply")
            yield unifying(f"apply {name} <;> assumption", cost - 0.7)
            if has_facts(shape):
                yield unifying(
                    f"apply {name} <;> try assumption", cost - 0.5, cost + 0.1, kind="apply"
                )
        if (lemma.forward or lemma.in_hypothesis) and not lemma.is_simp:
            yield Move(using(simp, known), cost, cost, kind="simp", carries=(name,))
        if lemma.forward:
            yield unifying(f"rw [{name}]", cost - 0.5, cost - 0.1, kind="rewrite")
            if has_facts(shape) and not lemma.is_simp:
                tactic = using("simp", (*known, "*"))
                yield Move(tactic, cost + 0.6, cost + 0.2, kind="simp", carries=(name,))
        if lemma.backward:
            yield unifying(f"rw [← {name}]", cost + 0.4, cost + 0.4, kind="rewrite")
            yield Move(using(simp, (f"← {name}",)), cost + 0.5, cost + 0.5, kind="simp")
        if position < 12:
            yield Move(f"simpa using {name}", cost + 0.6)
            yield Move(f"simpa using {name} ..", cost + 0.7)
            yield Move(using("grind", (name,)), cost + 1.1, heartbeats=GRIND_BEATS)
            if not (lemma.forward or lemma.is_simp):
                yield Move(using(simp, known), cost + 0.5, cost + 0.3, kind="simp", carries=(name,))
            if not lemma.applies:
                yield unifying(f"apply {name}", cost - 0.3, cost + 0.3, kind="apply")
    yield from _consequences(shape, lemmas)
    rewriting = [x.name for x in lemmas if (x.forward or x.in_hypothesis) and not x.is_simp]
    for count in (2, 4, 8):
        if len(rewriting) >= count:
            tactic = using(simp, (*path.carried, *rewriting[:count]))
            yield Move(tactic, 0.5 + count / 20, 0.3 + count / 16, kind="simp")


def grind_with(shape: Shape, names: Sequence[str]) -> Iterator[Move]:
    """Rewrite rules start with `=`. The others get a try of their own, since `simp` skips them."""
    if facts := [name for name in names if not name.startswith("= ")][:5]:
        tactic = grind(shape, (*definitions_without_lemmas(shape), *facts))
        yield Move(tactic, 0.8, heartbeats=2 * GRIND_BEATS, kind="grind")
    for count, cost in ((4, 1.0), (10, 1.3), (20, 1.9)):
        if len(names) > count // 2:
            tactic = grind(shape, (*own_definitions(shape), *names[:count]))
            yield Move(tactic, cost, heartbeats=2 * GRIND_BEATS, kind="grind")
            if has_lemmas(shape):
                tactic = grind(shape, (*definitions_without_lemmas(shape), *names[:count]))
                yield Move(tactic, cost - 0.4, heartbeats=2 * GRIND_BEATS, kind="grind")


def whole_proofs(
    shape: Shape, path: Path, names: Sequence[str], existing: Collection[str]
) -> Iterator[Move]:
    """`grind` at the hole's own goal, alone and for every case of an induction.

    Step by step, the search would first change each case with `simp`.
    """
    if set(path.kinds) - {"intro"}:
        return
    known = (*definitions_without_lemmas(shape), *usual_hints(shape, existing))
    plain, informed = grind(shape, known), grind(shape, (*known, *names[:3]))
    yield Move(informed, 1.0, heartbeats=GRIND_BEATS, kind="grind")
    openings = [move for move in inductions(shape, path) if "\n" not in move.tactic]
    for position, opening in enumerate(sorted(openings, key=lambda move: move.cost)[:3]):
        for cost, closer in ((1.2, plain), (1.4, informed)):
            tactic = f"{opening.tactic} <;> {closer}"
            # It has several goals to close, so it starts with the longer limit of a retry.
            yield Move(tactic, cost + 0.1 * position, None, WHOLE_BEATS, "grind", retries=1)


def without_item(tactic: str, column: int) -> tuple[str, str] | None:
    """`t [a, b]` without the item at a column, and that item."""
    head, _, listed = tactic.partition(" [")
    items, start = listed.removesuffix("]").split(", "), len(head) + 2
    for item in items:
        if start <= column < start + len(item):
            return using(head, (other for other in items if other != item)), item
        start += len(item) + 2
    return None
