"""Whole searches for theorems about programs, each named by a rule that its proof needs."""

import pytest

from lean_pool.search.rule import Context
from lean_pool.search.rules import closers, simp
from messages import pool

THEOREMS = {
    "loop_invariant: a for loop with an early return": """
def hasZero (a : Array Nat) : Bool := Id.run do
  for i in [0:a.size] do
    if a[i]! = 0 then return true
  return false
example (a : Array Nat) : hasZero a = true ↔ ∃ i, i < a.size ∧ a[i]! = 0""",
    "loop_invariant: a while loop": """
def triple (n : Nat) : Nat := Id.run do
  let mut i := 0
  let mut s := 0
  while i < n do
    s := s + 3
    i := i + 1
  return s
example (n : Nat) : triple n = 3 * n""",
    "loop_over_list: a loop with a bound, and a variable that runs ahead": """
def tri : Nat → Nat
  | 0 => 0
  | n + 1 => tri n + n + 1
def triLoop (a : Array Nat) : Nat := Id.run do
  let mut (now, next) := (0, 1)
  for h : i in [0:a.size] do
    (now, next) := (next + 0 * a[i], next + i + 2)
  return now
example (a : Array Nat) : triLoop a = tri a.size""",
    "loop_invariant: a loop that fills an array": """
def large (a : Array Nat) : Array Nat := Id.run do
  let mut r := #[]
  for x in a do
    if 3 < x then r := r.push x
  return r
example (a : Array Nat) (x : Nat) : x ∈ large a ↔ x ∈ a ∧ 3 < x""",
    "inner_loop: a loop in a loop": """
def repeats (a : Array Nat) : Bool := Id.run do
  for i in [0:a.size] do
    for j in [0:i] do
      if a[i]! = a[j]! then return true
  return false
example (a : Array Nat) : repeats a = true ↔ ∃ i, i < a.size ∧ ∃ j, j < i ∧ a[i]! = a[j]!""",
    "loop_over_list: a loop over a range": """
def odds (n : Nat) : Nat := Id.run do
  let mut s := 0
  for i in 0...n do s := s + 2 * i + 1
  return s
example (n : Nat) : odds n = n * n""",
    "recursion_invariant: an accumulator that follows an inner function": """
def tri : Nat → Nat
  | 0 => 0
  | n + 1 => tri n + n + 1
def tetra : Nat → Nat
  | 0 => 0
  | n + 1 => tetra n + tri (n + 1)
def climb (n i layer total : Nat) : Nat :=
  if i < n then climb n (i + 1) (layer + i + 1) (total + layer + i + 1) else total
example (n : Nat) : climb n 0 0 0 = tetra n""",
    "iterator_as_list: an iterator": """
def evens (xs : List Nat) : Nat := (xs.iter.filter (· % 2 == 0)).length
example (xs : List Nat) : evens xs = (xs.filter (· % 2 == 0)).length""",
    "string_as_list: a fold over a string's characters": """
def backwards (s : String) : String := s.toList.foldr (fun c done => done.push c) ""
example (s : String) : (backwards s).toList = s.toList.reverse""",
    "guess_lemma: compiled code": """
inductive Term | num (n : Nat) | add (a b : Term)
def Term.value : Term → Nat
  | num n => n
  | add a b => a.value + b.value
def Term.code : Term → List (Option Nat)
  | num n => [some n]
  | add a b => a.code ++ b.code ++ [none]
def exec : List (Option Nat) → List Nat → List Nat
  | some n :: rest, s => exec rest (n :: s)
  | none :: rest, b :: a :: s => exec rest ((a + b) :: s)
  | _, s => s
example (t : Term) : exec t.code [] = [t.value]""",
    "guess_lemma: a predicate that takes a predicate": """
inductive Tree | leaf | node (l : Tree) (v : Nat) (r : Tree)
def Tree.Every (p : Nat → Prop) : Tree → Prop
  | leaf => True
  | node l v r => p v ∧ l.Every p ∧ r.Every p
def Tree.Ordered : Tree → Prop
  | leaf => True
  | node l v r => l.Ordered ∧ r.Ordered ∧ l.Every (· ≤ v) ∧ r.Every (v < ·)
def Tree.add (x : Nat) : Tree → Tree
  | leaf => node leaf x leaf
  | node l v r => if x ≤ v then node (l.add x) v r else node l v (r.add x)
example (t : Tree) (h : t.Ordered) : (t.add x).Ordered""",
    "recursion_invariant: an index loop": """
def allSmall (a : Array Nat) (b : Nat) : Bool := go 0 where
  go (i : Nat) : Bool := if i < a.size then a[i]! < b && go (i + 1) else true
example (a : Array Nat) (b : Nat) : allSmall a b = true ↔ ∀ j, j < a.size → a[j]! < b""",
    "recursion_invariant: a result in a hypothesis": """
def seek (a : Array Nat) (k lo hi : Nat) : Option Nat :=
  if lo < hi then
    let m := (lo + hi) / 2
    if a[m]! = k then some m else if a[m]! < k then seek a k (m + 1) hi else seek a k lo m
  else none
example (sorted : ∀ i j, i ≤ j → j < a.size → a[i]! ≤ a[j]!) (h : seek a k 0 a.size = none) :
    ∀ i, i < a.size → a[i]! ≠ k""",
    "recursion_invariant: a fold": """
def top (xs : List Nat) : Nat := xs.foldl (fun m x => if m < x then x else m) 0
example (xs : List Nat) : ∀ x ∈ xs, x ≤ top xs""",
    "unfold_program: an array's specification": """
def negated (a : Array Int) : Array Int := a.map (- ·)
example (a : Array Int) :
    (negated a).size = a.size ∧ ∀ i, i < a.size → (negated a)[i]! + a[i]! = 0""",
    "array_reads: a loop that writes to an array": """
def shift (a : Array Nat) (i : Nat) : Array Nat :=
  if i + 1 < a.size then shift (a.set! i a[i + 1]!) (i + 1) else a
example (a : Array Nat) :
    (shift a 0).size = a.size ∧ ∀ j, j + 1 < a.size → (shift a 0)[j]! = a[j + 1]!""",
    "ext_by_position: a list that is its own reverse": """
def Mirrored (xs : List Nat) : Prop := ∀ i, i < xs.length → xs[i]! = xs[xs.length - 1 - i]!
example (xs : List Nat) (h : Mirrored xs) : xs = xs.reverse""",
    "small_cases_of_factor: a closed form with a subtraction": """
def handshakes : Nat → Nat
  | 0 => 0
  | n + 1 => handshakes n + n
example (n : Nat) : handshakes n = n * (n - 1) / 2""",
    "witness_from_other_side: witnesses from the other side": """
example (p : List α → List α → Prop) :
    (∃ xs ys, p xs ys) ↔ ∃ a b : Array α, p b.toList a.toList""",
    "loop_invariant: a loop from one": """
def peak (a : Array Nat) : Nat := Id.run do
  let mut best := 0
  for i in [1:a.size] do
    if a[best]! < a[i]! then best := i
  return best
example (a : Array Nat) : ∀ j, j < a.size → a[j]! ≤ a[peak a]!""",
    "recursion_invariant: a quantifier inside an equivalence": """
def even (a : Array Nat) : Bool := a.foldl (fun ok x => ok && x % 2 = 0) true
example (a : Array Nat) : even a = true ↔ ∀ i, (h : i < a.size) → a[i] % 2 = 0""",
    "recursion_invariant: a specification that is a test": """
def copy (a : Array Nat) : Array Nat := go 0 #[] where
  go (i : Nat) (r : Array Nat) := if i < a.size then go (i + 1) (r.push a[i]!) else r
abbrev Agrees (a r : Array Nat) := (List.range a.size).all fun i => r[i]! = a[i]!
example (a : Array Nat) : Agrees a (copy a)""",
    "guess_lemma: a merge": """
def mix : List Nat → List Nat → List Nat
  | [], bs => bs
  | as, [] => as
  | a :: as, b :: bs => if b < a then b :: mix (a :: as) bs else a :: mix as (b :: bs)
example (h : as.Pairwise (· ≤ ·)) (k : bs.Pairwise (· ≤ ·)) : (mix as bs).Pairwise (· ≤ ·)""",
    "product_facts: a position that wraps around": """
def behind (xs : List Nat) (k : Int) : List Nat :=
  (List.range xs.length).map fun i : Nat => xs.getD ((i - k) % xs.length).toNat 0
example (xs : List Nat) (k : Int) :
    ∀ i : Nat, i < xs.length → (behind xs k)[i]? = xs[((i - k) % xs.length).toNat]?""",
    "cases_of_hypothesis: a suffix": """
example (xs ys : List Nat) (h : xs <:+ ys) :
    xs.sum + (ys.take (ys.length - xs.length)).sum = ys.sum""",
    "rule_induction: inversion": """
inductive Halves : Nat → Nat → Prop
  | zero : Halves 0 0
  | more : Halves n h → Halves (n + 2) (h + 1)
example (one : Halves n a) (two : Halves n b) : a = b""",
    "chain: a chain with unknown middles": """
inductive Leads : Nat → Nat → Prop
  | road (h : a < b) : Leads a b
  | via : Leads a b → Leads b c → Leads a c
example (one : Leads p q) (two : Leads q r) (three : Leads r s) : Leads p s""",
    "tested_witness: a witness": "example : ∃ k : Nat, k * k + k = 132",
    "product_facts: a product": """
example (a b c : Int) (ha : 0 < a) (hb : b < 0) (hc : c = a * b) : c < 0""",
    "ext_by_position: bits": "example (a b : Nat) : (a ||| b) &&& a = a",
    "unfold_program: an abbreviation": """
abbrev Same (a b : Nat) : Prop := a = b
def least (a b : Nat) : Nat := if a < b then a else b
example (a b : Nat) : Same (least a b) (least b a)""",
}

