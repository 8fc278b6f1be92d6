"""Every job that exits 0 has its proofs in the file, and no job undoes another's work."""

import threading
from concurrent.futures import ThreadPoolExecutor

from actors.system.files import rewrite
from tests.command import objects

TEXT = """\
theorem a (n : Nat) : n + 0 = n ∧ 0 + n = n := ⟨sorry, sorry⟩
theorem b (n m : Nat) : n * m = m * n := by
  exact Nat.mul_commute n m
"""


def test_no_change_is_lost_among_many_at_once(tmp_path):
    (path := tmp_path / "A.lean").write_bytes(b"")
    (link := tmp_path / "Link.lean").symlink_to(path)
    start = threading.Barrier(8)

    def add(_):
        start.wait()
        for _ in range(5):
            rewrite(link, "A.lean", lambda now: now + b"x")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(8)))
    assert (path.read_bytes(), link.is_symlink(), len(list(tmp_path.iterdir()))) == (
        b"x" * 40,
        1,
        2,
    )


def test_jobs_on_different_holes_all_get_in_and_an_edited_file_is_left_alone(hive):
    path = hive.write("A.lean", TEXT)
    asked = ("prove", "A.lean:1:48"), ("prove", "A.lean:1:55"), ("repair", "A.lean")
    results = [objects(hive(*words, "--json").stdout)[0] for words in asked]
    edited = hive.write("A.lean", TEXT + "-- my note\n").read_text()
    refusal = hive("apply", results[0]["job"])
    assert refusal.returncode == 2 and "A.lean changed during the run" in refusal.stderr
    assert path.read_text() == edited
    path.write_text(TEXT)
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda result: hive("apply", result["job"]), results))
    assert [run.returncode for run in runs] == [0, 0, 0], runs
    expected = TEXT.replace("mul_commute", "mul_comm")
    for result in results[:2]:
        expected = expected.replace("sorry", result["replacement"], 1)
    assert path.read_text() == expected and hive("apply", results[0]["job"]).returncode == 0


def test_the_merged_text_goes_through_the_gate_again(hive):
    text = "theorem a : 2 = 1 + 1 := rfl\ntheorem b : 2 = 1 + 1 := sorry\n"
    path = hive.write("A.lean", text)
    (result,) = hive.prove("A.lean", "--try", "exact a", "--no-search")
    path.write_text(emptied := text.replace("rfl", "sorry"))
    run = hive("apply", result["job"])
    assert run.returncode == 2 and "`b` would now rest on `a`" in run.stderr
    assert path.read_text() == emptied
