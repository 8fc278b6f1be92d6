import asyncio
import inspect
import os
import subprocess
import sys

import pytest

import proofhive
from proofhive import ProofhiveError
from proofhive.client.options import Options
from proofhive.settings.options import CallOptions

SWAP = "theorem swap (m n : Nat) : m * n = n * m := by sorry"
HARD = "theorem hard (a b c : Nat) (h : a ^ 3 + b ^ 3 = c ^ 3) : a * b * c = 0 := sorry"


@pytest.fixture
def client(hive, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_HOME", str(hive.home))
    monkeypatch.chdir(hive.folder)
    with proofhive.Client() as made:
        yield made


def test_prove_takes_text_and_files_and_its_results_stay_text_in_a_notebook(client, hive):
    path = hive.write("A b.lean", "theorem «<b>» : 1 < 2 := sorry")
    results = client.prove([SWAP, path, "Gone.lean"], write=True)
    assert [(each.declaration, each.solved) for each in results] == [
        ("«<b>»", True),
        ("swap", True),
    ]
    assert (results.solved, results.problems) == (False, ("Gone.lean does not exist.",))
    assert "sorry" not in path.read_text() + results.texts["<text>:1"]
    assert "<b>»" not in results._repr_html_() and "«&lt;b&gt;»" in results[0]._repr_html_()
    with pytest.raises(ProofhiveError, match=r"^Gone\.lean does not exist\.$"):
        client.prove("Gone.lean")
    with pytest.raises(ProofhiveError, match=r"^timeout should be greater than 0\.$"):
        client.prove(SWAP, timeout=0)


def test_a_submitted_job_reports_results_as_they_become_final_and_can_be_cancelled(client):
    job = client.submit(f"{HARD}\n{SWAP}", timeout=300)
    first = next(event.result for event in job.events() if event.kind == "result")
    assert (first.declaration, first.status, job.done()) == ("swap", "solved", False)
    with pytest.raises(TimeoutError):
        job.result(timeout=0)
    job.cancel()
    assert [each.status for each in job.result()] == ["error", "solved"]


def test_prove_many_yields_the_quick_before_the_slow(client):
    results = client.prove_many([HARD, SWAP], timeout=300)
    first = next(results)
    results.close()
    assert (first.row, first.status) == (2, "solved")


def test_check_puts_each_candidate_through_the_gate(client):
    text = "theorem t (n : Nat) : n * 1 = n := by\n  sorry"
    tried = ["by\n  rw [Nat.mul_one]", "skip", "exact t n", "sorry", "omega", "omega", ""]
    checks = client.check(text, tried)
    assert [check.candidate for check in checks] == tried
    assert [check.reason or check.status for check in checks] == [
        "solved", "unsolved_goals", "gate", "sorry", "solved", "solved", "syntax",
    ]  # fmt: skip
    assert checks[1].goals == ("n : Nat\n⊢ n * 1 = n",)
    with pytest.raises(ProofhiveError, match="has holes on lines 1, 2; name one"):
        client.check(f"{HARD}\n{SWAP}", ["omega"])


def test_a_candidate_that_loops_overflows_or_eats_memory_costs_only_itself(client):
    text = """
        partial def spin (n : Nat) : Nat := spin (n + 1)
        def deep : Nat → Nat | 0 => 0 | n + 1 => deep n + 1
        theorem t : 1 + 1 = 2 := sorry
        """
    tried = [
        "have : spin 0 = 0 := by native_decide\nrfl",
        "have : deep 100000000 = 0 := by native_decide\nrfl",
        "have : (Array.range 1000000000).size = 0 := by native_decide\nrfl",
        "rfl",
    ]
    checks = client.check(text, tried, allow_native=True, timeout=4, memory_mb=500)
    assert [check.solved for check in checks] == [False, False, False, True]
    assert [check.reason for check in checks[:3]] == ["timeout", "crash", "crash"]
    assert checks[2].message == "Lean passed its memory limit of 500 MB"


def test_verify(client):
    assert client.verify(SWAP, SWAP.replace("sorry", "exact Nat.mul_comm m n")).accepted
    refused = client.verify(SWAP, "theorem swap : True := trivial")
    assert not refused and refused.reason == "`swap` no longer means what it did"


def test_the_async_twin_takes_the_same_arguments_in_every_method():
    def signatures(client):
        public = {name: each for name, each in vars(client).items() if not name.startswith("_")}
        return {name: inspect.signature(each).parameters for name, each in public.items()}

    assert signatures(proofhive.AsyncClient) == signatures(proofhive.Client)


def test_the_async_twin_proves_repairs_checks_verifies_and_sweeps(client, tmp_path):
    (tmp_path / "A.lean").write_text("example : 1 = 1 := sorry")
    arms = [{"name": "skip", "tries": ["skip"]}, {"name": "rfl"}]

    async def use():
        async with proofhive.AsyncClient(tries=["rfl"], search=False) as twin:
            job = await twin.submit(HARD, search=True, timeout=300)
            await job.cancel()
            events = [event async for event in job.events()]
            stopped = await job.result()
            assert not stopped.solved and all(event.kind != "problem" for event in events)
            proved, checks, verdict = await asyncio.gather(
                twin.prove("example : 1 = 1 := sorry"),
                twin.check(SWAP, ["rfl", "grind"]),
                twin.verify(SWAP, SWAP),
            )
            assert (await twin.repair("example : 1 = 1 := by rfll", search=True)).solved
            many = [each.row async for each in twin.prove_many([SWAP, SWAP])]
            swept = await twin.sweep({"targets": [str(tmp_path / "A.lean")], "arms": arms})
            assert [arm.solved for arm in swept.arms] == [0, 1]
            return proved.proof, [check.solved for check in checks], verdict.accepted, sorted(many)

    assert asyncio.run(use()) == ("rfl", [False, True], False, [1, 2])


def test_one_line_works_inside_a_running_loop_without_importing_ray(hive):
    code = f"""
import asyncio, sys, proofhive
async def cell(): print(proofhive.prove({SWAP!r}).status, "ray" in sys.modules)
asyncio.run(cell())
"""
    environment = os.environ | {"PROOFHIVE_HOME": str(hive.home)}
    said = subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=hive.folder)
    assert said == b"solved False\n"


def test_every_setting_and_every_exported_name_is_typed_and_there():
    assert CallOptions.model_fields.keys() == Options.__annotations__.keys()
    assert [getattr(proofhive, name).__name__ for name in proofhive.__all__] == proofhive.__all__
