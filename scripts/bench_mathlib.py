"""On a built Mathlib: an easy hole's time against plain `lean`, and a checker's memory."""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

from bench_library import PROOFHIVE, on_warm_team, run, timed

from lean_pool.project.sources import Projects
from messages.lean import Workspace

# Each is given another numeral every time, so that no verdict is cached.
EASY = {
    "a plain closer": "(a b : ℝ) (h : a + {n} < b) : 2 * a < 2 * b",
    "a lemma": "(s t : Finset (Fin {n})) : (s ∪ t).card ≤ s.card + t.card",
}
HARD = "(n : ℕ) (h : 2 < n) : ∃ p q : ℕ, p.Prime ∧ q.Prime ∧ p + q = 2 * n"
ROUNDS = 7


def measure(folder: Path, workspace: Workspace, module: str) -> None:
    path, flags = folder / "Hole.lean", ("--provider", "none", "--write")
    lean = [f"{workspace.toolchain.root}/bin/lean", path]

    def write(statement: str) -> None:
        path.write_text(f"import {module}\ntheorem t {statement} := by\n  sorry\n", "utf-8")

    for name, statement in EASY.items():
        pairs = []
        for number in range(2, ROUNDS + 3):
            write(statement.format(n=number))
            ours, _ = timed(run, workspace, PROOFHIVE, "prove", path, *flags)
            plain, _ = timed(subprocess.run, lean, env=workspace.environment, check=True)
            pairs.append((ours, plain))
        ours, plain = (statistics.median(each) for each in zip(*pairs[1:], strict=True))
        print(f"{name}: {ours:.2f} s against {plain:.2f} s: {ours / plain:.2f}", flush=True)
    write(HARD)
    run(workspace, PROOFHIVE, "prove", path, *flags, "--timeout", "20", "--exit-zero")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=lambda name: Path(name).absolute())
    parser.add_argument("--module", default="Mathlib", help="what the files import")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.project) as folder:
        header = f"import {args.module}\n"
        workspace = Projects("auto").source(Path(folder, "Hole.lean"), header).workspace
        on_warm_team(workspace, lambda: measure(Path(folder), workspace, args.module))


if __name__ == "__main__":
    main()
