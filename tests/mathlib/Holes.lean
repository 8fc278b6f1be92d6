import Mathlib

/-! Holes for the workflow in `.github/workflows/lean.yml`. Each needs one of Mathlib's ways. -/

theorem two_mul_le (a b : ℝ) : 2 * (a * b) ≤ a ^ 2 + b ^ 2 + 1 := by
  sorry

theorem add_inverses (a b : ℚ) (ha : a ≠ 0) (hb : b ≠ 0) :
    3 / a + 1 / b = (3 * b + a) / (a * b) := by
  sorry

lemma cast_sum (m n : ℕ) (h : m + 1 = n) : (m : ℤ) + 1 = n := by
  sorry

theorem small_cube (n : ℕ) (h₁ : 1 < n) (h₂ : n < 5) : n ^ 3 % 5 ≠ 1 := by
  sorry

theorem card_le (s t : Finset ℕ) : (s ∩ t).card ≤ s.card := by
  sorry
