"""`evaluate`, and the figures of `prove` on a data set."""

import csv
import json
import re

import pytest

import proofhive
from tests.command import objects
from tests.scripted import Fail, Say, local

CLAIM = "(a b : Nat) : a + b = b + a"


def fenced(code):
    return f"A plan.\n```lean4\n{code}\n```\n"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def problems(hive, *names, **more):
    rows = ({"name": n, "formal_statement": f"theorem {n} {CLAIM} := by\n", **more} for n in names)
    return hive.write("p.jsonl", lines(rows))


def right(request):
    """For the theorem in the prompt."""
    name = re.search(r"theorem (\w+) \(a b", request.text)[1]
    return fenced(f"theorem {name} {CLAIM} := by\n  omega")


HEADER = "open Nat\ndef twice (n : Nat) := n + n\n"
T = f"theorem t {CLAIM}"
BY_CASES = "theorem aux : ∀ x y : Nat, x + y = y + x\n  | 0, y => by omega\n  | x+1, y => by omega"
REPLIES = {
    fenced(f"{T} := Nat.add_comm a b"): "success",
    fenced(f"{BY_CASES}\n\n{T} := aux a b"): "success",
    fenced(
        f"def g (x y : Nat) := x + y\n{T} := by\n  show g a b = _\n  unfold g; omega"
    ): "success",
    fenced(f"import Mathlib\n{HEADER}\n{T} := by\n  -- no sorry\n  omega"): "success",
    fenced(f"{T} := by\n  sorry") + fenced(f"{T} := by omega"): "success",
    "  have := succ_ne_zero a\n  omega\n```": "success",
    fenced(f"{T} := by omega") + fenced(f"{T} := by exact foo"): "unknown_identifier",
    fenced("theorem t (a b : Nat) : a + b = a + b := rfl"): "statement",
    fenced(f"theorem u {CLAIM} := by omega"): "statement",
    fenced(f"def twice (n : Nat) := 0\n{T} := by omega"): "statement",
    fenced(f"theorem aux : 1 = 2 := by omega\n{T} := by omega"): "error",
    fenced(f"{T} :=\nbegin\n  omega,\nend"): "unknown_identifier",
    fenced(f"{T} := by\n  sorry"): "sorry",
    fenced(f"axiom cheat : False\n{T} := cheat.elim"): "axiom",
    fenced(f"{T} := by\n  have : 1 = 1 := by native_decide\n  omega"): "policy",
    fenced(f"{T} := by\n  sleep 60000\n  omega"): "timeout",
    f"```lean4\n{T} := by\n  omega": "truncated",
    "<think>Let me see": "truncated",
    " ": "empty",
    "Sure.\0": "syntax",
}


def test_the_last_block_is_scored_as_it_is_written(hive):
    problems(hive, "t", header=HEADER)
    hive.write("c.jsonl", lines({"name": "t", "completion": reply} for reply in REPLIES))
    flags = "--completions", "c.jsonl", "--timeout", "5", "--json", "--out", "e"
    run = hive("evaluate", "p.jsonl", *flags)
    results = sorted(objects(run.stdout), key=lambda result: result["attempt"])
    assert run.returncode == 0, run.stderr
    assert [result["reason"].partition(":")[0] for result in results] == [*REPLIES.values()]
    scores = json.loads((hive.folder / "e/scores.json").read_text())
    assert (scores["pass_at"][0]["rate"], scores["refused"]) == (pytest.approx(6 / 20), 1)
    assert "policy" not in scores["losses"]
    proofs = objects((hive.folder / "e/proofs.jsonl").read_text())
    hive.write(
        "All.lean",
        "".join(f"namespace N{n}\n{p['lean4_code']}\nend N{n}\n" for n, p in enumerate(proofs)),
    )
    assert len(proofs) == 6 and hive.complaints("All.lean") == []


def test_an_attempt_is_one_request_with_the_row_as_its_authors_show_it(hive, server):
    header = "import Std\nopen Nat\nset_option maxHeartbeats 0\n"
    problems(hive, "t", header=header, informal_prefix="/-- Show it. -/\n")
    whole = fenced(f"{T} := by omega")
    server.script = [whole, Say(whole, finish="truncated"), "", Say(finish="refused")]
    run = hive("evaluate", "p.jsonl", *local(server), "--attempts", "4", "--out", "e")
    assert run.returncode == 0 and len(server.requests) == 4, run.stderr
    assert "pass@1 25.0% (" in run.stdout and "Losses: 2 empty, 1 truncated." in run.stdout
    (message,) = server.requests[0].body["messages"]
    assert f"```lean4\n{header}\n/-- Show it. -/\n{T} := by\n  sorry\n```" in message["content"]
    assert "tools" not in server.requests[0].body
    assert hive("resume", "e").stdout == run.stdout and len(server.requests) == 4
    rows = list(
        csv.DictReader(hive("report", "e", "--format", "csv", "-o", "-").stdout.splitlines())
    )
    assert {(row["model"], row["problem"]) for row in rows} == {("local:small", "t")}
    assert json.loads(rows[0]["settings"])["evaluate"]


