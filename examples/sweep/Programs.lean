def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2

def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs

inductive Tree where
  | leaf
  | node (left : Tree) (value : Nat) (right : Tree)

def Tree.mirror : Tree → Tree
  | leaf => leaf
  | node l v r => node r.mirror v l.mirror

def Tree.size : Tree → Nat
  | leaf => 0
  | node l _ r => l.size + 1 + r.size

def Tree.values : Tree → List Nat
  | leaf => []
  | node l v r => l.values ++ v :: r.values

theorem swap (a b : Nat) : a + b = b + a := by
  sorry

theorem bound (a b : Nat) (h : a < b) : a + 1 ≤ 2 * b := by
  sorry

theorem double_eq (n : Nat) : double n = 2 * n := by
  sorry

theorem total_append (xs ys : List Nat) : total (xs ++ ys) = total xs + total ys := by
  sorry

theorem total_zeros (n : Nat) : total (List.replicate n 0) = 0 := by
  sorry

theorem Tree.mirror_mirror (t : Tree) : t.mirror.mirror = t := by
  sorry

theorem Tree.size_mirror (t : Tree) : t.mirror.size = t.size := by
  sorry

theorem Tree.length_values (t : Tree) : t.values.length = t.size := by
  sorry

theorem total_short (xs : List Nat) : total xs ≤ xs.length := by
  sorry
