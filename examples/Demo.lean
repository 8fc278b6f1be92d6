/-! Six holes that `proofhive prove examples/Demo.lean` closes with no model. -/

theorem same (n : Nat) : n = n := by
  sorry

theorem factor (a b c : Nat) : a * c + b * c = (a + b) * c := by
  sorry

theorem swap (m n : Nat) : m * n = n * m := by
  sorry

theorem powers (a m n : Nat) : a ^ (m + n) = a ^ m * a ^ n := by
  sorry

def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2

theorem double_eq (n : Nat) : double n = 2 * n := by
  sorry

inductive Tree (α : Type) where
  | leaf
  | node (left : Tree α) (value : α) (right : Tree α)

def Tree.mirror : Tree α → Tree α
  | leaf => leaf
  | node left value right => node right.mirror value left.mirror

theorem Tree.mirror_mirror (t : Tree α) : t.mirror.mirror = t := by
  sorry
