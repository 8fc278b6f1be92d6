"""The pure edits, and what runs again after one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lean_pool.repair.changes import changes
from lean_pool.repair.syntax import with_new_binders
from lean_pool.repair.uses import applications, fix_between, fixed
from lean_pool.text.blocks import Span, blocks, links
from lean_pool.text.editing import spliced, without
from lean_pool.text.layout import with_comments
from lean_pool.text.lexer import comments, words
from lean_pool.text.preservation import loss
from messages.lean import Fix, WrittenProof

STEPS = st.lists(
    st.tuples(
        st.sampled_from(["", "-- above\n"]),
        st.sampled_from(
            ["s{}", "s{} [a,\n  b]", "s{} <;>\n-- within\nt", "have s{} := by\n  t\n  u"]
        ),
        st.sampled_from(["", " -- beside"]),
    ),
    min_size=2,
    max_size=5,
)


def proof_of(steps):
    text = "\n".join(f"{a}{step.format(n)}{b}" for n, (a, step, b) in enumerate(steps))
    return text.removeprefix("-- above\n").removesuffix(" -- beside")


def steps_of(proof):
    return [step.of(proof) for step in blocks(proof)[0]]


@given(STEPS, st.data())
def test_dropping_or_replacing_a_step_leaves_the_others_and_a_repair_keeps_comments(steps, data):
    proof, at = proof_of(steps), data.draw(st.integers(0, len(steps) - 1))
    block, texts = blocks(proof)[0], steps_of(proof)
    old = WrittenProof(line=1, column=0, text=proof, is_term=False)
    for edited, put in (
        (without(proof, block, at, at + 1), []),
        (spliced(proof, block, at, at + 1, "new"), ["new"]),
    ):
        assert steps_of(edited) == [*texts[:at], *put, *texts[at + 1 :]]
        assert sorted(comments(with_comments(old, edited))) == sorted(comments(proof))
        assert words(with_comments(old, edited)) == words(edited)


def test_the_comments_of_replaced_steps_go_where_those_were():
    text = "a\n-- one\nb\nc\n· d -- two\n  e\nf"
    old = WrittenProof(line=1, column=0, text=text, is_term=False)
    assert with_comments(old, "a\nx\nc\n· y\nf") == "a\n-- one\nx\nc\n-- two\n· y\nf"


@pytest.mark.parametrize(
    ("at", "left"), [(0, "(b <;> c) <;>\n  d"), (1, "a <;>\n  d"), (2, "a <;> (b <;> c)")]
)
def test_a_link_goes_with_its_combinator(at, left):
    proof = "a <;> (b <;> c) <;>\n  d"
    assert without(proof, links(proof, Span(0, len(proof))), at, at + 1) == left


def test_only_shorten_may_drop_a_comment_and_only_within_a_proof():
    text = "-- about t\ntheorem t : p := by\n  a -- why\n  b\n"
    spans, short = [Span(text.index("a --"), len(text) - 1)], text.replace("a -- why\n  ", "")
    assert loss(text, short, spans) == "the comment `why`"
    assert loss(text, short, spans, shortens=True) is None
    assert loss(text, short.removeprefix("-- about t\n"), spans, shortens=True)


def test_applications_are_read_with_their_arguments():
    proof = "exact ⟨f x (g .a y).1 ↑z, h.symm⟩"
    found = applications(proof, Span(0, len(proof)))
    assert [[part.of(proof) for part in (each.head, *each.arguments)] for each in found] == [
        ["f", "x", "(g .a y).1", "↑z"],
        ["g", ".a", "y"],
        ["h.symm"],
    ]


@pytest.mark.parametrize(
    ("old", "new", "other", "mended"),
    [
        ("rw [a_b]", "rw [b_a]", "exact (a_b x).symm", "exact (b_a x).symm"),
        ("exact f a b", "exact f b a", "rw [f (f x y) z]", "rw [f z (f y x)]"),
        ("exact f a", "exact f _ a", "apply f (x + 1)", "apply f _ (x + 1)"),
    ],
)
def test_a_fix_carries_over_to_another_proof(old, new, other, mended):
    assert next(fixed(other, fix_between(old, new, Span(0, len(old))))) == mended


def test_only_sums_and_products_get_the_new_binder():
    old = "∑ i in s, ∏ (j : Fin (f [a, b])) in t i, ∫ x in a..b, ∑' k, ∑ l, x"
    assert with_new_binders(old) == old.replace("i in", "i ∈").replace(") in", ") ∈")


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("def f := 1 + 2", "def N.f := 3", [Fix(old="f", new="N.f")]),
        (
            "theorem f : a = b := x",
            "theorem g : a = b := y\ntheorem k : c := z",
            [Fix(old="f", new="g")],
        ),
        ("theorem f : a = b := x", "theorem g (n : Nat) : n < 2 ∨ p n := y", []),
        (
            "def f (a : A) {i} (b : B) (c : C) := 0",
            "def f (b : B) (n : N) (a : A) (c : C) := 0",
            [Fix(old="f", new="f", takes=2, arguments=(1, "_", 0))],
        ),
        (
            "class C where\n  f : ∀ a r, p a r",
            "class C where\n  f : ∀ r a, p a r",
            [Fix(old="C.f", new="C.f", takes=2, arguments=(1, 0))],
        ),
        ("inductive T | f | b", "inductive T | g | b", [Fix(old="f", new="g")]),
        ("theorem t (f : p) : p := x", "theorem t (hp : p) : p := x", [Fix(old="f", new="hp")]),
    ],
)
def test_two_versions_show_what_became_of_a_name(old, new, found):
    assert changes([old], [new], {"f", "t"}) == found
