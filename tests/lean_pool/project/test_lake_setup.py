"""What Lake says about a file must reach Lean whole, and nothing large is built unasked."""

import json
import shutil
from pathlib import Path

import pytest

from lean_pool.project import lake, lake_output
from lean_pool.project.folders import project_of
from lean_pool.project.import_cache import imported_files
from lean_pool.project.sources import Projects
from messages import pool
from messages.base import ProofhiveError
from tests.lean_pool.conftest import asking
from tests.toolchains import stand_in

LAKEFILE = 'name = "p"\nmoreLeanArgs = ["-DwarningAsError=true"]\n[[lean_lib]]\nname = "Base"\n'
LAKEFILE += (
    '[[lean_lib]]\nname = "Uses"\nmoreLeanArgs = ["-D", "maxRecDepth=9000", "--tstack=65536"]\n'
)
USES = "import Base\ntheorem t : ∀ n < limit, n * n ≠ 2 := by\n  sorry\n"
# As Lake 4.19 does, it builds only the imports that it is given, and prints relative paths.
OLD_LAKE = """
if [ "$1" = env ]; then "$real" env | sed "s|$PWD|./.|g"; exit; fi
if [ "$1" = setup-file ]; then
  shift 2
  for word; do case $word in Base) "$real" build "${@:2}" >&2 || exit $? ;; esac; done
  echo '{"paths": {"loadDynlibPaths": []}, "setupOptions": {"autoImplicit": false}}'
  exit
fi
"""


def project(folder, **files):
    for name, text in (
        {"lakefile.toml": LAKEFILE, "Base.lean": "def limit := 200\n"} | files
    ).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "Uses.lean").write_text(files.get("Uses.lean", USES))
    return folder / "Uses.lean"


def test_arguments_a_colon_and_the_artifact_cache_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("LAKE_ARTIFACT_CACHE", "true")
    monkeypatch.setenv("LAKE_CACHE_DIR", str(tmp_path / "artifacts"))
    path = project(tmp_path / "a:b")
    Projects().source(path, USES)
    # This is what a Lake from before 4.31 does: it leaves the files in its cache.
    shutil.rmtree(path.parent / ".lake/build")
    (path.parent / "lakefile.toml").write_text("restoreAllArtifacts = false\n" + LAKEFILE)
    source = Projects().source(path, USES)
    assert not list(path.parent.rglob("Base.olean"))
    assert source.workspace.arguments == ("--tstack=65536",)
    with asking(lambda _: source) as ask:
        (hole,) = ask(USES, pool.Open).holes
        proofs = ("decide", "have : 1 = 1 := by simp [Nat.mul_comm]\ndecide")
        faults = [ask(USES, pool.Settle, proofs={hole: proof})[hole].fault for proof in proofs]
    assert faults[0] is None and "argument is unused" in faults[1]
    tight = source.workspace.model_copy(update={"arguments": ("-DmaxRecDepth=50",)})
    with asking(lambda _: source.model_copy(update={"workspace": tight})) as ask:
        assert ask(USES, pool.Settle, proofs={hole: "decide"})[hole].fault


def test_an_older_lake_is_given_the_imports_and_its_options_are_read(source, lean, tmp_path):

    root, path = stand_in(lean, tmp_path / "old", "4.19.0", lake=OLD_LAKE), project(tmp_path / "p")
    plain = source("").workspace
    toolchain = plain.toolchain.model_copy(update={"root": str(root)})
    old = lake.Lake(plain.model_copy(update={"toolchain": toolchain, "folder": str(path.parent)}))
    setup = old.setup("Uses.lean", path, pin=True)
    assert (setup.module, list(setup.imports)) == ("Uses", ["Base"])
    options = {"warningAsError": "true", "maxRecDepth": "9000", "autoImplicit": "false"}
    assert dict(setup.workspace.options) == options
    assert old.own_roots("Uses.lean")[0] == str(path.parent)
    assert all(Path(each).is_absolute() for each in setup.workspace.libraries())
    ((folder, names),) = imported_files(setup.workspace).items()
    assert names == ["Base.olean"] and Path(folder, names[0]).is_file()


def test_mathlib_and_other_long_builds_are_left_to_the_user(source, tmp_path, monkeypatch):
    files = {
        "lakefile.toml": 'name = "p"\n[[require]]\nname = "mathlib"\npath = "m"\n'
        '[[lean_lib]]\nname = "Base"\n',
        "m/lakefile.toml": 'name = "mathlib"\n[[lean_lib]]\nname = "Mathlib"\n',
        "m/Mathlib/Init.lean": "import Base",
        "m/Mathlib.lean": "import Mathlib.Init",
        "Uses.lean": "import Mathlib",
    }
    path = project(tmp_path, **files)
    with pytest.raises(ProofhiveError, match=r"\(Mathlib.Init, Mathlib\).*`lake exe cache get`"):
        Projects().source(path, path.read_text())
    monkeypatch.setattr(lake, "MAX_BUILT", 0)
    with pytest.raises(ProofhiveError, match=r"1 of its imports .* \(Base\).* Run `lake build`"):
        Projects().setup("A", tmp_path, "import Base")
    assert not list(tmp_path.rglob("Base.olean"))


def test_imports_are_checked_by_lake_once_and_again_after_any_change(tmp_path, monkeypatch):
    lakefile = LAKEFILE + '[[lean_lib]]\nname = "Middle"\n'
    files = {"lakefile.toml": lakefile, "Middle.lean": "import Base\ndef twice := 2 * limit\n"}
    project(tmp_path, **files | {"Uses.lean": "import Middle\n", "Other.lean": "import Base\n"})
    checks, run = [], lake.Lake._run

    def watched(self, file, *arguments):
        if arguments[0] == "setup-file" and lake.NO_IMPORTS not in arguments:
            checks.append("check" if "--no-build" in arguments else "build")
        return run(self, file, *arguments)

    def setup(name):
        checks.clear()
        return Projects().setup(name, tmp_path, tmp_path / name), list(checks)

    monkeypatch.setattr(lake.Lake, "_run", watched)
    assert setup("Uses.lean")[1] == ["check", "build"]
    whole, asked = setup("Uses.lean")
    assert (asked, setup("Uses.lean")) == (["check"], (whole, []))
    other, asked = setup("Other.lean")
    assert (asked, list(other.imports)) == ([], ["Base"])
    assert "maxRecDepth" not in dict(other.workspace.options)
    (tmp_path / "Base.lean").write_text("def limit := 300\n")
    assert [setup("Other.lean")[1] for _ in range(3)] == [["check", "build"], ["check"], []]
    assert setup("Uses.lean")[1] == ["check", "build"]


def test_a_dependencys_file_belongs_to_the_project_around_it(tmp_path):
    project(tmp_path, **{".lake/packages/d/lakefile.toml": 'name = "d"'})
    assert project_of(tmp_path / ".lake/packages/d") == tmp_path


def test_a_form_of_answer_that_is_not_known_is_an_error():
    with pytest.raises(ValueError, match="it lists no options"):
        lake_output.file_setup({"name": "A", "leanOptions": {"autoImplicit": False}})
    answer = json.loads('{"options": {}, "plugins": ["a.so", {"path": "b.so", "initFn": "go"}]}')
    assert lake_output.file_setup(answer).plugins == ("a.so", "b.so=go")
