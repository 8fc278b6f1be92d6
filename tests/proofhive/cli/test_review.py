"""`verify --changed-since` on Lake projects, and the sandbox that `verify` runs in."""

import shutil

import pytest

from tests.command import objects
from tests.proofhive.cli.test_branches import git

LAKEFILE = 'name = "p"\n[[lean_lib]]\nname = "P"\nglobs = ["P.+"]\n'


def commit(hive, files):
    for name, text in ({"lakefile.toml": LAKEFILE, ".gitignore": ".lake"} | files).items():
        hive.write(name, text)
    git(hive, "init", "--initial-branch", "main")
    git(hive, "add", ".")
    git(hive, "commit", "--message", "Base")


def review(hive, *arguments):
    """By each finding's message, the first name in each of its consequences."""
    run = hive("verify", "--changed-since", "main", "--json", *arguments)
    found = objects(run.stdout)
    assert run.returncode == bool(found), run.stderr
    return {f["message"]: [c["message"].split("`")[1] for c in f["consequences"]] for f in found}


BASE = """\
structure Cfg where
  retries : Nat := 3
inductive Size | small | large
def Safe (n : Nat) : Prop := n < 10
partial def climb (n : Nat) : Nat := if n > 9 then n else climb (n + 1)
def half (n : Nat) : Nat := if h : n < 2 then 0 else half (n - 2) + 1
decreasing_by sorry
def I := Nat
mutual
inductive A | a
inductive B : I → Type | b (i) : A → B i
end
"""
USER = """\
import P.Base
theorem by_default : ({} : Cfg).retries = 3 := sorry
theorem sizes (s : Size) : s = s := rfl
theorem sum (a b : Nat) : a + b = b + a := sorry
theorem pair : 1 = 1 ∧ 2 = 2 := ⟨sorry, rfl⟩
example : half 0 = 0 := sorry
"""


def test_each_cause_is_given_once_with_what_follows_from_it_in_other_modules(cold):
    safe = "import P.Base\ntheorem safe : ∀ n, Safe n := sorry\n"
    files = {"P/Base.lean": BASE, "P/User.lean": USER, "P/Safe.lean": safe}
    commit(cold, files | {"P/Gone.lean": "instance : Add Bool := ⟨or⟩"})
    cold.write("P/Base.lean", BASE.replace("by sorry", "by omega"))
    cold.write("P/User.lean", USER.replace("0 := sorry", "0 := by simp [half]"))
    assert review(cold) == {}
    changed = (
        BASE.replace(":= 3", ":= 4").replace("large", "large | huge").replace("then n", "then 0")
    )
    cold.write("P/Base.lean", changed + "instance loose : Add Nat := ⟨fun _ _ => 0⟩\n")
    cold.write("P/User.lean", USER.replace("rfl⟩", "sorry⟩") + "#guard true\n")
    cold.write("P/Other.lean", "def Safe (_ : Nat) : Prop := True")
    cold.write("P/Safe.lean", safe.replace("Base", "Other").replace("sorry", "fun _ => trivial"))
    cold.write(".attic/Gone.lean", (cold.folder / "P/Gone.lean").read_text())
    (cold.folder / "P/Gone.lean").unlink()
    found = review(cold)
    assert found.pop(next(each for each in found if each.startswith("`climb` has changed"))) == []
    assert found == {
        "`Cfg` has another default for its field `retries`": ["by_default"],
        "`Size` has a new constructor, `huge`": ["sizes"],
        "`loose` is new, and is now used in place of `instAddNat`": ["sum"],
        "`instAddBool_p` is missing": [],
        "`Safe` is new, and is now used in place of `Safe` of P.Base": ["safe"],
        "`pair` has a new `sorry`": [],
        "`#guard` could run code": [],
    }
    mistyped = cold("verify", "--changed-since", "main", "Nope")
    assert mistyped.returncode == 2 and "Nope does not exist" in mistyped.stderr


def test_the_base_is_read_with_its_own_lakefile_and_links_and_what_fails_is_a_finding(cold):
    cold.write("P/.keep", "")
    (cold.folder / "P/Limit.lean").symlink_to("../.store/ten.txt")
    uses = "import P.Limit\ntheorem t (h : n = limit) : n = limit := h"
    commit(cold, {".store/ten.txt": "def limit := 10", "P/Uses.lean": uses})
    cold.write(".store/ten.txt", "def limit := 0")
    cold.write("P/New.lean", "import P.Nowhere")
    assert review(cold) == {
        "`limit` has changed: `:= 10` is now `:= 0`": ["t"],
        "it could not be checked: error: P/New.lean: bad import 'P.Nowhere'": [],
    }
    git(cold, "stash", "--include-untracked")
    cold.write("lakefile.toml", LAKEFILE + "leanOptions = { autoImplicit = false }\n")
    assert review(cold) == {"`t` has an error: Unknown identifier `n`": []}


def test_a_proof_that_the_kernel_never_saw_is_refused(cold):
    commit(cold, {"P/A.lean": "theorem t : False := sorry"})
    forged = (
        "{ name := `t, levelParams := [], type := mkConst ``False, value := mkConst ``trivial }"
    )
    command = f"run_cmd Elab.Command.liftCoreM (addDecl (.thmDecl {forged}))"
    cold.write(
        "P/A.lean", f"import Lean\nopen Lean\nset_option debug.skipKernelTC true in\n{command}"
    )
    assert any("the kernel refuses it" in message for message in review(cold))


@pytest.fixture
def prying(tmp_path_factory):
    """Lean text that has an error if it can read a file outside its project, or write there."""
    (secret := tmp_path_factory.mktemp("outside") / "secret").write_text("key")
    yield f"""\
#eval show IO Unit from do
  try IO.FS.writeFile "{secret}.copy" "" catch _ => pure ()
  for path in ["{secret}", ".env", ".git/config"] do
    if ← System.FilePath.pathExists path then throw (.userError s!"it sees {{path}}")
"""
    assert secret.read_text() == "key"


def test_verify_and_its_builds_see_only_the_project_or_else_it_refuses(cold, prying):
    claim = "import P.Base\ntheorem t : 1 = 1 := sorry\n"
    commit(cold, {"P/Base.lean": prying, "P/A.lean": claim, ".env": "A=b"})
    cold.write("Proved.lean", claim.replace("sorry", "rfl"))
    arguments = "verify", "P/A.lean", "Proved.lean"
    (verdict,) = objects(cold(*arguments, "--json").stdout)
    assert verdict["accepted"] and verdict["sandboxed"] and "known bugs" in verdict["warning"]
    cold.write("P/A.lean", claim + prying)
    assert list(review(cold, "P")) == ["`#eval` could run code"]
    for words in (arguments, ("verify", "--changed-since", "main")):
        run = cold(*words, PROOFHIVE_BWRAP="/bin/false")
        assert run.returncode == 2 and "--unsafe-no-sandbox" in run.stderr
    shutil.rmtree(cold.folder / ".lake")
    assert "it sees" in cold(*arguments, "--unsafe-no-sandbox").stderr
