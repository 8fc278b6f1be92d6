"""Whole Lake projects."""

import json
import os
import subprocess
from pathlib import Path

from lean_pool.project.sources import Projects
from tests.command import objects, wait_for
from tests.standin import TRIES, write_project

TWO_LIBRARIES = 'name = "p"\n[[lean_lib]]\nname = "Base"\n[[lean_lib]]\nname = "Uses"\n'


def lake(hive, folder, *arguments):
    programs = Path(hive.lean).parent
    path = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(
        [programs / "lake", *arguments],
        cwd=folder,
        env=os.environ | path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def test_an_unbuilt_project_with_a_dependency_is_taken_to_a_passing_build(hive):
    project = write_project(hive, "a project")
    listed = objects(hive("holes", "a project", "--json").stdout)
    assert {hole["declaration"]: hole["goals"] for hole in listed} == {
        "twice_zero": ["⊢ twice 0 = 0"],
        "both": ["⊢ twice 1 = 2"],
        "by_its_own_tactic": ["⊢ Even' (3 + 3)"],
    }
    rows = [
        {"name": "r", "header": "import Standin", "formal_statement": "example : twice 2 = 4 :="}
    ]
    hive.write("rows.jsonl", json.dumps(rows[0]))
    results = hive.prove("a project", "rows.jsonl", "--project", project, "--write", *TRIES)
    assert [(result["status"], result["proof"]) for result in results] == [
        ("solved", "by_facts"),
        *[("solved", "simp only [standin_simps]")] * 3,
    ]
    warnings = [line for line in lake(hive, project, "build").split("\n") if "`sorry`" in line]
    assert len(warnings) == 1 and "Standin.lean" in warnings[0]
    extra = project / "Extra.lean"
    assert Projects().source(extra, extra.read_text()).workspace.imports_mb > 0.01


def test_a_hole_stays_sorry_decreased_while_the_one_it_imports_is_open(hive):
    hive.write("lakefile.toml", TWO_LIBRARIES)
    hive.write("Base.lean", "opaque p : Prop\ntheorem hard : p := sorry")
    hive.write("Uses.lean", "import Base\ntheorem t : p ∧ 1 = 1 := ⟨hard, sorry⟩")
    results = hive.prove(".", "--try", "rfl", "--no-search")
    assert [(result["status"], result["depends_on"]) for result in results] == [
        ("no_progress", []),
        ("sorry_decreased", ["hard"]),
    ]


def test_files_with_one_header_share_its_loaded_imports(hive):
    hive.write("lakefile.lean", "import Lake\nopen Lake DSL\npackage p\nlean_lib Base\n")
    hive.write("Base.lean", 'initialize IO.FS.withFile "loads" .append (·.putStr "x")')
    for number in range(6):
        hive.write(f"Uses{number}.lean", f"import Base\nexample : {number} = {number} := sorry")
    assert [result["status"] for result in hive.prove(".")] == ["solved"] * 6
    # Each of the two checkers has a worker and a gate.
    assert 2 <= len((hive.folder / "loads").read_text()) <= 4


def test_a_job_keeps_its_imports_while_another_rebuilds_them(hive, server):
    hive.write("lakefile.toml", TWO_LIBRARIES)
    hive.write("Base.lean", "def limit := 3")
    hive.write("Uses.lean", "import Base\ntheorem t : limit < 5 := sorry")
    rebuilt = []
    server.script = [lambda _: wait_for(lambda: rebuilt) and "```lean\ndecide\n```"]
    model = ("--provider", "local", "--base-url", server.url, "--model", "m", "--samples", "1")
    first = hive.start("prove", "Uses.lean", "--json", "--no-search", *model)
    wait_for(lambda: server.requests)
    hive.write("Base.lean", "def limit := 7")
    rebuilt += hive.prove("Uses.lean")
    assert [result["status"] for result in objects(first.communicate(timeout=120)[0])] == ["solved"]
    assert [result["status"] for result in rebuilt] == ["disproved"]
