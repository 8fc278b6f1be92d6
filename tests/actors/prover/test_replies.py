import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.prover.replies import candidates, scoped

HEAD = "theorem t (n : Nat) : p n :="


def fenced(code):
    return f"Some words.\n```lean4\n{code}\n```\nMore words."


CASES = {
    "a whole file": (
        fenced(f"import Mathlib\nopen Nat\ndef p := 1\n{HEAD} by\n  intro h\n  simp"),
        ["intro h\nsimp"],
    ),
    "another statement": (
        fenced("theorem t (h : False) : p 0 := by exact h.elim"),
        ["exact h.elim"],
    ),
    "a term": (fenced(f"{HEAD}\n  ⟨1, rfl⟩"), ["exact ⟨1, rfl⟩"]),
    "no fence": ("  intro h\n  simp\n", ["intro h\nsimp"]),
    "inline code": ("`omega`", ["omega"]),
    "a leading by": (fenced("by\n  simp"), ["simp"]),
    "the last block first": (fenced("rfl") + fenced("simp") + fenced("rfl"), ["rfl", "simp"]),
    "drafts in reasoning": (f"<think>{fenced('rfl')}</think>{fenced('simp')}", ["simp"]),
    "an unclosed fence": ("```lean\nsimp", ["simp"]),
    "the task repeated": (fenced(f"{HEAD} by\n  sorry"), []),
    "comments": (fenced(f"/- {HEAD} by rfl /- -/ -/\n{HEAD} by\n  -- why\n  simp -- so"), ["simp"]),
    "commands after": (fenced(f"{HEAD} by\n  simp\n#print axioms t\nend A"), ["simp"]),
    "a let in the statement": (fenced("theorem t : let k := 1; k = 1 := by simp"), ["simp"]),
    "a first tactic on the same line": (
        fenced(f"{HEAD} by cases n with\n  | zero => rfl\n  | succ k => simp"),
        ["cases n with\n  | zero => rfl\n  | succ k => simp"],
    ),
    "helpers": (
        fenced(f"lemma spare : r := x\nlemma A.h (k) : q k := by\n  simp\n{HEAD} A.h n"),
        ["have A_h (k) : q k := by\n  simp\nexact A_h n"],
    ),
}


@pytest.mark.parametrize(("reply", "expected"), CASES.values(), ids=CASES)
def test_the_proof_is_taken_out(reply, expected):
    assert candidates(reply, "t", f"{HEAD} by\n  ") == expected


def test_a_theorem_of_the_file_is_not_restated():
    reply = fenced(f"theorem old : q := sorry\n{HEAD} by simp [old]")
    assert candidates(reply, "t", known=["old"]) == ["simp [old]"]


def test_a_nested_hole_gets_only_its_own_part():
    before = f"{HEAD} by\n  have h : q := by\n    "
    assert candidates(fenced(f"{before}intro k\n    simp\n  exact f h"), "t", before) == [
        "intro k\nsimp"
    ]


pieces = [
    "```",
    "lean\n",
    "\n",
    "  ",
    "theorem t",
    ":=",
    " by",
    "import A\n",
    "/-",
    "-/",
    "(",
    "simp",
    "</think>",
]


@given(st.lists(st.sampled_from(pieces)).map("".join))
def test_no_reply_brings_a_command_or_a_blank_candidate(reply):
    for proof in candidates(reply, "t", f"{HEAD} by "):
        assert proof.strip()
        assert "\nimport " not in proof


def test_what_a_model_opens_above_its_theorem_is_carried_over():
    above = "open Real Nat\nset_option maxHeartbeats 0\nset_option maxRecDepth 900 in"
    assert scoped(fenced(f"{above}\n{HEAD} by simp"), ["simp"]) == [
        "open Real Nat in\nsimp",
        "open Real Nat in\nset_option maxRecDepth 900 in\nsimp",
    ]
    assert scoped(fenced(f"{HEAD} by simp"), ["simp"]) == []