FALSE = {
    "a loop": (
        """
def least (a : Array Nat) : Nat := Id.run do
  let mut m := 0
  for x in a do
    if x < m then m := x
  return m
example (a : Array Nat) (h : a.size ≠ 0) : least a ∈ a""",
        "a = #[1]",
    ),
    "a string": ("example (s : String) : s ++ s = s", 's = "1"'),
    "bits": ("example (x : BitVec 8) : x ≤ x + 1", "x = 255"),
    "a type of the user's": (
        """
inductive Tree | leaf | fork (l r : Tree)
def Tree.flip : Tree → Tree
  | leaf => leaf
  | fork l r => fork r.flip l.flip
def Tree.left : Tree → Nat
  | leaf => 0
  | fork l _ => l.left + 1
example (t : Tree) : t.flip.left ≤ t.left""",
        "t = Tree.leaf.fork (Tree.leaf.fork Tree.leaf)",
    ),
    "a function with one exception": (
        "example (f : Nat → Bool) (h : f 0) (k : !f 2) : f 1",
        "f = fun x => if x = 0 then true else false",
    ),
    "a fraction": ("example (x : Rat) (h : 0 < x) : x ≤ x * x", "x = 1 / 2"),
    "any type": ("example (xs : List α) : xs.tail = xs", "α = Nat, xs = [0]"),
}


