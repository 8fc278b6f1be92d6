import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lean_pool.text.wrapping import wrap
from messages.tactics import indent

STATEMENT = "example (a b : Nat) (h : a ≤ b) : a ≤ b + 1 ∧ a ≤ b + 1 := by"
STEP = "Nat.le_trans (Nat.le_trans (m := b) h (Nat.le_refl b)) (Nat.le_succ b)"
PROOFS = [
    f"exact ⟨{STEP}, {STEP}⟩",
    f"constructor\n· exact {STEP}\n· exact {STEP}",
    f"refine And.intro ({STEP}) ?_ <;> omega",
    f"have key : ∀ (x y : Nat), {'x ≤ y → ' * 8}x ≤ y + 1 := by\n  omega\nomega",
    f"obtain ⟨left, right⟩ := And.intro ({STEP}) ({STEP})\nexact ⟨left, right⟩",
    f"simp only [and_self, {', '.join(['Nat.le_succ_of_le h'] * 6)}]",
]


def test_lean_accepts_terms_statements_and_lists_at_every_width(lean):
    wrapped = [(wrap(proof, width), width) for proof in PROOFS for width in range(50, 80)]
    assert all(len(line) <= width for text, width in wrapped for line in text.split("\n"))
    text = "\n".join(f"{STATEMENT}\n{indent(proof, '  ')}" for proof in dict(wrapped))
    run = subprocess.run([lean, "--stdin"], input=text, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_a_term_is_broken_between_its_outermost_parts():
    assert wrap(PROOFS[0], 98) == f"exact ⟨{STEP},\n  {STEP}⟩"


@pytest.mark.parametrize(
    "line",
    [
        'exact f "a b c d e f g h i j k l m n o p"',
        "exact f a b c d e f g h i j (by intro x y z)",
        "exact { first := f a b c d e f, second := g a b }",
        "exact let x := f a b c d e f g h i j k l m n o",
        "repeat apply f a b c d e f g h i j k l m n o p",
        "rfl -- a b c d e f g h i j k l m n o p q r s t",
    ],
)
def test_a_line_whose_columns_or_spaces_matter_stays_whole(line):
    assert wrap(line, 30) == line


@given(st.sampled_from(PROOFS), st.integers(-5, 120))
def test_only_spaces_change(proof, width):
    assert wrap(proof, width).split() == proof.split()
