"""The team that `proofhive up` leaves running."""

import json
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from actors.system.folders import cache_folder
from proofhive.jobs.host import HostConnection
from tests.command import ROOT, objects

USES = "import Base\ntheorem t : limit < 5 := by\n  sorry\n"


def test_the_client_does_not_import_ray(hive):
    hive.write("A.lean", "example : 1 = 1 := sorry")
    run = hive("prove", "A.lean", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.split("\n")}
    assert run.returncode == 0
    assert "pydantic" in imported and not {"ray", "openai", "anthropic"} & imported


def test_an_edited_file_is_not_answered_from_stale_state(hive):
    for limit, status in ((3, "solved"), (7, "disproved")):
        hive.write("A.lean", f"def limit := {limit}\ntheorem t : limit < 5 := sorry")
        assert [result["status"] for result in hive.prove("A.lean")] == [status]


def test_nor_is_a_rebuilt_import_of_a_lake_project(hive):
    hive.write(
        "lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "Base"\n[[lean_lib]]\nname = "Uses"\n'
    )
    hive.write("Uses.lean", USES)
    for limit, status in ((3, "solved"), (7, "disproved")):
        hive.write("Base.lean", f"def limit := {limit}")
        assert [result["status"] for result in hive.prove("Uses.lean")] == [status]


def test_people_can_search_by_words_and_by_the_goal(hive):
    text = """
        opaque f : Nat → Nat
        /-- Applying it twice undoes it. -/
        axiom involution (n : Nat) : f (f n) = n
        theorem t : f (f 3) = 3 := sorry
        """
    hive.write("A.lean", text)

    def first(*query):
        return objects(hive("search", *query, "--at", "A.lean:4", "--json").stdout)[0]["name"]

    assert first() == first("undoes", "twice") == "involution"
    assert first("List", "reverse", "append") == "List.reverse_append"


def test_the_team_keeps_the_users_folders_and_knows_when_its_data_has_changed(hive):
    host = psutil.Process(json.loads((hive.home / "host.json").read_text())["pid"])
    assert host.environ()["PROOFHIVE_CACHE"] == str(cache_folder())
    costs = ROOT / "lean_pool/search/fitted/costs.json"

    def touched(path, real=Path.lstat):
        return SimpleNamespace(st_mtime_ns=0) if path == costs else real(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROOFHIVE_HOME", str(hive.home))
        assert HostConnection.warm().is_current
        patch.setattr(Path, "lstat", touched)
        assert not HostConnection.warm().is_current
