"""One goal for each rule that needs Mathlib."""

from tests.rules import Case

ABOVE = """\
open Finset
opaque f : ℝ → ℝ
opaque P : ℝ → Prop
axiom f_twice (x : ℝ) : f (f x) = x
theorem below_top {α : Type} [Lattice α] (a b c : α) (h : a ≤ b) : a ⊓ c ≤ b ⊔ c :=
  inf_le_right.trans le_sup_right
"""


CASES = {
    "norm_num": Case("(a : ℝ) : a < 2 + 2", "norm_num"),
    "ring": Case("(a b : ℝ) : (a + b) * (a - b) = a ^ 2 - b ^ 2", "ring"),
    "linarith": Case("(a b : ℝ) (h : a < b) : a < b + 1", "linarith"),
    "nlinarith": Case("(a : ℝ) (h : 1 < a) : a < a * a", "nlinarith"),
    "positivity": Case("(a : ℝ) : 0 < a ^ 2 + 1", "positivity"),
    "fun_prop": Case(
        "{X : Type} [TopologicalSpace X] (g : X → X) (h : Continuous g) :\n"
        "    Continuous fun x => g (g x)",
        "fun_prop",
    ),
    "abel": Case("{G : Type} [AddCommGroup G] (a b : G) : a + b - a = b", "abel"),
    "group": Case("{G : Type} [Group G] (a b : G) : a * b * b⁻¹ = a", "group"),
    "noncomm_ring": Case("{R : Type} [Ring R] (a b : R) : a * (b + a) = a * a + a * b", "noncomm"),
    "bound": Case("(a b : ℝ) (h : 0 ≤ a) (k : a ≤ b) : a ^ 3 ≤ b ^ 3", "bound"),
    "tauto": Case("(p q : Prop) (h : p ∧ q) : q ∨ p", "tauto"),
    "aesop": Case("(s t : Set ℕ) (x : ℕ) (h : x ∈ s ∩ t) : x ∈ t ∪ s", "aesop"),
    "gcongr": Case("(a b c : ℝ) : a + c ≤ b + c", "gcongr"),
    "field_simp": Case("(a b : ℝ) (h : a ≠ 0) : a * b / a = 3", "field_simp"),
    "sum_of_squares": Case("(a b : ℝ) : 12 * a * b ≤ 4 * a ^ 2 + 9 * b ^ 2", "(2 * a - 3 * b)"),
    "absolute_values": Case("(a : ℝ) (h : |a - 1| < 2) : a < 3", "abs_lt"),
    "linear_combination": Case(
        "(a b : ℝ) (h : a + b = 3) (k : a * b = 1) : a ^ 2 + b ^ 2 = 7", "(a + b + 3) * h - 2 * k"
    ),
    "solve_equations": Case("(a : ℝ) (h : a ^ 2 + 6 = 5 * a) : P a", "(a - "),
    "use_defining_equations": Case("(h : ∀ x, f x = x + 1) : f 2 < 4", "simp only [h]"),
    "exact_mod_cast": Case("(a b : ℕ) (h : a < b) : (a : ℝ) < b", "exact_mod_cast h"),
    "ring_nf": Case("(a : ℝ) : (a + 1) ^ 2 < 3", "ring_nf"),
    "push_cast": Case("(a b : ℕ) : ((a + b : ℕ) : ℝ) < 3", "push_cast"),
    "norm_cast": Case("(a b : ℕ) : (a : ℝ) < b", "norm_cast"),
    "zify": Case("(a b : ℕ) : 2 * a * b ≤ a * a + b * b", "zify"),
    "term_by_term": Case("(s : Finset ℝ) : ∑ x ∈ s, f x ≤ ∑ x ∈ s, x", "sum_le_sum"),
    "rearrange_sums": Case("(s : Finset ℝ) : P (∑ x ∈ s, (x + f x))", "sum_add_distrib"),
    "last_term": Case("(n : ℕ) : P (∑ i ∈ range (n + 1), f i)", "sum_range_succ"),
    "compute": Case(": ((range 300).filter (· % 7 = 3)).card = 43", "decide +kernel"),
    "interval_cases": Case("(n : ℕ) (h : n < 3) : n * n < 5", "interval_cases n"),
    "bound_variable": Case("(n : ℕ) (h : n * n + n = 30) : n = 5", "n ≤ 5"),
    "remainders": Case("(n : ℕ) : n ^ 2 % 4 ≠ 3", "n % 4"),
    "listed_set": Case("(S : Finset ℕ) (h : ∀ n, n ∈ S ↔ n * n < 70) : #S = 9", "S ⊆ Finset.range"),
    "induction_on_number": Case("(n : ℕ) (h : 4 ≤ n) : n * n ≤ 2 ^ n", "Nat.le_induction"),
    "periodic_powers": Case("(n : ℕ) : 13 ∣ 3 ^ (3 * n + 1) + 10", "% 3"),
    "roots_of_numerals": Case(": P (√12 + √9)", "√12 = 2 * √3"),
    "logarithms": Case(": P (Real.log 12)", "2 * Real.log 2 + Real.log 3"),
    "special_values": Case("(a : ℝ) (h : ∀ x, a * x ^ 2 = 3 * x * x) : P a", "h 1"),
    "standard_facts": Case("(a : ℝ) (h : 0 < a) : √a < Real.pi", "Real.sq_sqrt"),
    "prepared_arithmetic": Case("(n : ℕ) : (n + 1) ^ 2 - 1 = n * (n + 2)", "ring_nf"),
    "fin_cases": Case("(i : Fin 2) : i * i = i", "fin_cases i"),
    "open_hypotheses": Case("(h : ∃ x, P x) (k : P 0 ∧ P 1) : P 2", "⟨w, h⟩ := h"),
    "push_not": Case("(a : ℝ) : ¬ ∀ b, a < b", "push Not"),
    "by_contra": Case("(a : ℝ) : a = 0 ∨ a = 1", "by_contra! hn"),
    "missing_instance": Case(
        "{α : Type} [Fintype α] : 0 < Fintype.card α ∨ P 0", "isEmpty_or_nonempty α"
    ),
    "special_case": Case("(a : ℝ) : P (a / a)", "eq_or_ne a 0"),
    "filter_upwards": Case(
        "(l : Filter ℝ) (h : ∀ᶠ x in l, P x) : ∀ᶠ x in l, P (x + 0)", "filter_upwards [h]"
    ),
    "library_induction": Case("(s : Finset ℕ) : P s.card", "using Finset.induction"),
    "towards_lemma": Case(": ∀ x, P (f (f x))", "simp_rw [f_twice]"),
    "dual_theorem": Case(
        "{α : Type} [Lattice α] (a b c : α) (h : b ≤ a) : b ⊓ c ≤ a ⊔ c", "below_top (α := αᵒᵈ)"
    ),
    "arithmetic_with_instances": Case("(a : ℝ) (h : ∀ x, x < f x) : a < f (f a) + 1", "linarith ["),
}
