"""The time of `verify --changed-since`, with the base cached, against that of `lake build`."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lean_pool.project.toolchain import find_toolchain

LAKEFILE = 'name = "p"\ndefaultTargets = ["P"]\n[[lean_lib]]\nname = "P"\nglobs = ["P.+"]\n'
LEAST = """\
def f{n} (n : Nat) : Nat := n + {value}
theorem le{n} (n : Nat) : n ≤ f{n} n := by unfold f{n}; omega
"""
USUAL = (
    LEAST
    + """\
inductive Tree{n} | leaf | node (left : Tree{n}) (key : Nat) (right : Tree{n})
  deriving DecidableEq
namespace Tree{n}
def size : Tree{n} → Nat | leaf => 0 | node l _ r => l.size + 1 + r.size
def keys : Tree{n} → List Nat | leaf => [] | node l k r => l.keys ++ f{n} k :: r.keys
def mirror : Tree{n} → Tree{n} | leaf => leaf | node l k r => node r.mirror k l.mirror
theorem length_keys (t : Tree{n}) : t.keys.length = t.size := by
  induction t <;> simp_all [keys, size]; omega
theorem size_mirror (t : Tree{n}) : t.mirror.size = t.size := by
  induction t <;> grind [mirror, size]
theorem keys_mirror (t : Tree{n}) : t.mirror.keys = t.keys.reverse := by
  induction t <;> simp_all [mirror, keys]
end Tree{n}
"""
)


def timed(folder: Path, *command: str, status: int = 0) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != status:
        sys.exit(f"{' '.join(command)} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - started


def write(folder: Path, template: str, number: int, value: int) -> None:
    """The imports form a binary tree, whose root is module 1."""
    header = f"import P.M{number // 2}\n" if number > 1 else ""
    (folder / f"P/M{number}.lean").write_text(header + template.format(n=number, value=value))


def measure(folder: Path, template: str, count: int, repeats: int) -> None:
    lake = f"{find_toolchain(folder).root}/bin/lake"
    verify = sys.executable, "-m", "proofhive", "verify", "--changed-since", "main"
    (folder / "P").mkdir()
    (folder / "lakefile.toml").write_text(LAKEFILE)
    (folder / ".gitignore").write_text(".lake\n")
    for number in range(1, count + 1):
        write(folder, template, number, 0)
    timed(folder, lake, "build")
    author = "-c", "user.name=bench", "-c", "user.email=bench@example.com"
    for words in ("init", "-b", "main"), ("add", "-A"), (*author, "commit", "-m", "base"):
        timed(folder, "git", *words)
    for name, number in (
        ("no importer", count),
        ("a few importers", count // 8),
        ("all others as importers", 1),
    ):
        write(folder, template, number, 1)
        first, reviews, builds = timed(folder, *verify, status=1), [], []
        for value in range(2, 2 + (repeats if number > 1 else 1)):
            write(folder, template, number, value)
            reviews.append(timed(folder, *verify, status=1))
            builds.append(timed(folder, lake, "build"))
        review, build = statistics.median(reviews), statistics.median(builds)
        print(
            f"  {name}: verify {review:.2f} s, lake build {build:.2f} s, ratio "
            f"{review / build:.2f}; the first review, which fills the cache, {first:.1f} s",
            flush=True,
        )
        write(folder, template, number, 0)
        timed(folder, lake, "build")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modules", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    for name, template in ("two declarations", LEAST), ("ten declarations", USUAL):
        print(f"{args.modules} modules of {name}; a definition changes in a module with")
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), template, args.modules, args.repeats)


if __name__ == "__main__":
    main()
