"""The jobs of the fault campaign: each is set up in a folder, and says how it must end."""

import json
from collections import namedtuple

from tests.command import objects
from tests.scripted import Say, call, cast, local

Job = namedtuple("Job", "arguments status check")
AGENTS = ("Coordinator", "Search", "Tactic", "Verifier", "Critic")
ACTORS = (*AGENTS, "Supervisor", "Pool", "Checker", "Gateway")

# The `#eval` says which process is reading the file, and holds it there for a moment.
FILE = """
    theorem same (n : Nat) : n = n := sorry
    #eval show IO Unit from do
      IO.FS.writeFile MARK (toString (← IO.Process.getPID))
      IO.sleep 200
    def double : Nat → Nat
      | 0 => 0
      | n + 1 => double n + 2
    theorem double_eq (n : Nat) : double n = 2 * n := sorry
    theorem wrong (a b : Nat) : a - b + b = a := sorry
    theorem todo : True := sorry
    """
EXPECTED = {"same": "solved", "double_eq": "solved", "wrong": "disproved", "todo": "refused"}


def _lean(command, out, text, expected, left, *arguments):
    """`left` is a word, and how often the written file must have it."""
    path = command.write(out / "A.lean", text.replace("MARK", json.dumps(str(out / "mark"))))

    def check(printed, job):
        for text in (printed, (job / "results.jsonl").read_text()):
            found = sorted((result["declaration"], result["status"]) for result in objects(text))
            assert found == sorted(expected.items())
        assert path.read_text().count(left[0]) == left[1]

    return Job((*arguments, path, "--write"), 1, check)


def search(command, out, server):
    return _lean(command, out, FILE, EXPECTED, ("sorry", 2), "prove")


def model(command, out, server):
    def reply(request):
        """`rfl` at first and, once Lean has refused that for the hole, an induction."""
        again = "Tactic `rfl` failed" in request.text
        return f"```lean\n{'induction n <;> simp [double] <;> omega' if again else 'rfl'}\n```"

    server.script = [reply]
    flags = (*local(server), "--no-search", "--samples", "1", "--iterations", "2")
    flags += ("--sketch-depth", "0", "--no-tools")
    expected = EXPECTED | {"wrong": "no_progress"}
    return _lean(command, out, FILE, expected, ("sorry", 2), "prove", *flags)


def portable(command, out, server):
    text = "\n".join(
        line for line in FILE.split("\n") if "double_eq" not in line and "wrong" not in line
    )
    flags = ("--backend", "portable", "--try", "rfl", "--no-search")
    expected = {"same": "solved", "todo": "refused"}
    return _lean(command, out, text, expected, ("sorry", 1), "prove", *flags)


def repair(command, out, server):
    text = FILE.replace("= n := sorry", "= n := by exact gone").replace(
        "= a := sorry", "= a := gone"
    )
    expected = {"same": "solved", "wrong": "disproved"}
    return _lean(command, out, text, expected, ("gone", 1), "repair")


def _kernels(arguments, name, value):
    def check(printed, job):
        assert [found[name] for found in objects(printed)] == [value]

    return Job(arguments, 0, check)


def analyst(command, out, server):
    data = command.write(out / "sales.csv", "region,revenue\nNord,1\nSud,5\nNord,2\nSud,4\n")
    code = "```python\nanswer = df.groupby('region').revenue.mean().idxmax()\n```"
    verdict = call("give_verdict", verdict="SUCCESS")
    server.script = [
        cast(planner=["1. Do it."], coder=[code], verifier=[verdict], finalizer=["Sud."])
    ]
    return _kernels(("analyze", "Which is best?", data, *local(server)), "answer", "Sud")


def notebook(command, out, server):
    """Each reply follows from its request alone, since a turn may be taken again."""
    cells = {"setup": "import math", "data": "n = 4", "work": "root = math.sqrt(n)"}
    cells["conclusion"] = "assert root == 2\nprint(root)"
    edits = [("edit_cell", {"cell": name, "source": text}) for name, text in cells.items()]

    def admin(request):
        return call("approve" if '"name": "approve"' in request.text else "finish")

    coder = Say(calls=(*edits, ("finish", {})))
    server.script = [cast(admin=[admin], coder=[coder], reviewer=[call("approve")])]
    arguments = ("notebook", "Take a square root.", "-o", out / "made.ipynb", *local(server))
    return _kernels(arguments, "state", "validated")


OUTSIDE = ("client", "host", "disk")
ON_LEAN = (*ACTORS[:-1], *OUTSIDE, "node", "mute")
ON_KERNELS = ("Gateway", "Kernel", "Kernels", "kernel", *OUTSIDE)
ANALYSTS = ("Analyzer", "Planner", "Coder", "Executor", "Verifier", "Finalizer", "Supervisor")
VICTIMS = {
    search: (*ON_LEAN, "screen", "gate"),
    model: (*ON_LEAN, "screen", "gate", "Gateway"),
    portable: (*ON_LEAN, "lean"),
    repair: (*ON_LEAN, "screen", "gate"),
    analyst: (*ON_KERNELS, *(f"Analyst{role}" for role in ANALYSTS)),
    notebook: (
        *ON_KERNELS,
        *(f"Notebook{r}" for r in ("Admin", "Coder", "Reviewer", "Supervisor")),
    ),
}
