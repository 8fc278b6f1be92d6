"""Whole proofs to try, from a goal's shape and the lemmas found. Cheap ones first. Pure."""

from collections.abc import Iterator, Sequence

from messages.lean import Lemma, Shape
from messages.tactics import (
    grind,
    induction_variables,
    may_be_arithmetic,
    named,
    own_definitions,
    simp_names,
    using,
)

Candidate = tuple[str, float, str]
"""A tactic, the confidence in it, and why it is worth trying."""


def _with_lemmas(lemmas: Sequence[Lemma], own: Sequence[str]) -> Iterator[Candidate]:
    for lemma in [lemma for lemma in lemmas if lemma.applies][:3]:
        yield f"apply {lemma.name}", 0.6, "the lemma's conclusion is the goal"
    for lemma in [lemma for lemma in lemmas if lemma.forward][:3]:
        yield f"rw [{lemma.name}]", 0.4, "the lemma's left side is in the goal"
        if not lemma.is_simp:
            yield using("simp", (*own, lemma.name)), 0.4, "the lemma's left side is in the goal"
    for lemma in [lemma for lemma in lemmas if lemma.backward][:2]:
        yield f"rw [← {lemma.name}]", 0.3, "the lemma's right side is in the goal"


def closers(shape: Shape, lemmas: Sequence[Lemma], tactics: Sequence[str]) -> Iterator[Candidate]:
    """`tactics` are those beyond core Lean that the file's imports provide."""
    own = own_definitions(shape)
    has_facts = any(x.is_proof for x in shape.locals)
    yield "rfl", 0.2, "both sides may compute to the same"
    if has_facts:
        yield "assumption", 0.1, "a hypothesis may be the goal"
    rules = simp_names(shape, own)
    yield using("simp", rules), 0.4, "simplify, unfolding the project's own definitions"
    if has_facts:
        yield using("simp_all", rules), 0.4, "simplify with the hypotheses too"
    yield from _with_lemmas(lemmas, rules)
    if may_be_arithmetic(shape):
        yield "omega", 0.2, "the goal may be linear arithmetic"
    if not shape.locals:
        yield "decide", 0.5, "the goal has no variables"
    for tactic in tactics:
        yield tactic, 0.3, "the file's imports provide it"
    yield grind(shape, own), 0.4, "congruence, arithmetic and case analysis together"


def inductions(shape: Shape) -> Iterator[Candidate]:
    own = own_definitions(shape)
    openings = [f"induction {x.name}" for x in induction_variables(shape)[:2]]
    openings += [
        f"fun_induction {call.text}"
        for call in shape.calls[:1]
        if call.recursive and call.function in own
    ]
    small = [x for x in shape.locals if len(x.constructors) > 1 and not x.recursive]
    openings += [f"cases {x.name}" for x in small[:2]]
    # Without a definition to unfold, `grind` is slow to fail: the search gets to it later.
    simp = using("simp_all", simp_names(shape, own))
    for closer in (simp, *([grind(shape, own)] if own else [])):
        for opening in openings:
            yield named(shape, f"{opening} <;> {closer}"), 0.4, "follow the data's constructors"
