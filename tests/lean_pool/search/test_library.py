"""What the search learns from a file's imports, and what it leaves alone."""

import contextlib

import pytest

from lean_pool.backend.process import Kills
from lean_pool.backend.questions import SuggestionsFor
from lean_pool.native.backend import Native
from lean_pool.search.explore import outline
from lean_pool.search.rules.precedents import mirrored
from lean_pool.text.naming import as_named
from lean_pool.text.proofs import proof_in
from messages import pool
from messages.lean import Place

QUOTIENT = """
structure Real where ofCauchy ::
  cauchy : Quot (fun _ _ : Nat => True)
def Real.floor (x : Real) : Nat := Quot.lift (fun _ => 0) (fun _ _ _ => rfl) x.cauchy
structure Point where
  x : Nat
"""


@pytest.fixture
def screen_at(source):
    def screen_at(text, **fields):
        file = source(text)
        request = pool.Describe(
            job="j", place=Place(source=file.digest(), hole=0), count=8, **fields
        )
        return backend.screen(file, request, lambda: False)

    with contextlib.closing(Native(Kills())) as backend:
        yield screen_at


def test_the_index_is_waited_for_only_if_the_plain_closers_fail(screen_at):
    easy = screen_at("example (a b : Nat) : a < a + b + 1 := sorry", closers_first=True)
    assert "omega" in [each.text for each in outline(easy, easy.request).offer.candidates]
    assert not easy.worker.is_indexed
    hard = screen_at("example (a b : Nat) : a * b = b * a := sorry", closers_first=True)
    assert outline(hard, hard.request).lemmas[0].name == "Nat.mul_comm"


def test_imported_proofs_vote_for_lemmas_and_are_read_from_their_sources(screen_at):
    screen = screen_at("example (a b c : Nat) : Nat.gcd (c * a) (b * c) = c * Nat.gcd a b := sorry")
    found = {each.name: each for each in screen.evidence(screen.roots()[0], 32)}
    assert found["Nat.mul_comm"].votes > 0
    assert "Iff.mp" not in found
    proofs = {each.name: each.proof.split() for each in screen.precedents(12)}
    assert "gcd_mul_left]" in proofs["Nat.gcd_mul_right"]


def test_nothing_is_learned_from_below_the_hole(screen_at):
    text = """opaque f : Nat → Nat
axiom odd_name : ∀ n : Nat, n ≠ n + 77
example : f 1 = f 1 + 0 := sorry
theorem below : f 1 = f 1 + 0 := by have := odd_name 0; rfl
"""
    screen = screen_at(text)
    assert "below" not in [each.name for each in screen.precedents(12)]
    assert not [x for x in screen.evidence(screen.roots()[0], 32) if x.votes and "odd" in x.name]


def test_a_lemma_whose_instance_is_lacking_is_not_offered(ask):
    text = """opaque size {α : Type} : α → Nat
class Tiny (α : Type) where
axiom size_tiny {α : Type} [Tiny α] (a : α) : size a = 0
example (b : Bool) : size b = 0 := sorry
instance : Tiny Bool := {}
example (b : Bool) : size b = 0 := sorry
"""
    offered = [ask(text, pool.Describe, hole, count=8).lemmas for hole in (0, 1)]
    assert ["size_tiny" in [x.name for x in lemmas] for lemmas in offered] == [False, True]


def test_a_type_built_on_a_quotient_is_not_taken_apart_unless_the_goal_does(ask_any):
    text = f"{QUOTIENT}example (r : Real) (p : Point) : r.floor = p.x := by\n  sorry\n"
    text += "example (r : Real) : r.cauchy = r.cauchy := by\n  sorry\n"
    closed, opened = (ask_any(text, pool.Describe, hole, count=1).goal for hole in (0, 1))
    assert {x.name: x.constructors for x in closed.locals} == {"r": (), "p": (1,)}
    assert [x.constructors for x in opened.locals] == [(1,)]


def test_only_the_tactics_that_a_file_has_are_offered(ask_any):
    hole = "example : 1 = 1 := sorry\n"
    text = f'{hole}macro "aesop" : tactic => `(tactic| rfl)\n{hole}'
    offers = [ask_any(text, pool.Describe, hole, count=1).offer for hole in (0, 1)]
    offered = [{each.text for each in offer.candidates} & {"aesop", "omega"} for offer in offers]
    assert offered == [{"omega"}, {"aesop", "omega"}]


@pytest.mark.parametrize(
    ("text", "proof"),
    [
        ("/-- A doc. -/\n@[simp] lemma t : p := by\n  simp\n  rfl\n", ("  simp\n  rfl", False)),
        ("theorem t (h : q := by simp) : p :=\n  f h\n", ("  f h", True)),
        ("theorem t : ∀ n, p n\n  | 0 => a\n", ("", False)),
        ("def moved := 3\n", ("", False)),
    ],
)
def test_a_proof_is_taken_from_a_theorems_text(text, proof):
    assert proof_in(text) == proof


