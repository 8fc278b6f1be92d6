"""`Client.check` of many whole proofs under one header, against the REPL's command mode.

REPL is a built leanprover-community/repl. It checks no axioms and compares no statement.
"""

import argparse
import itertools
import os
import tempfile
import time
from pathlib import Path

from bench_checking import Repl

from lean_pool.project.sources import Projects
from messages.tactics import indent
from proofhive import Client

HEADER = """\
def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs
def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2
"""
STATEMENTS = (
    "(a b : List Nat) : total (a ++ b) = total a + total b",
    "(a : Nat) : double a = 2 * a",
    "(a b : List Nat) : (a ++ b).length = b.length + a.length",
    "(a : List Nat) (x : Nat) : total (a ++ [x]) = x + total a",
    "(a b : Nat) : double (a + b) = double b + double a",
)
# As a model's samples would be: alike, and most of them wrong.
OPENINGS = ("", "induction a <;> ", "cases a <;> ", "induction a with\n| _ => ", "symm\n")
ENDINGS = (
    *("rfl", "omega", "simp", "simp_all", "grind", "simp [total, double]", "simp_all [total]"),
    *("simp_all [total, double] <;> omega", "grind [total, double]", "exact Nat.add_comm _ _"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repl")
    parser.add_argument("--checkers", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="the first is not counted")
    flags = parser.parse_args()
    proofs = ["".join(parts) for parts in itertools.product(OPENINGS, ENDINGS)]
    repl = Repl(flags.repl, Projects().source(Path("Header.lean"), HEADER))
    ours, theirs, agreed, accepted = 0.0, 0.0, 0, 0
    with tempfile.TemporaryDirectory() as home, Client(jobs=flags.checkers) as client:
        os.environ["PROOFHIVE_HOME"] = home
        for number, statement in itertools.product(range(flags.rounds), STATEMENTS):
            head = f"theorem t{number} {statement} := by\n"
            began = time.monotonic()
            checks = client.check(f"{HEADER}{head}  sorry\n", proofs)
            middle = time.monotonic()
            passed = [repl.accepts(head + indent(proof, "  ")) for proof in proofs]
            if number:
                ours, theirs = ours + middle - began, theirs + time.monotonic() - middle
                accepted += sum(passed)
                agreed += sum(
                    p == (c.status == "solved") for p, c in zip(passed, checks, strict=True)
                )
    repl.close()
    count = (flags.rounds - 1) * len(STATEMENTS) * len(proofs)
    print(f"{count} proofs, {accepted} right; the two agree on {agreed}")
    print(f"{count / ours:.1f} per second / the REPL's {count / theirs:.1f}: {theirs / ours:.2f}")


if __name__ == "__main__":
    main()
