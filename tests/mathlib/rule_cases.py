"""One goal for each rule that needs Mathlib's tactics."""

from tests.rules import Case

CASES = {
    "mathlib_closers": Case("(a b : ℝ) (h : a < b) : a < b + 1", "linarith"),
    "squares": Case("(a b : ℝ) : 2 * a * b ≤ a ^ 2 + b ^ 2", "sq_nonneg (a - b)"),
    "products_of_bounds": Case(
        "(a b c : ℝ) (ha : 0 < a) (hb : 0 < b) (hc : 0 < c) : 0 < a * b * c", "mul_pos"
    ),
    "linear_combination": Case("(a b : ℝ) (h : a + 1 = b) : b = 1 + a", "linear_combination -h"),
    "exact_mod_cast": Case("(a b : ℕ) (h : a < b) : (a : ℝ) < b", "exact_mod_cast h"),
    "norm_num": Case("(a : ℝ) : a < 2 + 2", "norm_num"),
    "field_simp": Case("(a b : ℝ) (h : a ≠ 0) : a * b / a = 3", "field_simp"),
    "ring_nf": Case("(a : ℝ) : (a + 1) ^ 2 < 3", "ring_nf"),
    "push_cast": Case("(a b : ℕ) : ((a + b : ℕ) : ℝ) < 3", "push_cast"),
    "norm_cast": Case("(a b : ℕ) : (a : ℝ) < b", "norm_cast"),
    "push_neg": Case("(a : ℝ) : ¬ ∀ b, a < b", "push_neg"),
    "interval_cases": Case("(n : ℕ) (h : n < 3) : n * n < 5", "interval_cases n"),
    "fin_cases": Case("(i : Fin 2) : i * i = i", "fin_cases i"),
    "gcongr": Case("(a b c : ℝ) : a + c ≤ b + c", "gcongr"),
    "by_contra": Case("(a : ℝ) : a = 0 ∨ a = 1", "by_contra hn"),
}
