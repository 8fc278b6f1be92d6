"""The choice of a back end, as a user meets it."""

import shutil

import pytest

from lean_pool import backends
from lean_pool.backend import self_test
from lean_pool.native.backend import Native
from lean_pool.native.gate import NativeGate
from lean_pool.project.toolchain import inspect
from messages.lean import Ruling
from tests.command import ROOT, objects
from tests.toolchains import stand_in

# It compiles no meta-program, has no server, and does not know `grind`.
PRIMITIVE_LEAN = """
refuse() { if grep -qE 'import Lean|grind' "$1"; then echo "$1:1:0: error: too old"; exit 1; fi; }
for word; do
  case $word in
    --worker) exit 1 ;;
    --stdin) text=$(mktemp); cat >"$text"; exec <"$text"; refuse "$text"; rm "$text"; break ;;
    *.lean) refuse "$word" ;;
  esac
done
"""


@pytest.fixture
def primitive(lean, tmp_path):
    root = stand_in(lean, tmp_path / "lean", "4.9.0", lean=PRIMITIVE_LEAN, leanchecker="exit 1")
    yield {"PROOFHIVE_LEAN": str(root)}
    for name in backends.PREFERENCE:
        shutil.rmtree(backends.folder_of(inspect(f"{root}/bin/lean", root), name), True)


def test_plain_lean_alone_proves_the_demo_and_the_user_is_told_what_is_missing(hive, primitive):
    shutil.copyfile(ROOT / "examples/Demo.lean", hive.folder / "Demo.lean")
    first = hive("doctor", **primitive)
    assert first.stderr.count("Compiling the worker") == 1
    for line in (
        "warn  Kernel   this release has known bugs that 4.33.1 fixes",
        "warn  Backend  native is not used, since the worker does not compile",
        "ok    Backend  portable passed the self-test; each batch of candidates starts",
        "ok    Checks   syntax, errors, axioms\n",
        "ok    Tactics  not offered, since they do not work here: grind\n",
    ):
        assert line in first.stdout
    run = hive("prove", "Demo.lean", "--write", "--json", "--timeout", "200", **primitive)
    results = objects(run.stdout)
    assert [(r["status"], r["backend"]) for r in results] == [("solved", "portable")] * 6
    assert {tuple(result["checks"]) for result in results} == {("syntax", "errors", "axioms")}
    assert run.stderr.count("could not make every check") == 1 and "Compiling" not in run.stderr
    assert hive.complaints("Demo.lean") == []
    refused = hive("holes", ROOT / "examples", "--backend", "native", **primitive)
    assert refused.returncode == 2 and "the native back end cannot be used" in refused.stderr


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
