"""The team that `proofhive up` leaves running."""

import json
from pathlib import Path

import psutil

from tests.command import alive, objects, wait_for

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


def test_the_idle_limit_ends_the_team(cold):
    assert cold("up", "--idle", "0.03", "--jobs", "1").returncode == 0
    record = json.loads((cold.home / "host.json").read_text())
    family = psutil.Process(record["pid"]).children(recursive=True)
    wait_for(lambda: not Path(record["folder"]).exists())
    assert family and not alive(family)
    assert cold("down").stderr == "No team was up.\n"
