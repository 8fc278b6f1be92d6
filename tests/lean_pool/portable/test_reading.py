"""The pure parts that read what Lean prints. The older forms are those of Lean 4.9."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lean_pool.portable.constants import read_print
from lean_pool.portable.goals import FORALL, parse_goals, parse_term
from lean_pool.portable.premises import Statement
from lean_pool.portable.salvage import with_hole
from lean_pool.summary.facts import owner
from lean_pool.text.lines import Lines


def test_goals_are_split_and_their_long_lines_joined():
    first, second = parse_goals("case a\nx y✝ : Nat\nh :\n  Eq x\n    y✝\n⊢ P x\n\ncase b\n⊢ True")
    assert [(x.name, x.type) for x in first.variables] == [
        ("x", "Nat"),
        ("y✝", "Nat"),
        ("h", "Eq x y✝"),
    ]
    assert (first.target, second.variables) == ("P x", ())


def test_a_lemma_matches_by_its_sides():
    lemma = Statement(parse_term("∀ {α : Type u} (l : List α), Ne l List.nil → Eq (f (g l)) l"))
    assert lemma.term.head == FORALL and [name for name, _ in lemma.term.binders()] == [
        "α",
        "l",
        "_",
    ]
    assert lemma.occurs(0, parse_term("LT.lt (f (g (List.cons a b))) 3").subterms())
    assert not lemma.occurs(0, parse_term("LT.lt (f (h a)) 3").subterms())


@given(
    st.lists(
        st.sampled_from(
            ["∀", "fun", "match", "with", "|", "=>", "(", ")", "[", ":", ",", "→", "f", "let", "↑"]
        )
    )
)
def test_no_print_makes_the_parser_fail(pieces):
    assert all(term.head for term in parse_term(" ".join(pieces)).subterms())


@pytest.mark.parametrize(
    "text",
    [
        "structure Fin : Nat → Type\nnumber of parameters: 1\nconstructor:\n"
        "Fin.mk : {n : Nat} → (val : Nat) → LT.lt val n → Fin n\nfields:\nval : Nat",
        "structure Fin (n : Nat) : Type\nnumber of parameters: 1\nfields:\n  Fin.val : Nat\n"
        "constructor:\n  Fin.mk {n : Nat} (val : Nat) (isLt : LT.lt val n) : Fin n",
    ],
)
def test_a_structure_is_read_in_its_old_and_new_form(text):
    ((name, fields),) = read_print(text).constructors
    assert (name, [field.head for field in fields]) == ("Fin.mk", ["Nat", "LT.lt"])


def test_an_auxiliary_constant_belongs_to_its_declaration():
    names = ("_private.M.0.A.f._unary._proof_2", "A.f.match_1.splitter", "A.f.proof_3")
    assert set(map(owner, names)) == {"A.f"}


def test_the_servers_columns_are_utf16():
    assert Lines("a\n𝔸 b").lsp_offset({"line": 1, "character": 3}) == 4


def test_a_failing_step_and_the_rest_of_its_block_become_a_hole():
    proof = "constructor\n· intro h\n  exact bad\n  done\n· rfl"
    assert with_hole(proof, proof.index("bad"), unfinished=False) == (
        "constructor\n· intro h\n  all_goals sorry\n· rfl"
    )
