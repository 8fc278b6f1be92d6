"""Each rule alone, on one goal. Those that need Mathlib are in tests/mathlib."""

import contextlib

import pytest

from lean_pool.backend.process import Kills
from lean_pool.native.backend import Native
from lean_pool.search.moves import Effect
from lean_pool.search.rules import RULES
from messages.lean import Lemma
from messages.pool import Hints, Steering
from tests.mathlib.rule_cases import CASES as WITH_MATHLIB
from tests.rules import Case, file_of, outcomes

ABOVE = """\
opaque f : Nat → Nat
opaque g : Nat → Nat
opaque P : Nat → Prop
axiom f_eq (n : Nat) : f n = g n
axiom p_f (n : Nat) : P (f n)
opaque weight : Bool → Nat
@[simp] theorem wrong (b : Bool) : weight b = 7 := sorry
theorem odd (n : Nat) : ∃ a b, a * a = b * b + (2 * n + 77) := by
  refine ⟨n + 39, n + 38, ?_⟩
  grind
def double (n : Nat) := n + n
def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs
def totalFrom : List Nat → Nat → Nat
  | [], a => a
  | x :: xs, a => totalFrom xs (a + x)
def turn : List Nat → List Nat
  | [] => []
  | x :: xs => turn xs ++ [x]
inductive Halves : Nat → Nat → Prop
  | zero : Halves 0 0
  | more : Halves n h → Halves (n + 2) (h + 1)
class Unital (α : Type) extends Mul α where
  unit : α
  mul_unit : ∀ a : α, a * unit = a
structure Bag where
  items : List Nat
instance : Membership Nat Bag := ⟨fun bag n => n ∈ bag.items⟩
def Grows (h : Nat → Nat) := ∀ n, n < h n
def checked (n : Nat) : Except String Nat := do
  if n = 0 then throw "none"
  return n
axiom p_somewhere (n : Nat) (h : P n) : ∃ k, f k = n
axiom g_small (n : Nat) (h : P (n + 9)) : g n < 5
"""
EXPOSED = (Effect.EXPOSES,)
LOOP = "(forIn (m := Id) xs 0 fun _ s => pure (.yield (s + 1))).run"
ODD = "(k : Nat) : ∃ a b, b * b + 77 + k * 2 = a * a"
FIRST_STEP = "refine ⟨n + 39, n + 38, ?_⟩"
FOUR = tuple(Lemma(name=x) for x in ("f_eq", "Fin.val_succ", "Nat.gcd_comm", "Nat.lcm_comm"))


def hinted(**hints):
    return Steering(hints=Hints(**hints))


