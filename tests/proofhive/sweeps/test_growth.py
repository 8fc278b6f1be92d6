import csv
import json

from tests.command import objects
from tests.scripted import Say, call

ONE = "theorem a (n : Nat) : 0 + n = n := by\n  sorry\n"


def spec(hive, server, more, targets="A.lean"):
    usual = (
        f'targets = "{targets}"\nprovider = "local"\nbase_url = "{server.url}"\nsearch = false\n'
    )
    hive.write("s.toml", f"{usual}samples = 1\n{more}")


def cells(folder):
    return {
        path.relative_to(folder): json.loads(path.read_text()) for path in folder.glob("cells/*/*")
    }


def test_only_the_new_arms_targets_and_seeds_run(hive, server):
    def asked(more, *flags):
        spec(hive, server, more)
        before, run = len(server.requests), hive("sweep", "s.toml", "--out", "s", *flags)
        assert run.returncode == 0, run.stderr
        return len(server.requests) - before, run.stdout

    hive.write("A.lean", ONE)
    server.script = ["omega"]
    assert asked('model = "m"\ntemperature = 0.2')[0] == 1
    grid = 'model = "m"\ntemperature = [1.0, 0.2]'
    assert "1 cell (new, of 2 arms" in asked(grid, "--dry-run")[1]
    assert asked(grid)[0] == 1 and asked(grid)[0] == 0
    assert asked(grid, "--seeds", "2")[0] == 2
    hive.write("A.lean", ONE + ONE.replace("a (", "b ("))
    count, said = asked(grid, "--seeds", "2")
    assert count == 4 and "Isolation: confirmed" in said
    assert hive("compare", "s").stdout.split("\n")[:8] == said.split("\n")[:8]
    found = cells(hive.folder / "s")
    assert len(found) == 8 and {path.parts[1] for path in found} == {
        "temperature=0.2",
        "temperature=1.0",
    }
    for cell in found.values():
        assert cell["arm"] == f"temperature={cell['settings']['temperature']}"
        assert cell["model"] == "m" and cell["problem"] in "ab"
    rows = list(
        csv.DictReader(hive("report", "s", "--format", "csv", "-o", "-").stdout.splitlines())
    )
    assert {(row["model"], row["problem"]) for row in rows} == {("local:m", "a"), ("local:m", "b")}
    hive.write("A.lean", f"def unused := 1\n{ONE}")
    assert asked(grid)[0] == 2


def test_arms_with_one_name_and_other_settings_are_never_pooled(hive, server):
    hive.write("A.lean", ONE)
    server.script = ["omega"]
    for model in "xy":
        spec(
            hive,
            server,
            f'arms = [{{ name = "A", model = "m" }}, {{ name = "B", model = "{model}" }}]',
        )
        assert hive("sweep", "s.toml", "--out", model).returncode == 0
    assert (hive.folder / "x/cells/B").is_dir()
    for places in (("x", "y"), ("x/cells", "y/cells")):
        run = hive("compare", *places, "--baseline", "A")
        assert run.returncode == 2 and "named B and differ in models" in run.stderr
    record, run = (hive.folder / "x/job.json").read_text(), hive("sweep", "s.toml", "--out", "x")
    assert run.returncode == 2 and "The arm B has run here with other settings" in run.stderr
    assert (hive.folder / "x/job.json").read_text() == record and len(server.requests) == 4


def test_an_evaluation_is_an_arm_beside_the_prover(hive, server):
    hive.write("p.jsonl", json.dumps({"name": "a", "formal_statement": ONE}))
    spec(hive, server, 'model = "m"\nevaluate = [true, false]', "p.jsonl")
    server.script = [lambda r: "omega" if len(r.body["messages"]) > 2 else "native_decide"]
    (found,) = objects(hive("sweep", "s.toml", "--json", "--out", "s").stdout)
    assert [(arm["arm"], arm["solved"]) for arm in found["arms"]] == [
        ("evaluate=true", 0),
        ("evaluate=false", 1),
    ]
    assert len(server.requests) == 3 and found["verdicts"][0]["pass_at_1"] == [1, 0]
    assert hive("compare", "s").stdout.startswith("BEATS")


def test_partial_progress_shows_where_no_arm_finishes(hive, server):
    hive.write("A.lean", "opaque p : Prop\ntheorem t : p ∧ 1 = 1 ∧ p ∧ 2 = 2 := by\n  sorry\n")
    spec(hive, server, 'model = ["lost", "near"]\niterations = 1\nsketch_depth = 0')
    steps = "refine ⟨?_, rfl, ?_, rfl⟩"
    near = Say(
        calls=[*call("try_step", tactics=steps).calls, *call("submit_proof", proof=steps).calls]
    )
    server.script = [lambda r: near if r.body["model"] == "near" else "exact foo"]
    run = hive("sweep", "s.toml", "--out", "s")
    assert "Lean accepted these steps: 0 of lost's, 2 of near's." in run.stdout
    found = {cell["arm"]: cell["result"] for cell in cells(hive.folder / "s").values()}
    assert found["near"] == {"verified_tactic_count": 2, "best_sorry": 2}
    assert found["lost"] == {"verified_tactic_count": 0, "best_sorry": 1}


def test_a_cell_that_lost_a_sample_to_the_sweeps_budget_is_missing(hive, server):
    hive.write("A.lean", ONE)
    spec(hive, server, 'model = "m"\niterations = 1\ntools = false\nreply_tokens = 200')
    server.script = ["rfl"]
    hive("sweep", "s.toml", "--samples", "8", "--max-tokens", "1200", "--out", "s")
    (cell,) = cells(hive.folder / "s").values()
    assert 0 < len(server.requests) < 8 and cell["result_kind"] == "provider_outage"
