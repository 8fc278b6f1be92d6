"""The pure checks that stand between a proof and the user's file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lean_pool.text.blocks import Span
from lean_pool.text.hidden import admitting_words
from lean_pool.text.layout import with_old_steps
from lean_pool.text.merging import moved
from lean_pool.text.preservation import loss, lost_comments
from messages.lean import BrokenProof
from messages.tactics import uses_any

FILE = "theorem a : p := by\n  {}\n\n-- about b\ntheorem b : q := rfl\n"


def span(text, part, after=""):
    start = text.index(after + part) + len(after)
    return Span(start, start + len(part))


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("simp -- why", "-- why\n  omega", None),
        ("simp -- why", "sorry\n  -- simp -- why", None),
        ("simp /- why\n   so -/ at h", "/- why\n  so -/\n  omega", None),
        ("simp -- why\n  rfl", 'trace "-- why"', "the comment `why`"),
        (
            "-- step\n  simp\n  -- step\n  rfl",
            "-- step\n  -- step two\n  rfl",
            "the comment `step`",
        ),
        ("simp", "omega /-", "`theorem b`"),
        ('trace "a\n  b"', "omega", "the text after an unclosed quote or comment"),
        ("simp\n  def c := 1", "omega", "a command that follows a proof"),
    ],
)
def test_a_new_proof_may_replace_only_steps(old, new, lost):
    original = FILE.format(old)
    assert loss(original, FILE.format(new), [span(original, old)]) == lost


def test_a_command_that_only_lean_knows_is_no_part_of_a_proof():
    original = FILE.format(old := "simp\n  fact c")
    arguments = original, FILE.format("omega"), [span(original, old)]
    assert (loss(*arguments), loss(*arguments, [(3, 2)])) == (
        None,
        "a command that follows a proof",
    )


@given(st.data())
def test_any_character_that_goes_outside_the_spans_is_noticed(data):
    original, patched = FILE.format("sorry"), FILE.format("omega")
    own = span(patched, "omega")
    at = data.draw(st.sampled_from([*range(own.start - 2), *range(own.stop, len(patched))]))
    assert loss(original, patched[:at] + patched[at + 1 :], [span(original, "sorry")])


@given(st.lists(st.sampled_from(["simp", "· rfl -- done", "-- step", "  exact h /- so -/", "  "])))
def test_a_sketch_keeps_every_line_of_the_proof_that_it_cuts(lines):
    text = "\n".join(["intro h", *lines, "omega"])
    broken = BrokenProof(line=1, column=0, text=text, is_term=False, error="", error_line=1)
    for ends_line in (True, False):
        kept = with_old_steps(broken, "intro h\nsorry", ends_line=ends_line)
        assert all(kept.count(line.strip()) >= lines.count(line) for line in lines)
        assert kept.endswith("omega" if ends_line else "sorry") and not lost_comments(text, kept)


BOTH = "theorem t : p ∧ q := ⟨sorry, sorry⟩\n\ndef d := 1\n"


@pytest.mark.parametrize(
    ("now", "second"),
    [
        (BOTH.replace("⟨sorry", "⟨by simp [a, b]"), "sorry"),
        (BOTH.replace("⟨sorry", "⟨by\n  have := sorry\n  exact ⟨sorry, h⟩"), "sorry"),
        (BOTH.replace("sorry⟩", "by rfl⟩"), "replaced"),
        (BOTH.replace("p ∧ q", "q ∧ p"), None),
        (BOTH.replace(":= 1", ":= 2"), None),
        (BOTH + "-- a note\n", None),
    ],
)
def test_a_hole_is_found_again_only_where_just_proofs_have_changed(now, second):
    own = span(BOTH, "sorry", ", ")
    found = moved(BOTH, now, [own])
    if second == "sorry":
        assert found == {own: Span(now.rindex("sorry"), now.rindex("sorry") + 5)}
    else:
        assert isinstance(found[own], str) if second else found is None


def test_a_macro_for_sorry_is_known_by_its_keyword():
    text = 'macro "later" : tactic => `(tactic| sorry)\nmacro "done!" : tactic => `(tactic| rfl)\n'
    assert admitting_words([text, 'notation "TODO" => sorry']) == {"later", "TODO"}


def test_a_tactic_that_a_file_lacks_may_be_the_name_of_something_else():
    steps = (
        "ring",
        "simp <;> ring",
        "· intro h\n  (ring)",
        "first | rfl | ring",
        "exact (by ring)",
    )
    names = ("simp [a,\n  ring]", "induction ring", "exact f (ring x)", "exact fun x => ring x")
    assert [text for text in (*steps, *names) if uses_any(text, {"ring"})] == list(steps)
