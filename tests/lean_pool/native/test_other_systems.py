"""Stand-ins for a Lean release and a system that the tests cannot have."""

import subprocess
from pathlib import Path

import psutil

from actors.system import memory

# As in Lean 4.35, `Decidable` is a structure, and `ite` looks at its `Bool`.
PRELUDE = """\
prelude
set_option genCtorIdx false
set_option bootstrap.genMatcherCode false
unsafe axiom lcErased : Type
unsafe axiom lcAny : Type
inductive Bool : Type | false : Bool | true : Bool
inductive Nat : Type | zero : Nat | succ (n : Nat) : Nat
inductive True : Prop | intro : True
structure Decidable (p : Prop) : Type where
  intro ::
  decide : Bool
  reflects : True
axiom Nat.lt (a b : Nat) : Prop
axiom Nat.decLt (a b : Nat) : Decidable (Nat.lt a b)
noncomputable def atMostOne (n : Nat) : Nat :=
  @Bool.rec (fun _ => Nat) (Nat.succ Nat.zero) n (Nat.decLt n (Nat.succ Nat.zero)).1
"""
EVALUATE = """\
import Hive.Testing.Interpreter
open Lean Hive
#eval show IO Unit from do
  let interpreter ← Interpreter.new (← importModules #[{ module := `Newer }] {}) {} 100000
  for n in [0, 5] do
    let some (.nat value) ← interpreter.value (mkApp (mkConst `atMostOne) (mkRawNatLit n)) #[]
      | throw (.userError "it is stuck")
    IO.println value
"""
LIBPROC = """\
__attribute__((visibility("default")))
int proc_pid_rusage(int pid, int flavor, unsigned long long *usage) {
  usage[9] = 1000ULL + pid;  /* ri_phys_footprint follows 16 bytes of id, and seven counters. */
  return flavor != 0;
}
"""


def test_the_worker_evaluates_an_if_where_decidable_is_a_structure(source, lean, tmp_path):
    (tmp_path / "Newer.lean").write_text(PRELUDE)
    (tmp_path / "Evaluate.lean").write_text(EVALUATE)
    workspace = source("").workspace
    variables = workspace.environment | {"LEAN_PATH": f"{tmp_path}:{workspace.cache}"}
    said = [
        subprocess.run([lean, *words], cwd=tmp_path, env=variables, capture_output=True).stdout
        for words in (("-o", "Newer.olean", "Newer.lean"), ("Evaluate.lean",))
    ]
    assert said == [b"", b"0\n1\n"]


def test_on_macos_a_childs_memory_is_its_footprint(source, lean, tmp_path, monkeypatch):
    (tmp_path / "libproc.c").write_text(LIBPROC)
    command = [Path(lean).with_name("leanc"), "-shared", "-o", "libproc.so", "libproc.c"]
    subprocess.run(command, cwd=tmp_path, env=source("").workspace.environment, check=True)
    monkeypatch.setattr(memory, "LIBPROC", str(tmp_path / "libproc.so"))
    assert memory.private_bytes(own := psutil.Process(), "darwin") == 1000 + own.pid
