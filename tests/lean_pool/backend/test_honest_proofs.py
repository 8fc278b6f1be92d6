"""Proofs that plain Lean accepts pass the screen and the gate, on any Lean from 4.9 on."""

from lean_pool.text.patcher import patch
from messages import pool
from messages.lean import GATE_CHECKS

TOTAL = "def total : List Nat → Nat\n  | [] => 0\n  | x :: r => x + total r\n"
CASES = {
    "a term hole sees the instances": (
        "theorem a (β : Type) [Inhabited β] : Nonempty β := sorry",
        "exact ⟨default⟩",
    ),
    "the next step of a calc is not swallowed": (
        f"{TOTAL}theorem b (x y : List Nat) : total (x ++ y) = total y + total x := by\n"
        "  calc total (x ++ y) = total x + total y := by sorry\n    _ = _ := Nat.add_comm _ _",
        "induction x\n· simp [total]\n· simp [total, *, Nat.add_assoc]",
    ),
    "nor is the body of a have": (
        "theorem c (a b : Nat) (h : a < b) : a < b := by\n  exact have k : a < b := sorry\n    k",
        "have _ := h\nexact h",
    ),
    "a let rec": (
        "theorem d (n : Nat) : 0 + n = n := by\n  sorry",
        "let rec go : ∀ k : Nat, 0 + k = k\n  | 0 => rfl\n  | k + 1 => congrArg Nat.succ (go k)\n"
        "exact go n",
    ),
    "a notation that is opened above the hole": (
        'namespace K\ndef z := 0\nscoped notation "𝟘" => z\nend K\n'
        "theorem e : K.z + 1 = 1 := by\n  open K in\n  sorry",
        "show 𝟘 + 1 = 1\nrfl",
    ),
    "a tactic of the user's own with a question mark": (
        'macro "done?" : tactic => `(tactic| omega)\ntheorem f (a : Nat) : a ≤ a + 1 := by sorry',
        "done?",
    ),
    "options that only guide elaboration": (
        "theorem g (a : Nat) : a = a := by\n  sorry",
        "set_option maxSynthPendingDepth 2 in set_option trace.Meta.debug false in\n"
        "set_option backward.isDefEq.lazyProjDelta false in rfl -- no sorry, no macro",
    ),
    "the file's own limit of recursion": (
        "set_option maxRecDepth 9000 in\ntheorem h : ∀ n < 200, n * n ≠ 2 := by\n  sorry",
        "decide",
    ),
    "a hole after a program that prints": (
        '#eval do discard (← IO.Process.spawn {cmd := "printf", args := #["{ half"]}).wait\n'
        "theorem i : 1 = 1 := by\n  sorry",
        "rfl",
    ),
}
TEXT = "".join(f"{text}\n\n" for text, _ in CASES.values())


def test_each_passes_the_screen_and_then_all_pass_the_gate(ask_any, any_source):
    holes, proofs = ask_any(TEXT, pool.Open).holes, [proof for _, proof in CASES.values()]
    verdicts = [ask_any(TEXT, pool.Check, n, candidates=(p,))[0] for n, p in enumerate(proofs)]
    assert {name: v.message for name, v in zip(CASES, verdicts, strict=True) if v.tag} == {}
    written = {hole: verdict.candidate for hole, verdict in zip(holes, verdicts, strict=True)}
    rulings = ask_any(TEXT, pool.Settle, proofs=written)
    assert [rulings[hole].fault for hole in holes] == [None] * len(CASES)
    assert not any(ruling.dependencies for ruling in rulings.values())
    assert {ruling.checks for ruling in rulings.values()} == {GATE_CHECKS}
    assert "sorry" not in patch(TEXT, written.items()).text


def test_a_candidate_gets_the_files_own_limit_of_heartbeats(ask_any):
    theorem = "theorem t : 1 = 1 := by\n  sorry\n"
    text = f"set_option maxHeartbeats 200 in\n{theorem}"
    text += f"set_option maxHeartbeats 0 in\n{theorem.replace(' t ', ' u ')}"
    slow = "iterate 40 have : ∀ a b : Nat, a < b → a < b + 3 := (by intros; omega)\ndecide"
    tags = [ask_any(text, pool.Check, hole, candidates=(slow,))[0].tag for hole in (0, 1)]
    assert tags == ["timeout", None]


def test_a_hole_after_a_syntax_error_is_its_own_theorems_and_shows_the_error(ask_any):
    text = "theorem first (n : Nat) : n ≤ n := by\n  skip <;> [skip] <;> sorry\n"
    (hole,) = ask_any(text + "theorem second : 1 = 1 := rfl\n", pool.Open).holes
    assert (hole.declaration, hole.obstacle) == ("first", "unreachable")
    assert hole.detail.startswith("line 2: ") and "expected" in hole.detail