@pytest.mark.parametrize("name", THEOREMS)
def test_the_search_proves(ask, name):
    text = f"{THEOREMS[name]} := by\n  sorry\n"
    steering = pool.Steering(without=("similar_proof",))  # The library has theorems like some.
    found = ask(text, pool.Explore, heartbeats=150_000, seconds=300, steering=steering)
    assert name.partition(":")[0] in found.used
    assert ask(text, pool.Check, candidates=(found.proof,))[0].tag is None


def test_simp_is_not_given_a_function_that_it_would_unfold_without_end(ask):
    text = (
        f"{THEOREMS['array_reads: a loop that writes to an array']} ∧ [1].sum = 1 := by\n  sorry\n"
    )
    goal = ask(text, pool.Describe, count=0).goal
    assert [d.name for d in goal.definitions if d.endless] == ["shift"]
    rules = (simp.simp, closers.grind_with_definitions, closers.grind)
    tactics = {m.tactic.text for r in rules for m in r.moves(goal, Context())}
    assert {tactic for tactic in tactics if "shift" in tactic} == {"grind [shift]"}


@pytest.mark.parametrize(("theorem", "values"), FALSE.values(), ids=FALSE)
def test_a_false_statement_gets_its_smallest_values(ask, theorem, values):
    text = f"{theorem} := by\n  sorry\n"
    found = ask(text, pool.Falsify)
    assert str(found) == f"false for {values}"
    hole = ask(text, pool.Open).holes[0]
    assert not ask(
        text, lambda **given: pool.Refute(**given, hole=hole, counterexample=found)
    ).fault