def test_an_outage_and_a_spent_budget_are_missing_data_until_resumed(hive, server):
    problems(hive, "s", "t")
    server.script = [Fail(503), right]
    flags = "--attempts", "4", "--retries", "0", "--concurrency", "1", "--out", "e"
    run = hive("evaluate", "p.jsonl", *local(server), *flags, "--max-tokens", "700")
    assert run.returncode == 1 and run.stdout.startswith("pass@1 100.0%"), run.stderr
    assert "attempts are missing" in run.stdout and "(--max-tokens)" in run.stderr
    again = hive("resume", "e", "--max-tokens", "100000")
    assert again.returncode == 0 and "2 of 2 rows solved, in 8 attempts." in again.stdout
    assert len(server.requests) == 9


def test_a_reply_that_the_budget_cut_off_is_no_loss(hive, server):
    problems(hive, "t")
    server.script = [Say("Let me", finish="truncated")]
    run = hive("evaluate", "p.jsonl", *local(server), "--max-tokens", "2000")
    assert "1 attempt is missing" in run.stdout and "Losses" not in run.stdout


def test_bad_rows_are_counted_and_cost_nothing(hive, server):
    good = problems(hive, "t").read_text()
    bad = {"formal_statement": "theorem u : nothing_here 1 = 1 := by"}
    hive.write("p.jsonl", f"{good}{{oops\n{lines([bad])}")
    server.script = [right]
    run = hive("evaluate", "p.jsonl", *local(server), "--attempts", "2")
    assert run.returncode == 2 and len(server.requests) == 2
    assert "1 of 1 row solved" in run.stdout and "2 rows could not be used" in run.stdout
    assert run.stderr.count("p.jsonl:3 is left out") == 1


def test_a_statement_that_does_not_parse_accepts_nothing(hive):
    hive.write("p.jsonl", lines([{"name": "t", "formal_statement": "theorem : ) := by"}]))
    hive.write("c.jsonl", lines([{"name": "t", "completion": "theorem t : True := trivial"}]))
    (result,) = objects(hive("evaluate", "p.jsonl", "--completions", "c.jsonl", "--json").stdout)
    assert result["status"] == "error"


def test_the_client_scores_completions_and_says_which_rows_have_none(hive, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_HOME", str(hive.home))
    given = [{"name": "t", "completion": ["omega", "rfl"]}, {"name": "x", "completion": None}]
    with proofhive.Client() as client:
        found = client.evaluate(
            problems(hive, "s", "t"), completions=hive.write("c.jsonl", lines(given))
        )
    assert found.pass_at == {1: 0.5, 2: 1.0}
    assert (found.scores.missing, found.scores.bounds) == (1, (0.25, 0.75))
    assert found.problems == ("No row that can be used has the completions' name 'x'.",)


def test_prove_credits_the_search_and_calls_a_spent_budget_missing(hive, server):
    problems(hive, "s", "t")
    server.script = [right]
    run = hive("prove", "p.jsonl", *local(server))
    assert "Proved: 2 by the search." in run.stderr and not server.requests
    flags = "--no-search", "--no-tools", "--samples", "1", "--attempts", "4", "--max-tokens", "900"
    run = hive("prove", "p.jsonl", *local(server), *flags)
    assert "by the model." in run.stderr and "pass@1 100.0%" in run.stderr
    assert "attempts are missing" in run.stderr


def test_a_users_prompt_has_the_whole_header_and_the_informal_statement(hive, server):
    problems(hive, "t", header="import Std\nopen Nat\n", informal_prefix="/-- Show it. -/\n")
    hive.write("mine/prove.jinja", "{{ header }}\n{{ statement }}")
    server.script = ["omega"]
    for command in (("evaluate",), ("prove", "--no-search", "--samples", "1")):
        assert hive(*command, "p.jsonl", *local(server), "--prompts", "mine").returncode == 0
        said = server.requests[-1].body["messages"][-1]["content"]
        assert said == f"import Std\nopen Nat\n/-- Show it. -/\n{T} := by\n  sorry"
