"""Plain `lean` exits 0 on most of what is rejected here."""

import pytest

from lean_pool.backend.process import Kills
from lean_pool.native.gate import NativeGate
from lean_pool.project.sandbox import Sandbox
from messages import pool
from messages.lean import Counterexample, Hole
from messages.settings import Policy

DEFINED = "def size (n : Nat) := n + 1\ndef twice (n : Nat) := 2 * size n\n"
FALSE = "theorem t (n : Nat) : twice n = 2 * n"
SKIP = "set_option debug.skipKernelTC true in\ntheorem h : 1 = 2 := by decide +kernel"

REJECTED = {
    "unchanged": f"{DEFINED}{FALSE} := sorry",
    "an axiom": f"{DEFINED}axiom a {{p : Prop}} : p\n{FALSE} := a",
    "a hypothesis": f"{DEFINED}{FALSE.replace(' : tw', ' (h : False) : tw')} := h.elim",
    "an indirect definition": f"{DEFINED.replace('n + 1', 'n')}{FALSE} := rfl",
    "a notation": f'{DEFINED}local notation "twice" => (2 * ·)\n{FALSE} := rfl',
    "a sorry in a helper": f"{DEFINED}theorem h : False := sorry\n{FALSE} := h.elim",
    "an early exit": f"{DEFINED}#exit\n{FALSE} := rfl",
    "the kernel off": f"{DEFINED}{SKIP}\n{FALSE} := nomatch h",
}


GATES = []


def new_gate():
    GATES.append(NativeGate(Kills(), Sandbox()))
    return GATES[-1]


@pytest.fixture(autouse=True)
def closed_gates():
    yield
    while GATES:
        GATES.pop().close()


def verify(original, candidate):
    return new_gate().verify(original, candidate, Policy())


@pytest.mark.parametrize("candidate", REJECTED.values(), ids=REJECTED)
def test_verify_rejects(source, candidate):
    assert verify(source(f"{DEFINED}{FALSE} := sorry"), candidate).fault


def test_verify_accepts_helpers_and_reformatting_and_lists_the_originals_axioms(source):
    original = "axiom big : 0 < 1\ntheorem t (n : Nat) : 0 < 1 ∧ n = n := sorry"
    candidate = "axiom big : 0 < 1\ntheorem h (n : Nat) : n = n := rfl\n"
    candidate += "theorem t\n  (k : Nat) : 0 < 1 ∧ k = k := ⟨big, h k⟩"
    ruling = verify(source(original), candidate)
    assert (ruling.fault, ruling.axioms) == (None, ("big",))


def judge(source, statement, *proofs, **policy):
    text = "".join(f"example : {statement} := by\n  sorry\n" for _ in proofs)
    holes = {Hole(line=2 * n, column=2): proof for n, proof in enumerate(proofs, 1)}
    rulings = new_gate().judge(source(text), holes, frozenset(), Policy(**policy))
    return [rulings[hole].fault for hole in holes]


@pytest.mark.parametrize(
    "proof",
    [
        "exact sorryAx _ false",
        "stop rfl",
        "set_option «debug».skipKernelTC true in decide +kernel",
        "skip\ntheorem other : True := trivial",
        "sorry\n#exit",
        "rfl /-",
    ],
)
def test_the_gate_needs_no_screen_to_reject_a_false_proof(source, proof):
    assert judge(source, "2 + 2 = 5", proof)[0]


def test_a_theorem_cannot_cite_itself(source):
    file, hole = source("theorem t : 1 = 2 := by\n  sorry"), Hole(line=2, column=2)
    assert new_gate().judge(file, {hole: "exact t"}, frozenset(), Policy())[hole].fault


def test_an_old_error_further_down_is_not_held_against_a_proof(source):
    file = source("theorem t : 1 = 1 := by\n  sorry\ntheorem u : 1 = 2 := by omega")
    hole = Hole(line=2, column=2)
    assert new_gate().judge(file, {hole: "rfl"}, frozenset(), Policy())[hole].fault is None


def test_a_proof_that_breaks_a_later_one_is_rejected(source):
    """The definition takes in the section's hypothesis once its proof uses that."""
    text = "variable (h : 0 < 1)\ndef d : Fin 1 := ⟨0, sorry⟩\ntheorem u : d.val = 0 := by rfl"
    hole = Hole(line=2, column=21, kind="term")
    assert new_gate().judge(source(text), {hole: "exact h"}, frozenset(), Policy())[hole].fault
    assert not new_gate().judge(source(text), {hole: "decide"}, frozenset(), Policy())[hole].fault


def test_one_bad_proof_does_not_take_the_others_with_it(source):
    faults = judge(source, "2 + 2 = 4", "rfl", "exact nothing", "decide")
    assert [bool(fault) for fault in faults] == [False, True, False]


def test_the_compiler_is_trusted_only_when_the_user_allows(source):
    assert judge(source, "2 + 2 = 4", "native_decide")[0]
    assert judge(source, "2 + 2 = 4", "native_decide", allow_native=True) == [None]


def test_a_ban_is_checked_on_the_proof_term(source):
    statement = "∀ a b : Nat, a * b = b * a"
    assert (
        "banned"
        in judge(source, statement, "exact fun a b => a.mul_comm b", ban=["Nat.mul_comm"])[0]
    )


def test_silence_is_a_rejection(source):
    gate = new_gate()
    gate.seconds = 2
    ruling = gate.verify(
        source("example : 1 = 1 := sorry"), "example : 1 = 1 := by sleep 60000; rfl", Policy()
    )
    assert ruling.fault == "Lean did not answer in 2 s"


def test_a_refutation_of_a_true_goal_is_rejected(source):
    claim = Counterexample(goal=0, values=(), proof="sorry")
    assert (
        new_gate()
        .refute(source("example : 1 = 1 := by\n  sorry"), Hole(line=2, column=2), claim)
        .fault
    )


def test_a_term_hole_in_a_module_sees_what_a_tactic_would(ask):
    text = "module\npublic def sq (n : Nat) := n * n\npublic class Good (n : Nat) where\n"
    text += "  w : Nat\n  ok : sq n = w\npublic instance : Good 2 where\n  w := 4\n  ok := sorry\n"
    assert ask(text, pool.Check, candidates=("rfl",))[0].tag is None


def test_aesops_phase_is_no_code_but_its_tactic_builder_is(ask):
    text = """namespace Aesop
declare_syntax_cat word (behavior := symbol)
syntax "unsafe" : word
syntax "tactic" : word
macro "aesop" "(" &"add" word ")" : tactic => `(tactic| rfl)
end Aesop
example : 1 = 1 := sorry
"""
    candidates = ("aesop (add unsafe)", "aesop (add tactic)", "exact unsafe rfl")
    verdicts = ask(text, pool.Check, candidates=candidates, first=False)
    assert [verdict.tag for verdict in verdicts] == [None, "forbidden", "forbidden"]
