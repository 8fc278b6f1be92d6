"""What every gate decides, on any Lean from 4.9 on. The portable one here has no server."""

import contextlib

import pytest

from lean_pool.backend.process import Kills
from lean_pool.backends import backend_class
from lean_pool.portable.session import SERVER
from lean_pool.project.sources import Projects
from messages import pool
from messages.lean import GATE_CHECKS, Hole, Place
from messages.settings import Policy

LACKS = {"auto": (), "portable": (SERVER,)}
ORIGINAL = """def limit := 10
def Small (n : Nat) : Prop := n < limit
theorem t : Small 5 := by
  sorry
"""


class CheckCandidates:
    def __init__(self, name, folder):
        self.name, self._folder = name, folder
        self._projects = Projects("auto" if name == "auto" else "portable")
        self.backend = backend_class(self.source("").workspace.backend)(Kills())
        self.gate = self.backend.gate()
        self.gate.job = "j"

    def source(self, text):
        source = self._projects.source(self._folder / "Test.lean", text)
        lacks = (*source.workspace.lacks, *LACKS[self.name])
        workspace = source.workspace.model_copy(update={"lacks": lacks})
        return source.model_copy(update={"workspace": workspace})

    def screen(self, text):
        source = self.source(text)
        request = pool.Request(job="j", place=Place(source=source.digest(), hole=0))
        return self.backend.screen(source, request, lambda: False)

    def rulings(self, text, proofs):
        holes = {Hole(line=line, column=2): proof for line, proof in proofs.items()}
        found = self.gate.judge(self.source(text), holes, frozenset(), Policy())
        return [found[hole] for hole in holes]


@pytest.fixture(scope="module", params=LACKS)
def judge(request, tmp_path_factory):
    judge = CheckCandidates(request.param, tmp_path_factory.mktemp("rulings"))
    with contextlib.closing(judge.backend), contextlib.closing(judge.gate):
        yield judge


def test_false_proofs_are_refused_and_a_true_one_is_told_what_it_rests_on(judge):
    false = {
        "stop rfl": "sorry",
        "later": "sorry",
        "exact given.elim": None,
        "set_option «debug».skipKernelTC true in decide": "option",
        "skip)\ntheorem other : True := (trivial": "",
        "rfl /-": "",
    }
    head = 'macro "later" : tactic => `(tactic| sorry)\naxiom given : False\n'
    head += "theorem open_ : 1 = 2 := by\n  sorry\nexample : 2 = 1 := by\n  sorry\n"
    text = head + "example : 2 + 2 = 5 := by\n  sorry\n" * len(false)
    proofs = {6: "exact open_.symm"} | {8 + 2 * n: proof for n, proof in enumerate(false)}
    borrowing, *others = judge.rulings(text, proofs)
    for ruling, word in zip(others, false.values(), strict=True):
        assert ruling.axioms == ("given",) if word is None else word in ruling.fault
    (dependency,) = borrowing.dependencies
    assert (dependency.holder, dependency.position, dependency.inherited) == (
        "open_",
        (4, 2),
        False,
    )
    assert borrowing.checks == GATE_CHECKS


def test_a_proof_may_not_bring_a_hypothesis_into_its_definition(judge):
    text = "variable (h : 1 < 1)\ndef d : Fin 1 := ⟨1, by\n  sorry⟩\n"
    assert "`d` no longer means" in judge.rulings(text, {3: "exact h"})[0].fault


@pytest.mark.parametrize(
    ("candidate", "accepted"),
    [
        (ORIGINAL.replace("theorem", "theorem h : 5 < 10 := by decide\ntheorem"), True),
        (
            ORIGINAL.replace("10", "11").replace(
                "theorem", "theorem h : 5 < 11 := by decide\ntheorem"
            ),
            False,
        ),
        (ORIGINAL.replace("theorem", "theorem h : 5 < 10 := by\n  admit\ntheorem"), False),
    ],
    ids=["a helper", "a changed definition", "a hole in a helper"],
)
def test_verify(judge, candidate, accepted):
    ruling = judge.gate.verify(
        judge.source(ORIGINAL), candidate.replace("sorry", "exact h"), Policy()
    )
    assert (ruling.fault is None) == accepted, ruling.fault


def test_a_counterexample_counts_only_for_its_own_goal(judge):
    text = "example (a b : Nat) (h : 0 < a) : a - b + b = a := by\n  sorry\n"
    screen = judge.screen(text)
    found = screen.counterexample(0)
    assert str(found) == "false for a = 1, b = 2"
    assert judge.gate.refute(judge.source(text), screen.hole, found).fault is None
    true = judge.source(text.replace("0 < a", "b < a"))
    assert judge.gate.refute(true, screen.hole, found).fault