def test_no_true_statement_gets_a_counterexample(ask):
    text = "\n".join(
        f"namespace N{number}\n{theorem} := by\n  sorry\nend N{number}"
        for number, theorem in enumerate(THEOREMS.values())
    )
    assert [ask(text, pool.Falsify, hole) for hole in range(len(THEOREMS))] == [None] * len(
        THEOREMS
    )


DIGITS = """\
def digits (n : Nat) : List Nat := if n < 7 then [n] else n % 7 :: digits (n / 7)
decreasing_by {}
example (n : Nat) : ∀ d ∈ digits n, d < 7 := by sorry
"""


def test_a_plain_induction_does_not_first_state_the_goal_again(ask):
    found = ask(DIGITS.format("omega"), pool.Explore, heartbeats=30_000, seconds=200)
    assert found.proof.startswith("fun_induction digits n") and "have" not in found.proof


def test_the_sorry_in_a_definition_is_not_taken_for_the_candidates_own(ask):
    candidates = ("fun_induction digits n <;> grind", "fun_induction digits n <;> stop grind")
    verdicts = ask(DIGITS.format("sorry"), pool.Check, 1, candidates=candidates, first=False)
    assert [verdict.tag for verdict in verdicts] == [None, "sorry"]


IN_A_NAMESPACE = {
    "a trace of several steps": """
structure Net where
  sent : Nat → Nat
def Net.send (s : Net) (i : Nat) : Net := ⟨fun j => if j = i then s.sent j + 1 else s.sent j⟩
inductive Move : Net → Net → Prop
  | first {s i} : s.sent i = 0 → Move s (s.send i)
  | second {s i} : s.sent i = 1 → Move s (s.send i)
inductive Run : Net → Prop
  | start : Run ⟨fun _ => 0⟩
  | more {s t} : Run s → Move s t → Run t
example : ∃ s, Run s ∧ s.sent 0 = 2""",
    "a law of a class, at a value that the goal lacks": """
class Framed (α : Type) where
  put : α → List Bool
  get : List Bool → Option α
  get_put : ∀ a more, get (put a ++ more) = some a
example {α} [Framed α] (a b : α) (h : Framed.put a = Framed.put b) : b = a""",
    "the result of a call, in a hypothesis": """
def seek (p : Nat → Bool) (i stop : Nat) : Option Nat :=
  if i < stop then if p i then some i else seek p (i + 1) stop else none
example (p) (i stop k : Nat) (h : seek p i stop = some k) : i ≤ k ∧ k < stop ∧ p k""",
}


@pytest.mark.parametrize("text", IN_A_NAMESPACE.values(), ids=IN_A_NAMESPACE)
def test_a_theorem_in_a_namespace_needs_no_invented_lemma(ask, text):
    text = f"namespace Mine{text} := by\n  sorry\n"
    steering = pool.Steering(without=("recursion_invariant", "guess_lemma"))
    found = ask(text, pool.Explore, heartbeats=20_000, seconds=200, steering=steering)
    assert ask(text, pool.Check, candidates=(found.proof,))[0].tag is None
