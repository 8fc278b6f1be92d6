"""proofhive on a generated library of Mathlib's size. It is built in FOLDER once, and kept."""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import psutil

from lean_pool.project.sources import Projects
from messages.lean import Workspace
from proofhive.jobs.host import HostConnection

PROOFHIVE = str(Path(sys.executable).with_name("proofhive"))
PER_MODULE = 100
LAKEFILE = """name = "user"
[[require]]
name = "big"
path = "big"
"""


def module_text(number: int) -> str:
    """Its functions are irreducible, so only its theorems can prove things about them."""
    before = number - 1 if number % 10 else number
    imports = f"import Big.M{before}" if before != number else "import Init.Data.List.Basic"
    f, g = f"Big.f{number}", f"Big.g{number}"
    theorems = "".join(
        f"theorem {f}_{k} (xs : List Nat) (a : Nat) : {f} (xs ++ [a]) (Big.g{before} a * {k}) = "
        f"(xs ++ [a]).length + Big.g{before} a * {k} := rfl\n"
        for k in range(PER_MODULE)
    )
    return (
        f"prelude\n{imports}\ndef {f} (xs : List Nat) (n : Nat) : Nat := xs.length + n\n"
        f"def {g} (n : Nat) : Nat := n + {number}\n{theorems}attribute [irreducible] {f} {g}\n"
    )


def generate(folder: Path, modules: int) -> None:
    (folder / "big/Big").mkdir(parents=True, exist_ok=True)
    (folder / "lakefile.toml").write_text(LAKEFILE)
    (folder / "big/lakefile.toml").write_text('name = "big"\n[[lean_lib]]\nname = "Big"\n')
    (folder / "big/Big.lean").write_text("".join(f"import Big.M{n}\n" for n in range(modules)))
    for number in range(modules):
        (folder / f"big/Big/M{number}.lean").write_text(module_text(number))


def target(folder: Path, number: int) -> Path:
    """A file whose header no other has, though it imports the whole library too."""
    path, m = folder / f"Target{number}.lean", 10 * number + 5
    left = f"Big.f{m} (ys ++ [b]) (Big.g{m - 1} b * 57)"
    path.write_text(
        f"import Big\nimport Big.M{m}\ntheorem t (ys : List Nat) (b : Nat) :\n"
        f"    {left} = (ys ++ [b]).length + Big.g{m - 1} b * 57 := by\n  sorry\n"
    )
    return path


def timed(action: Callable[..., Any], *arguments: Any, **named: Any) -> tuple[float, Any]:
    began = time.monotonic()
    result = action(*arguments, **named)
    return time.monotonic() - began, result


def run(workspace: Workspace, *command: str | Path) -> str:
    environment = os.environ | {"PATH": workspace.environment["PATH"]}
    done = subprocess.run(
        command, cwd=workspace.folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{command[:2]} failed: {done.stdout[-500:]}{done.stderr[-500:]}")
    return done.stdout


def private_mb(host: int) -> float:
    """Of the largest checker: its actor and all of its Lean processes."""
    sizes = [0.0]
    for actor in psutil.Process(host).children(recursive=True):
        with contextlib.suppress(psutil.Error, IndexError):
            if actor.cmdline()[0].startswith("ray::Checker"):
                used = (each.memory_info() for each in (actor, *actor.children(recursive=True)))
                sizes.append(sum(each.rss - each.shared for each in used) / 2**20)
    return max(sizes)


def index_files(workspace: Workspace) -> set[Path]:
    return set(Path(workspace.cache, "index").glob("*/*"))


def measure(folder: Path, workspace: Workspace, files: int) -> None:
    def prove(path: Path) -> float:
        """Returns the time that was charged to the hole, which leaves out the gate."""
        flags = ("--json", "--write", "--provider", "none", "--backend", workspace.backend)
        result = json.loads(run(workspace, PROOFHIVE, "prove", path, *flags))
        log = Path(os.environ["PROOFHIVE_HOME"], "jobs", result["job"], "events.jsonl")
        turns = map(json.loads, log.read_text(encoding="utf-8").splitlines())
        return sum(turn.get("worked_s", 0) for turn in turns)

    seconds, search = timed(prove, target(folder, 0))
    print(f"the first file, with any indexing: {seconds:.1f} s, {search:.1f} s charged")
    lean = f"{workspace.toolchain.root}/bin/lean"
    rows = []
    for number in range(1, files + 1):
        path = target(folder, number)
        whole, search = timed(prove, path)
        variables = Projects(workspace.backend).source(path, "").workspace.environment
        plain, _ = timed(subprocess.run, [lean, path], env=variables, check=True)
        with_lake, _ = timed(run, workspace, "lake", "lean", path)
        rows.append((whole, search, plain, with_lake))
    whole, search, plain, with_lake = (statistics.median(each) for each in zip(*rows, strict=True))
    print(f"a new header: {whole:.2f} s, of which the search is {search:.2f} s")
    for name, other in (("lean", plain), ("lake lean", with_lake)):
        print(f"  against {name}, {other:.2f} s, plus the search: {whole / (other + search):.2f}")
    before, edited = index_files(workspace), folder / "big/Big/M9.lean"
    edited.write_text(module_text(9) + f"theorem Big.added{time.time_ns()} : 1 = 1 := rfl\n")
    prove(target(folder, files + 1))
    print(f"indexed after an edit: {[p.parent.name for p in index_files(workspace) - before]}")


def on_warm_team(workspace: Workspace, work: Callable[[], None]) -> None:
    """On a team of its own, whose checkers' memory is watched."""
    with tempfile.TemporaryDirectory(dir="/tmp") as home, ThreadPoolExecutor(1) as thread:
        os.environ["PROOFHIVE_HOME"] = home
        run(workspace, PROOFHIVE, "up")
        try:
            link, peak = HostConnection.warm(), 0.0
            assert link
            measuring = thread.submit(work)
            while not wait([measuring], timeout=1).done:
                peak = max(peak, private_mb(link.pid))
            measuring.result()
            print(f"a checker's private memory, at most: {peak:.0f} MB")
        finally:
            run(workspace, PROOFHIVE, "down")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda name: Path(name).absolute())
    parser.add_argument("--modules", type=int, default=2000)
    parser.add_argument("--files", type=int, default=7, help="with a new header each")
    parser.add_argument("--backend", choices=["auto", "native", "portable"], default="auto")
    flags = parser.parse_args()
    generate(flags.folder, flags.modules)
    workspace = Projects(flags.backend).setup("", flags.folder, "").workspace
    print(f"built in {timed(run, workspace, 'lake', 'build', 'Big')[0]:.0f} s", flush=True)
    on_warm_team(workspace, lambda: measure(flags.folder, workspace, flags.files))


if __name__ == "__main__":
    main()