CASES = {
    "typed_tactics": Case("(n : Nat) : double n = 2 * n", "grind [double]"),
    "old_ending": Case(": P (f 1)", "exact p_f 1", steering=hinted(endings=("exact p_f 1",))),
    "old_step": Case(": f 1 < 3", "rw [f_eq]", steering=hinted(steps=("rw [f_eq]",))),
    "old_lemmas": Case(": f 1 = g 1", "simp [f_eq]", steering=hinted(lemmas=("f_eq",))),
    "rfl": Case(": double 2 = 4", "rfl"),
    "assumption": Case("(h : P 1) : P 1", "assumption"),
    "simp": Case(": double 0 = 0", "simp [double]"),
    "apply_lemma": Case("(a : Nat) : P (f a)", "apply p_f"),
    "rewrite_with_lemma": Case("(a : Nat) : f a < 3", "rw [f_eq]"),
    "simp_with_lemma": Case("(a : Nat) : f a < 3", "simp [f_eq]"),
    "simpa_using_lemma": Case("(a : Nat) : True ∧ P (f a)", "simpa using p_f .."),
    "grind_with_lemmas": Case("(a : Nat) : f a ≤ g a", "= f_eq", steering=Steering(lemmas=FOUR)),
    "induction_then_grind": Case("(xs : List Nat) : total (xs ++ [0]) = total xs", "<;> grind"),
    "simp_without_holes": Case(
        "(b : Bool) : weight b + 0 = weight b", "-wrong", steering=Steering(strict=True)
    ),
    "omega": Case("(a : Nat) : a < a + 1", "omega"),
    "decide": Case(": 3 < 4", "decide"),
    "grind": Case("(a b : Nat) (h : a * a = b) : b = a * a", "grind"),
    "grind_with_definitions": Case("(n : Nat) : double n % 2 = 0", "grind [double]"),
    "unfold_program": Case("(n : Nat) : P (double n)", "simp? only [double"),
    "loop_over_list": Case(
        "(n : Nat) : P (forIn (m := Id) (0...n) 0 fun _ s => pure (.yield (s + 1))).run",
        "have range",
        EXPOSED,
    ),
    "inner_loop": Case(
        f"(xs : List Nat) : ∀ s t : Nat, s + 0 = t - 0 → P {LOOP}",
        "revert t",
        (*EXPOSED, Effect.STATES_INVARIANT),
    ),
    "grind_condition": Case("(n : Nat) : double n % 2 = 0", "grind", EXPOSED),
    "grind_with_hints": Case("(a b : List Nat) : (a ++ b).Perm (b ++ a)", "List.perm_iff_count"),
    "simp_with_hints": Case("(n : Nat) : P (List.range (n + 1)).sum", "List.range_succ"),
    "product_facts": Case("(a b : Int) (h : 0 < a) (k : b < 0) : a * b < 0", "Int.mul_neg_of_pos"),
    "small_cases_of_factor": Case("(n : Nat) : n * (n - 1) + n = n * n", "rcases n with _ | _"),
    "ext_by_position": Case("(a b : Nat) : (a ||| b) &&& a = a", "Nat.eq_of_testBit_eq"),
    "one_way_to_index": Case("(a : Array Nat) (h : 0 < a.size) : a[0] = a[0]!", "getElem!_pos"),
    "array_reads": Case("(a : Array Nat) : P (a.push 1)[0]!", "Array.getElem?_push"),
    "unfold_rare_function": Case(
        "(a : Array Nat) : P (a.eraseIdx! 0).size", "Array.eraseIdx!", EXPOSED
    ),
    "fun_induction_then_grind": Case(
        "(xs : List Nat) (a : Nat) : a ≤ totalFrom xs a", "fun_induction totalFrom xs a", EXPOSED
    ),
    "next_state": Case(
        "(x : Nat) (all done rest : List Nat) (h : all = done ++ x :: rest)\n"
        "    (ih : ∀ done, all = done ++ rest → P done.length) : P (done ++ [x]).length",
        "apply ih (done ++ [x])",
        (Effect.OPENS_LOOP,),
    ),
    "iterator_as_list": Case("(xs : List Nat) : P xs.iter.length", "length_toList_eq_length"),
    "code_points": Case("(c : Char) (h : c.isDigit) : c ≠ 'a'", "← Char.toNat_inj"),
    "string_as_list": Case("(s : String) : P s.toList.length", "generalize s.toList"),
    "unwrap": Case("(a b : Array Nat) : a = b", "rw [← Array.toList_inj]"),
    "machine_words": Case("(a b : BitVec 8) (h : a < b) : a ≠ b", "bv_omega"),
    "split_program": Case("(n : Nat) : P (if n < 2 then 0 else n)", "split", EXPOSED),
    "grind_with_laws": Case("[Unital α] (a : α) : a * Unital.unit = a", "Unital.mul_unit"),
    "grind_with_constructors": Case("(h : Halves n k) : Halves (n + 2) (k + 1)", "grind [Halves"),
    "eliminate": Case("(h : Halves n k ∧ P n) : P k", "obtain ⟨_, _⟩ := h"),
    "invert": Case("(h : Halves (n + 2) k) : P k", "cases h", (Effect.INDUCTS,)),
    "rule_induction": Case("(h : Halves n k) : n = 2 * k", "induction h"),
    "witness_from_other_side": Case(": (∃ n, P n) ↔ ∃ k, P (k + 0)", "forall_exists_index"),
    "intro": Case(": ∀ n, P n → P (n + 1)", "intro n h"),
    "constructor": Case(": P 0 ∨ P 1", "right"),
    "witness": Case("(n : Nat) : ∃ k, n < k", "refine ⟨n + 1, ?_⟩"),
    "ext": Case(": f = g", "ext"),
    "congr": Case("(a b : Nat) : f (a + b) = f (b + a)", "congr 1"),
    "split": Case("(n : Nat) : P (if n < 2 then 0 else n)", "by_cases hc : n < 2"),
    "simp_with_definition": Case("(n : Nat) : P (double n)", "simp [double]"),
    "unfold": Case("(n : Nat) : P (double n)", "unfold double"),
    "destructure": Case("(p : Nat × Nat) : P p.1", "rcases p with"),
    "cases_of_variable": Case("(b : Bool) : P b.toNat", "cases b"),
    "cases_of_hypothesis": Case("(a b : Nat) (h : a ∣ b) : P b", "obtain ⟨_, rfl⟩ := h"),
    "use_hypothesis": Case("(h : P 0 → P 1) : P 1", "apply h"),
    "similar_proof": Case(ODD, "refine ⟨k + 39, k + 38, ?_⟩\ngrind"),
    "similar_step": Case(ODD, "refine ⟨k + 39, k + 38, ?_⟩", (Effect.SIMPLIFIES,)),
    "next_step": Case("(k : Nat) : k * (k + 1) = k * k + k", "grind", taken=(FIRST_STEP,)),
    "induction": Case("(xs : List Nat) (a : Nat) : a ≤ totalFrom xs a", "xs generalizing a"),
    "fun_induction": Case("(xs : List Nat) : P (total xs)", "fun_induction total xs"),
    "induction_then_simp": Case(
        "(xs : List Nat) : total xs = xs.sum", "xs <;> simp_all [total]", is_before_search=True
    ),
    "chain": Case(": Halves 4 2", "more"),
    "compose": Case("(h : Grows g) (k : ∀ n, n < g n → P n ∧ P 0) : P 4", "(k _ (h _)).left"),
    "rewrite_chain": Case(
        "(h : ∀ n, f (g n) = n) (k : ∀ n, g (g n) = f n) : g (g (g 3)) = f (g (f (g 3)))",
        "rw [",
    ),
    "through_definition": Case(": Grows f", "intro n"),
    "tested_witness": Case(": ∃ k : Nat, k * k + k = 132", "11"),
    "loop_invariant": Case(f"(xs : List Nat) : {LOOP} = xs.length", "refine loop", EXPOSED),
    "recursion_invariant": Case("(xs : List Nat) : totalFrom xs 0 = total xs", "have key"),
    "spell_out_notation": Case("(n : Nat) : n ∈ Bag.mk [n, 3]", "change"),
    "run_monad": Case("(h : checked n = .ok k) : k = n", "MonadExceptOf.throw"),
    "induction_after_clearing": Case("(h : Halves n k) (p : P n) : n = 2 * k", "clear p"),
    "fun_induction_with_others": Case("(xs : List Nat) : (turn xs).length = xs.length", "turn xs"),
    "induction_by_lemmas": Case("(n : Nat) : P (List.finRange n).length", "List.finRange_succ"),
    "near_instance": Case("(h : ∀ n, P (n + 0)) (k : Nat) : P k", "simpa using h k"),
    "grind_with_instances": Case("(h : Grows f) (k : Nat) : k < f (f k)", "have := h (f k)"),
    "reason_forwards": Case("(h : P 7) : ∃ k, 3 < f k", "⟨w, hw⟩ := p_somewhere 7 h"),
    "missing_condition": Case("(k : Nat) : g k < 5", "by_cases hc : P (k + 9)"),
    "guess_lemma": Case("(xs : List Nat) : total (turn xs) = total xs", "have key"),
}


@pytest.fixture(scope="module")
def backend():
    with contextlib.closing(Native(Kills())) as backend:
        yield backend


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_offers_a_step_that_lean_accepts(backend, source, rule):
    found = outcomes(backend, source(file_of(ABOVE, CASES)), CASES, rule)
    assert any(found.values()), found


def test_every_rule_has_a_name_of_its_own_and_a_case():
    assert sorted(rule.name for rule in RULES) == sorted([*CASES, *WITH_MATHLIB])
