"""What is tried on first meeting a toolchain. Nothing is assumed from its version number."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from lean_pool.backend.process import Kills
from lean_pool.backend.protocol import Backend
from lean_pool.project.toolchain import run_tool
from messages import pool
from messages.base import ProofhiveError
from messages.lean import UNNAMED, Place, Source, Toolchain, Workspace
from messages.settings import Policy

KERNEL_DECIDE, MODULES = "decide +kernel", "module"
# Each must close its goal with no warning: `grind` parsed for six releases before it was usable.
TACTIC_USES = {
    "grind": "example (a b : Nat) (l : List Nat) (h : a < b) : (a :: l).length + a ≤ l.length + b"
    " := by grind",
    "fun_induction": "def f : Nat → Nat | 0 => 0 | n + 1 => f n\n"
    "example (n : Nat) : f n = 0 := by fun_induction f n <;> first | rfl | assumption",
    "fun_cases": "def g : Nat → Nat | 0 => 0 | _ + 1 => 0\n"
    "example (n : Nat) : g n = 0 := by fun_cases g n <;> first | rfl | simp [g]",
    "omega": "example (a b : Nat) (h : a < b) : a + 1 ≤ b := by omega",
    KERNEL_DECIDE: "example : 2 + 2 = 4 := by decide +kernel",
}

CLAIMS = """\
macro "later" : tactic => `(tactic| sorry)
theorem right (n : Nat) : n + 0 = n ∧ n = n := by
  sorry
theorem wrong : 2 + 2 = 5 := by
  sorry
"""
# Only a test that can evaluate an `if` refutes this.
WITH_IF = "example (n : Nat) : (if n < 2 then n else 0) = n := by\n  sorry\n"
TRUE_PROOF = "exact ⟨Nat.add_zero n, rfl⟩"
FALSE_PROOFS = {"a false proof": "rfl", "a `sorry`": "later"}
ORIGINAL = "theorem wrong : 2 + 2 = 5 := by\n  sorry\n"
WITH_AXIOM = "axiom given : 2 + 2 = 5\ntheorem wrong : 2 + 2 = 5 := by\n  exact given\n"


def lacking_syntax(toolchain: Toolchain, scratch: Path) -> list[str]:
    def fails(*names: str) -> bool:
        (scratch / "Try.lean").write_text("\n".join(map(TACTIC_USES.__getitem__, names)), "utf-8")
        flags = ("-DwarningAsError=true", "-Dlinter.all=false", "Try.lean")
        return run_tool(toolchain, "lean", flags, scratch) is not None

    lacks = list(filter(fails, TACTIC_USES)) if fails(*TACTIC_USES) else []
    (scratch / "Module.lean").write_text("module\n")
    return [*lacks, MODULES] if run_tool(toolchain, "lean", ["Module.lean"], scratch) else lacks


def _faults(backend: Backend, workspace: Workspace) -> Iterator[str]:
    def source(text: str) -> Source:
        return Source(path="SelfTest.lean", module=UNNAMED, text=text, workspace=workspace)

    # Before 4.30, a `module` sees the theorems that it imports as axioms. A gate sees past that.
    claims = source(CLAIMS if MODULES in workspace.lacks else f"module\n{CLAIMS}")
    request = pool.Request(job="", place=Place(source=claims.digest(), hole=0), seconds=600)
    screen = backend.screen(claims, request, lambda: False)
    if [len(hole.goals) for hole in screen.file.survey.holes] != [1, 1]:
        yield "it did not find the goals of two holes"
    candidates = ("exact n", "run_tac pure ()", TRUE_PROOF)
    verdicts = screen.verdicts(candidates, None, first=False, detailed=True)
    if [verdict.tag for verdict in verdicts] != ["error", "forbidden", None]:
        yield "its screen gave wrong verdicts"
    if screen.facts(screen.roots()[0]).head != "And":
        yield "it misread a goal"
    tested = source(WITH_IF)
    testing = request.model_copy(update={"place": Place(source=tested.digest(), hole=0)})
    is_native = workspace.backend == "native"
    if is_native and not backend.screen(tested, testing, lambda: False).counterexample(0):
        yield "it found no counterexample to a statement with an `if`"
    right, wrong = screen.file.survey.holes
    with contextlib.closing(backend.gate()) as gate:
        if fault := gate.judge(claims, {right: TRUE_PROOF}, frozenset(), Policy())[right].fault:
            yield f"it refused a true proof: {fault}"
        for name, proof in FALSE_PROOFS.items():
            if not gate.judge(claims, {wrong: proof}, frozenset(), Policy())[wrong].fault:
                yield f"it accepted {name}"
        if not gate.verify(source(ORIGINAL), WITH_AXIOM, Policy()).fault:
            yield "it accepted an added axiom"


def failure(backend_class: type[Backend], workspace: Workspace) -> str | None:
    """A true proof must be accepted, and a false one, a `sorry` and an added axiom refused."""
    kills = Kills()
    with contextlib.closing(backend_class(kills)) as backend:
        try:
            found = next(_faults(backend, workspace), None)
        except (pool.LeanError, ValueError) as error:
            found = str(error)
    if kills.count:
        raise ProofhiveError("Lean was killed during its self-test; try again.")
    return " ".join(found.split()) if found else None
