import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lean_pool.project.sources import check_text
from messages.base import ProofhiveError
from proofhive.sweeps.statistics import pass_at
from proofhive.sweeps.targets import questions
from proofhive.targets import datasets
from tests.command import objects

STATEMENT = "theorem t (n : Nat) : n + 0 = n"
ROWS = [{"name": name, "formal_statement": f"theorem {name} : 1 ≤ 2 :="} for name in "ab"]


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def read(path, header="", split=None):
    said = []
    return [each[:2] for each in datasets.problems(path, header, split, said.append)], said


def test_every_form_runs_and_a_bad_row_is_named(hive):
    answer = "abbrev p_solution : Nat := sorry\ntheorem p : p_solution = p_solution := sorry"
    rows = [
        {
            "name": "same",
            "header": "open Nat",
            "formal_statement": f"{STATEMENT} :=",
            "split": "test",
        },
        {"name": "same", "formal_statement": f"{STATEMENT} := by", "informal_prefix": "/-- $n$ -/"},
        {"name": "same", "formal_statement": f"{STATEMENT} := by sorry"},
        {"name": "none"},
        {"lean4_code": "theorem a : 1 = 1 := sorry\ntheorem b : 2 = 3 := sorry"},
        {"name": "putnam", "lean4_statement": "theorem q : three = 3 :=\nsorry"},
        {"name": "asks", "lean4_statement": answer},
        {"name": "typo", "header": "open Nowhere", "formal_statement": f"{STATEMENT} :="},
    ]
    hive.write("p.jsonl", lines(rows) + "{\n")
    run = hive("prove", "p.jsonl", "--header", "def three := 3", "--json", "--out", "job")
    results = sorted(objects(run.stdout), key=lambda result: (result["row"], result["line"]))
    assert [(result["row"], result["name"], result["status"]) for result in results] == [
        (1, "same", "solved"),
        (2, "same", "solved"),
        (3, "same", "solved"),
        (5, "", "solved"),
        (5, "", "disproved"),
        (6, "putnam", "solved"),
        (7, "asks", "refused"),
        (7, "asks", "refused"),
        (8, "typo", "error"),
    ]
    assert results[0]["split"] == "test"
    assert results[7]["reason"] == "data_hole: the row's answer `p_solution` is still a `sorry`"
    assert results[8]["reason"] == "lean: line 1: unknown namespace `Nowhere`"
    assert run.returncode == 2
    assert "p.jsonl:4: row 4 is left out: it has none of `formal_statement`" in run.stderr
    assert "p.jsonl:9: row 9 is left out: it is not valid JSON" in run.stderr
    proofs = {
        proof["row"]: proof for proof in objects((hive.folder / "job/proofs.jsonl").read_text())
    }
    assert [row for row in sorted(proofs) if proofs[row]["solved"]] == [1, 2, 3, 6]
    hive.write("Six.lean", proofs[6]["lean4_code"])
    assert hive.complaints("Six.lean") == []


def test_attempts_are_independent_and_give_pass_at_k_and_an_export(hive, server):
    hive.write("p.jsonl", lines([{"name": "t", "formal_statement": f"{STATEMENT} :="}]))
    server.script = ["```lean\nrfl\n```", "```lean\nexact nothing\n```"]
    model = ("--provider", "local", "--base-url", server.url, "--model", "m", "--samples", "1")
    flags = ("--attempts", "4", "--iterations", "1", "--no-search", "--out", "job")
    run = hive("prove", "p.jsonl", *flags, *model)
    assert run.returncode == 0
    rates = r"1 of 1 row solved: pass@1 25.0% \(.*\), pass@2 50.0% \(.*\), pass@4 100.0% \(20.7% to"
    assert re.search(rates, run.stderr)
    records = objects(hive("export", "job").stdout)
    kinds = [record["kind"] for record in records]
    assert [kinds.count(k) for k in ("goal", "prompt", "candidate", "verdict", "result")] == [4] * 5
    verdicts = [(r["candidate"], r["closed"], r["goal"]) for r in records if r["kind"] == "verdict"]
    goal = "n : Nat\n⊢ n + 0 = n"
    assert sorted(verdicts) == [*[("exact nothing", False, goal)] * 3, ("rfl", True, goal)]
    assert [r["accepted"] for r in records if r["kind"] == "gate"] == [True]
    assert all("n + 0 = n" in r["prompt"] for r in records if r["kind"] == "prompt")


@pytest.mark.parametrize(
    ("end", "finished"),
    [
        (" :=\n", " := by\n  sorry\n"),
        (":= by -- by induction", ":= by\n  sorry\n"),
        (" := by\n  /- fill in -/\n", " := by\n  sorry\n"),
        (" :=\nsorry", " :=\nsorry\n"),
        (" := by\n  sorry\n\nend Test", " := by\n  sorry\n\nend Test"),
    ],
)
def test_a_statement_gets_one_sorry(end, finished):
    assert datasets.problem(1, {"formal_statement": STATEMENT + end}, "")[1] == STATEMENT + finished


@given(st.text())
def test_informal_text_stays_a_comment(informal):
    fields = {"formal_statement": f"{STATEMENT} := sorry", "informal_prefix": informal}
    *above, last, _ = datasets.problem(1, fields, "")[1].split("\n")
    assert last == fields["formal_statement"] and all(line.startswith("-- ") for line in above)


@pytest.mark.parametrize(
    "data",
    [
        lines(ROWS).replace("\n", "\r\n").encode("utf-8-sig"),
        lines(ROWS).replace("\n", "\r").encode(),
        lines(ROWS).encode("utf-16"),
        lines(ROWS).replace("formal_statement", "Formal Statement").strip().encode(),
        json.dumps(ROWS, indent=2).encode(),
    ],
)
def test_a_data_set_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "clean.jsonl").write_text(lines(ROWS))
    (tmp_path / "other.jsonl").write_bytes(data)
    clean = read(tmp_path / "clean.jsonl")
    assert read(tmp_path / "other.jsonl") == clean and len(clean[0]) == 2


def test_limits_and_an_unknown_split_are_named(tmp_path):
    path = tmp_path / "p.jsonl"
    path.write_text(lines([ROWS[0] | {"split": "valid"}]))
    assert read(path, split="test")[1][0].endswith("in the split 'test'; its splits are: valid.")
    path.write_text("{}\n" * (datasets.MAX_ROWS + 1))
    with pytest.raises(ProofhiveError, match="over the limit of 1,000,000 rows"):
        read(path)
    with pytest.raises(ProofhiveError, match="over the limit of 20,000 holes"):
        check_text("A.lean", "sorry " * 20_001)


def test_pass_at_k_is_the_share_of_subsets_that_hold_a_success():
    assert pass_at(2, [(4, 1), (4, 0), (4, 3)]).rate == pytest.approx((3 / 6 + 0 + 1) / 3)


def test_the_names_inside_an_expected_answer_stay_as_they_were_written(tmp_path):
    (tmp_path / "a.csv").write_text("a\n1\n")
    row = {"Question": "Totals?", "File": "a.csv", "Answer": {"Nord Est": 1}}
    (tmp_path / "q.jsonl").write_text(json.dumps(row))
    (target,) = questions(tmp_path / "q.jsonl", pytest.fail)
    assert target.expected == {"Nord Est": 1}
