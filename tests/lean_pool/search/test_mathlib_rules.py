"""Mathlib's ways, on small tactics and types that have the same names and shapes as its own."""

import pytest

from lean_pool.search.rule import Context
from messages import pool
from messages.lean import GoalFacts, Local
from tests.rules import BY_NAME

LIBRARY = """
structure Real where ofCauchy ::
  cauchy : Quot (fun _ _ : Nat => True)
def Real.floor (x : Real) : Nat := Quot.lift (fun _ => 0) (fun _ _ _ => rfl) x.cauchy
structure Point where
  x : Nat
opaque P : Nat → Prop
opaque Q : Nat → Prop
opaque Bound : Prop → Prop
axiom by_clearing {n : Nat} : Bound (Q n) → P n
axiom by_ring {n : Nat} : Bound (Q n)
macro "field_simp" : tactic => `(tactic| refine by_clearing ?_)
macro "ring" : tactic => `(tactic| exact by_ring)
opaque gap : Int → Int → Int
axiom sq_nonneg (a : Int) : Bound (a = a)
axiom by_square {a b : Int} : Bound (a - b = a - b) → 0 ≤ gap a b
syntax "nlinarith" ("[" term,* "]")? : tactic
macro_rules | `(tactic| nlinarith [$hint]) => `(tactic| exact by_square $hint)
"""


def search(ask, goal):
    text = f"namespace Hidden\n{LIBRARY}end Hidden\nopen Hidden\nexample {goal} := by\n  sorry\n"
    # The axioms are the tactics' insides: the search is not to find them by name.
    text = text.replace("axiom by_", '@[deprecated Nat.add_zero (since := "")] axiom by_')
    return ask(
        "set_option linter.deprecated false\n" + text, pool.Explore, heartbeats=90_000, seconds=200
    )


def test_a_library_tactic_serves_as_a_step(ask_any):
    assert search(ask_any, "(n : Nat) : P n").proof == "field_simp\nring"


def test_nlinarith_is_given_squares(ask):
    assert search(ask, "(a b : Int) : 0 ≤ gap a b").proof == "nlinarith [sq_nonneg (a - b)]"


def test_a_type_built_on_a_quotient_is_not_taken_apart_unless_the_goal_does(ask_any):
    text = f"{LIBRARY}example (r : Real) (p : Point) : r.floor = p.x := by\n  sorry\n"
    text += "example (r : Real) : r.cauchy = r.cauchy := by\n  sorry\n"
    closed, opened = (ask_any(text, pool.Describe, hole, count=1).goal for hole in (0, 1))
    assert {x.name: x.constructors for x in closed.locals} == {"r": (), "p": (1,)}
    assert [x.constructors for x in opened.locals] == [(1,)]


def test_only_the_tactics_that_a_file_has_are_offered(ask_any):
    text = f"example : 1 = 1 := sorry\n{LIBRARY}example : 1 = 1 := sorry\n"
    offers = [ask_any(text, pool.Describe, hole, count=1).offer for hole in (0, 1)]
    offered = [{each.text for each in offer.candidates} & {"ring", "omega"} for offer in offers]
    assert offered == [{"omega"}, {"ring", "omega"}]


def variable(name, head, *, is_proof=False):
    flags = {"recursive": False, "in_target": True, "scrutinised": False}
    return Local(name=name, is_proof=is_proof, head=head, constructors=(), **flags)


def goal_with(head, *variables, casts=False):
    return GoalFacts(head=head, locals=variables, casts=casts)


@pytest.mark.parametrize(
    ("goal", "tactic"),
    [
        (goal_with("Eq", variable("h", "Eq", is_proof=True)), "linear_combination -h"),
        (goal_with("Eq", variable("h", "Eq", is_proof=True)), "norm_num at *"),
        (goal_with("P", variable("h", "P", is_proof=True), casts=True), "exact_mod_cast h"),
        (goal_with("P", variable("i", "Fin")), "fin_cases i"),
        (
            goal_with("P", variable("n", "Nat"), variable("h", "LT.lt", is_proof=True)),
            "interval_cases n",
        ),
        (goal_with("Or"), "by_contra hn"),
    ],
)
def test_a_goal_is_offered_what_suits_it_and_a_bare_one_is_not(goal, tactic):
    rule = BY_NAME[tactic.split()[0]]
    assert tactic in [move.tactic.text for move in rule.moves(goal, Context())]
    assert tactic not in [move.tactic.text for move in rule.moves(goal_with("False"), Context())]
