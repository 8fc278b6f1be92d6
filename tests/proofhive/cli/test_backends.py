"""The choice of a back end, as a user meets it."""

import shutil

import pytest

from lean_pool import backends
from lean_pool.backend import self_test
from lean_pool.native.backend import Native
from lean_pool.native.gate import NativeGate
from lean_pool.project.toolchain import inspect
from lean_pool.summary.process import summary_folder
from messages.lean import Ruling
from tests.command import ROOT, objects
from tests.toolchains import stand_in

# It compiles no meta-program.
PRIMITIVE_LEAN = """
refuse() { if grep -qE 'import Lean' "$1"; then echo "$1:1:0: error: too old"; exit 1; fi; }
for word; do
  case $word in
    --stdin) text=$(mktemp); cat >"$text"; exec <"$text"; refuse "$text"; rm "$text"; break ;;
    *.lean) refuse "$word" ;;
  esac
done
"""


@pytest.fixture
def primitive(lean, tmp_path):
    root = stand_in(lean, tmp_path / "lean", "4.9.0", lean=PRIMITIVE_LEAN)
    yield {"PROOFHIVE_LEAN": str(root)}
    for name in backends.PREFERENCE:
        shutil.rmtree(backends.folder_of(inspect(f"{root}/bin/lean", root), name), True)
    shutil.rmtree(summary_folder(inspect(f"{root}/bin/lean", root)), True)


def test_a_lean_on_which_no_gate_can_make_every_check_is_refused(hive, primitive):
    first = hive("doctor", **primitive)
    assert first.returncode and first.stderr.count("Compiling the worker") == 1
    assert "warn  Kernel   Lean 4.9.0 has known bugs that 4.34.1 fixes" in first.stdout
    run = hive("prove", ROOT / "examples/Demo.lean", "--json", **primitive)
    assert (run.returncode, objects(run.stdout)) == (2, []) and "Compiling" not in run.stderr
    assert "the summary program does not compile" in run.stderr


def test_the_flag_and_the_variable_choose_the_back_end(hive):
    hive.write("A.lean", "example : 1 = 1 := sorry\ndef value : Nat := sorry")
    assert [(r["backend"], len(r["checks"])) for r in hive.prove("A.lean")] == [
        ("native", 5),
        ("native", 0),
    ]
    assert [r["backend"] for r in hive.prove("A.lean:2", PROOFHIVE_BACKEND="portable")] == [
        "portable"
    ]
    assert (
        "--backend should be 'auto', 'native' or 'portable'"
        in hive("prove", "A.lean", "--backend", "x").stderr
    )


def test_a_gate_that_accepts_anything_fails_the_self_test(source, monkeypatch):
    def credulous(self, source, proofs, policy):
        return dict.fromkeys(proofs, Ruling()), None

    monkeypatch.setattr(NativeGate, "_pass", credulous)
    assert self_test.failure(Native, source("").workspace) == "it accepted a false proof"