def test_a_mirror_changes_lemmas_and_no_tactic():
    assert (
        mirrored("left\nexact le_sup_left.trans inf_top")
        == "left\nexact le_inf_right.trans sup_bot"
    )


def test_a_persons_words_become_those_of_names():
    assert as_named("commutativity of Nat.gcd") == "comm Nat.gcd"
    assert as_named("product") == "product"


def test_a_suggestion_stops_at_its_heartbeats(screen_at):
    screen = screen_at("""inductive Walk : Nat → Prop
  | zero : Walk 0
  | left : Walk (2 * n) → Walk n
  | right : Walk (2 * n + 1) → Walk n
  | far : Walk (3 * n) → Walk n
example : Walk 1 := sorry""")
    assert not screen.suggestions(SuggestionsFor(screen.roots()[0], "chain", (), (), 50))
    assert 50 <= screen.heartbeats < 100


def test_a_tactics_own_lemmas_are_offered_only_where_the_goal_has_its_notions(screen_at):
    def offered(text):
        screen = screen_at(text)
        return [each.name for each in screen.evidence(screen.roots()[0], 32)]

    monotone = "example : Lean.Order.monotone fun _ : Option Nat => some 1 := sorry"
    assert "Lean.Order.monotone_const" in offered(monotone)
    plain = offered("example (a b : Int) : a * (b + 1) = a * b + a := sorry")
    assert "Int.mul_add" in plain
    assert not [name for name in plain if name.startswith(("Lean.", "Int.Linear."))]
    own = (
        "theorem Lean.mine (n : Nat) : n * n = n ^ 2 := by grind\nexample : 3 * 3 = 3 ^ 2 := sorry"
    )
    assert "Lean.mine" in offered(own)


TERMS = {
    "an unknown middle": (": R 2 3", "drop (flip base)"),
    "an equivalence": ("(h : Q 2 ↔ R 1 1) (k : R 1 1) : Q 2", "h.mpr k"),
    "a definition in the target": ("(h : ∀ n, R n 0) : Covers 0", "fun _ => flip (h _)"),
    "a witness": (": ∃ n, R n 3 ∧ R 3 n", "⟨_, ⟨flip base, base⟩⟩"),
}


@pytest.mark.parametrize(("goal", "term"), TERMS.values(), ids=TERMS)
def test_a_term_is_composed_of_hypotheses_and_lemmas(screen_at, goal, term):
    screen = screen_at(f"""namespace Test
opaque R : Nat → Nat → Prop
opaque Q : Nat → Prop
opaque join : Nat → Nat → Nat
def Covers (a : Nat) := ∀ n, R a n
axiom flip {{a b : Nat}} : R a b → R b a
axiom drop {{a b c : Nat}} : R (join a b) c → R a c
axiom base : R 3 (join 2 5)
example {goal} := sorry""")
    root = screen.roots()[0]
    wanted = SuggestionsFor(root, "compose", ("Test.flip", "drop", "base"), (), 5000)
    (found,) = screen.suggestions(wanted)
    assert found.tactic.replace("Test.", "") == f"exact {term}"
    assert screen.run(root, [found.tactic], None)[0].closed


CHAINS = {
    "from both sides": (": s (t (u 1)) = v (w 1)", "rw [sv, tu, ← wu]"),
    "with a premise": ("(h : Q 2) : w (t (u 2)) = 5", "rw [tu, ← small _ h]"),
    "with a premise that is a lemma": (": w (t (u 7)) = 5", "rw [tu, small _ seven]"),
    "to a hypothesis": ("(h : Q (v (u 3))) : Q (s (t (u 3)))", "rw [sv, tu]\nexact h"),
}


@pytest.mark.parametrize(("goal", "first"), CHAINS.values(), ids=CHAINS)
def test_a_chain_of_rewrites_is_found_and_lean_accepts_it(screen_at, goal, first):
    functions = "".join(f"opaque {name} : Nat → Nat\n" for name in "stuvw")
    screen = screen_at(f"""{functions}opaque Q : Nat → Prop
axiom tu (n : Nat) : t (u n) = u n
axiom sv (n : Nat) : s n = v n
axiom wu (n : Nat) : u n = w n
axiom small (n : Nat) (h : Q n) : w (u n) = 5
axiom seven : Q 7
example {goal} := sorry""")
    root = screen.roots()[0]
    wanted = SuggestionsFor(root, "rewrites", ("tu", "sv", "wu", "small", "seven"), (), 5000)
    texts = [each.tactic for each in screen.suggestions(wanted)]
    assert texts[0] == first
    assert screen.run(root, texts[:1], None)[0].closed


def test_a_functions_first_theorem_waits_for_no_lemma_unless_a_model_will_read_them(ask):
    text = """def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2
example (n : Nat) : double n = 2 * n := sorry"""
    alone, helped = (
        ask(text, pool.Describe, count=8, closers_first=True, is_for_model=each)
        for each in (False, True)
    )
    assert (len(alone.lemmas), len(helped.lemmas)) == (0, 8)
    assert "induction n <;> grind [double]" in [each.text for each in alone.offer.candidates]
