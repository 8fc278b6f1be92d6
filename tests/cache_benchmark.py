"""The bytes sent to a model that no cache could serve, against another version of proofhive.

    python -m tests.cache_benchmark OTHER

OTHER is that version's `proofhive` program. A scripted model gives both the same answers. A cache
can serve the longest start that a request shares with an earlier one: its tools, then its messages.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.command import PROGRAM, objects
from tests.scripted import Scripted, call, local

LIBRARY = """\
def ins (a : Nat) : List Nat → List Nat
  | [] => [a]
  | b :: l => if a ≤ b then a :: b :: l else b :: ins a l
def isort : List Nat → List Nat
  | [] => []
  | a :: l => ins a (isort l)
def total : List Nat → Nat
  | [] => 0
  | a :: l => a + total l
"""
NEIGHBOURS = "".join(
    f"theorem bound{n} (a b : Nat) (h : a + {n} ≤ b) : a ≤ b := by\n  omega\n\n" for n in range(12)
)
BY_LIST = "induction l <;> grind [ins, isort, total]"
STEPS = {
    "∀ (a : Nat) (m : List Nat), (ins a m).length": "intro a m\ninduction m <;> grind [ins]",
    "∀ (a : Nat) (m : List Nat), total (ins a m)": "intro a m\ninduction m <;> grind [ins, total]",
}
SKETCH = """\
have same : ∀ (a : Nat) (m : List Nat), (ins a m).length = m.length + 1 := by sorry
have sum : ∀ (a : Nat) (m : List Nat), total (ins a m) = a + total m := by sorry
induction l <;> grind [isort, total]"""


def submit(proof):
    return call("submit_proof", proof=proof)


def second_try(tool, wrong):
    return [tool, submit(wrong), submit(BY_LIST)]


# As a real model's runs went: at once; after a tool and a slip; and by a sketch, after two slips.
RUNS = {
    "(ins a l).length = l.length + 1": [submit(BY_LIST)],
    "a ∈ ins a l": [submit(BY_LIST)],
    "total (l ++ [a]) = total l + a": [submit(BY_LIST)],
    "total (ins a l) = a + total l": second_try(
        call("try_step", tactics="induction l"),
        "induction l <;> simp [ins, total, Nat.add_left_com]",
    ),
    "ins a l ≠ []": second_try(
        call("check_lemma_type", name="List.cons_ne_nil"), "cases l <;> rfl"
    ),
    "∀ x ∈ l, x ∈ ins a l": second_try(
        call("search_lemmas", query="member of cons"), "intro x h\nexact List.mem_cons_of_mem a h"
    ),
    "(isort l).length = l.length ∧ total (isort l) = total l": [
        call("try_step", tactics="unfold isort"),
        submit("exact ⟨isort_length l, isort_total l⟩"),
        submit("exact ⟨isort_length l, rfl⟩"),
        submit(SKETCH),
    ],
}


def model(script):
    left = list(script)

    def step(request):
        tools = {tool["function"]["name"] for tool in request.body["tools"]}
        if "analyse_failure" in tools:
            return call("analyse_failure", advice="Prove a lemma about `ins` first.")
        if "record_lemma" in tools:
            is_first = len(request.body["messages"]) == 2
            return call("record_lemma", name="List.length_cons") if is_first else "Done."
        goal = request.latest.partition("Lemmas that")[0].partition("These lemmas")[0]
        for start, proof in STEPS.items() if not left else ():
            if goal.rpartition("⊢ ")[2].startswith(start):
                return submit(proof)
        return left.pop(0)

    return step


def uncached(texts):
    shared = (
        max((len(os.path.commonprefix([text, other])) for other in texts[:number]), default=0)  # noqa: RUF071
        for number, text in enumerate(texts)
    )
    return sum(map(len, texts)) - sum(shared)


def measure(program, folder):
    """The requests of each run, as bytes."""
    runs, environment = [], os.environ | {"PROOFHIVE_HOME": str(folder / "home")}
    (folder / "lakefile.toml").write_text('name = "p"\n[[lean_lib]]\nname = "Sorting"\n')
    (folder / "Sorting.lean").write_text(LIBRARY)
    for claim, script in RUNS.items():
        theorem = f"theorem t (a : Nat) (l : List Nat) : {claim} := by\n  sorry\n"
        (folder / "A.lean").write_text(f"import Sorting\n\n{NEIGHBOURS}{theorem}")
        with Scripted() as server:
            server.script = [model(script)]
            flags = "--no-search", "--samples", "1", "--json", *local(server)
            command = [program, "prove", "A.lean", *flags]
            run = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True
            )
        assert [each["status"] for each in objects(run.stdout)] == ["solved"], (claim, run)
        bodies = ([each.body["tools"], each.body["messages"]] for each in server.requests)
        runs.append([json.dumps(body, ensure_ascii=False).encode() for body in bodies])
    return runs


def main(other):
    figures = []
    for program in (other, PROGRAM):
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            runs = measure(program, Path(folder))
        texts = [text for run in runs for text in run]
        figures.append(
            [len(texts), sum(map(len, texts)), sum(map(uncached, runs)), uncached(texts)]
        )
    names = "requests", "bytes", "uncached, each run alone", "uncached, one cache for all runs"
    for name, before, now in zip(names, *figures, strict=True):
        print(f"{name}: {now:,} / {before:,}: {now / before:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
