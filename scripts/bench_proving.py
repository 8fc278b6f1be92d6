"""The command line's solve rate, start-up and scaling, each beside what it is measured against."""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil

from lean_pool.project.import_cache import compiled_files
from lean_pool.project.sources import Projects
from lean_pool.text.commands import commands
from proofhive.jobs.host import HostConnection

DEMO = Path(__file__).parent.parent / "examples" / "Demo.lean"
PROOFHIVE = str(Path(sys.executable).with_name("proofhive"))
LONG_MODULES = ("Init/Data/List/Lemmas.lean", "Init/Data/Array/Lemmas.lean")
EMPTY_ACTORS = """
import os, pathlib
from actors.system import processes as children
from actors.runtime import cluster
cluster.keep_on_loopback(pathlib.Path.cwd())
import ray
ray.init(include_dashboard=False, object_store_memory=200 * 2**20, _temp_dir=os.getcwd())
actors = [ray.remote(num_cpus=0)(type("Empty", (), {"f": lambda _: 0})).remote() for _ in range(5)]
ray.get([actor.f.remote() for actor in actors])
children.end_session(os.getsid(0))
os._exit(0)
"""


def timed(*command: str | Path, folder: Path | None = None, allowed: int = 0) -> float:
    began = time.monotonic()
    run = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, start_new_session=True
    )
    if not 0 <= run.returncode <= allowed:
        sys.exit(f"{command[:2]} failed: {run.stdout[-500:]}{run.stderr[-500:]}")
    return time.monotonic() - began


def solving(folder: Path, targets: Path, baseline: Path | None, lean: str) -> None:
    """A hole counts as closed when the gate has accepted its proof. Start-up is included."""
    began = time.time()
    flags = ("--provider", "none", "--timeout", "20", "--out", folder / "job")
    seconds = timed(PROOFHIVE, "prove", targets, *flags, allowed=1)
    results, log = (
        [json.loads(line) for line in (folder / "job" / name).read_bytes().split(b"\n") if line]
        for name in ("results.jsonl", "events.jsonl")
    )
    closed = {result["run"] for result in results if result["proof"]}
    accepted: dict[str, float] = {}
    for turn in log:
        rulings = [event["ruling"] for event in turn.get("events", ()) if event["kind"] == "gated"]
        if turn.get("run") in closed and any(not ruling["fault"] for ruling in rulings):
            accepted.setdefault(turn["run"], turn["at"] - began)
    times = sorted(accepted.values())[:70]
    print(f"{len(closed)} of {len(results)} closed in {seconds:.0f} s")
    print(dict(Counter(result["status"] for result in results)))
    print(f"passed the screen and failed the gate: {sum(r['gate_rejections'] for r in results)}")
    print(f"the first {len(times)} in {times[-1]:.0f} s", flush=True)
    if baseline:
        began = time.time()
        subprocess.run([sys.executable, baseline, targets, "--lean", lean], check=True)
        print(f"their time / the baseline's: {times[-1] / (time.time() - began):.2f}")


def start_up(folder: Path, lean: str) -> None:
    def prove(number: int) -> float:
        """The change is at the top, so that nothing of the last copy can be used."""
        copy.write_text(f"def changed := {number}\n{DEMO.read_text()}")
        return timed(PROOFHIVE, "prove", copy, "--provider", "none", "--write")

    copy = folder / "Demo.lean"
    empty = (sys.executable, "-c", EMPTY_ACTORS)
    pairs = [(timed(*empty, folder=folder), prove(number)) for number in range(10, 15)]
    ray, cold = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"cold {cold:.1f} s / Ray and five empty actors {ray:.1f} s: {cold / ray:.2f}")
    timed(PROOFHIVE, "up")
    pairs = [(prove(number), timed(lean, copy)) for number in range(1, 9)][1:]
    warm, plain = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"warm {warm:.2f} s / plain lean {plain:.2f} s: {warm / plain:.2f}")


def editing(folder: Path, lean: str) -> None:
    """The file is the first 1,500 lines of a module of Lean's library, and then a hole."""
    library = Path(lean).parent.parent / "src" / "lean"
    timed(PROOFHIVE, "up")
    for name in LONG_MODULES:
        text, copy = (library / name).read_text(), folder / Path(name).name
        ends = (c.stop for c in commands(text) if c.keyword == "theorem")
        above = text[: next(end for end in ends if text.count("\n", 0, end) >= 1500)]
        pairs = []
        for number in range(8):
            hole = f"theorem last_one (a : Nat) : a + edited = {number} + a := by\n  sorry\n"
            copy.write_text(f"{above}\n\nabbrev edited := {number}\n{hole}")
            flags = ("--provider", "none", "--write")
            pairs.append((timed(PROOFHIVE, "prove", copy, *flags), timed(lean, copy)))
        warm, plain = (statistics.median(times) for times in zip(*pairs[1:], strict=True))
        print(f"{name}: warm {warm:.2f} s / plain lean {plain:.2f} s: {warm / plain:.2f}")


def scaling(folder: Path) -> None:
    def prove(holes: int, each: int) -> float:
        project = Path(tempfile.mkdtemp(dir=folder))
        for first in range(0, holes, each):
            (project / f"F{first}.lean").write_text(
                "".join(
                    f"theorem t{n} (a : Nat) : a + {n} = {n} + a := by\n  sorry\n"
                    for n in range(first, first + each)
                )
                + f"-- {project.name}\n"
            )
        return timed(PROOFHIVE, "prove", project, "--provider", "none")

    timed(PROOFHIVE, "up")
    prove(20, 10)
    for name, few, many in (("one file", 100, 1000), ("files of ten", 10, 10)):
        small, large = prove(100, few), prove(1000, many)
        print(
            f"{name}: 1,000 in {large:.1f} s / 100 in {small:.1f} s: {large / small:.1f}",
            flush=True,
        )


def _processes() -> list[psutil.Process]:
    """The warm team's, and the commands that this script is running."""
    host = HostConnection.warm()
    assert host
    team = psutil.Process(host.pid)
    return [team, *team.children(recursive=True), *psutil.Process().children(recursive=True)]


def _memory_mb() -> float:
    """Shared pages count once."""
    total = 0
    for process in set(_processes()):
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def _cpu_seconds() -> dict[str, float]:
    """By the name of each process that is still there."""
    seconds: dict[str, float] = defaultdict(float)
    for process in set(_processes()):
        with contextlib.suppress(psutil.Error, IndexError):
            words, used = process.cmdline(), process.cpu_times()
            name = (
                "host" if "supervisors.host.server" in words else Path(words[0]).name.split(".")[0]
            )
            if name != "worker":  # A Lean process counts towards its checker.
                seconds[name] += sum(used[:2])
            seconds["Lean"] += sum(used[:2]) if name == "worker" else 0
            seconds["Lean"] += sum(used[2:4]) if name == "ray::Checker" else 0
    return seconds


def rows(folder: Path, few: int) -> None:
    """Each batch has a team of its own, whose start-up is not timed."""

    def prove(count: int) -> tuple[float, float]:
        statement = "theorem t (a : Nat) : a + {0} = a + {0} := by"
        problems = (
            {"name": f"r{n}", "formal_statement": statement.format(n)} for n in range(count)
        )
        data = folder / f"{count}.jsonl"
        data.write_text("".join(json.dumps(problem) + "\n" for problem in problems))
        timed(PROOFHIVE, "up")
        with ThreadPoolExecutor(1) as thread:
            before, peak = _cpu_seconds(), 0.0
            running = thread.submit(timed, PROOFHIVE, "prove", data, "--provider", "none")
            while not wait([running], timeout=2).done:
                peak = max(peak, _memory_mb())
            used = {name: seconds - before[name] for name, seconds in _cpu_seconds().items()}
            timed(PROOFHIVE, "down")
        each = {name: round(1000 * s / count, 1) for name, s in used.items() if s > count / 5000}
        print(
            f"{count} rows: {running.result():.0f} s, {peak:.0f} MB; CPU ms per row: {each}",
            flush=True,
        )
        python = sum(used.values()) - used["Lean"]
        print(f"Python and Ray / Lean: {python / used['Lean']:.2f}")
        return running.result(), peak

    small, large = prove(few), prove(10 * few)
    print(f"time: {large[0] / small[0]:.1f}, peak memory: {large[1] / small[1]:.2f}")


def memory(folder: Path, lean: str) -> None:
    """What one checker's processes hold for themselves after a few holes, by their imports."""
    library = Path(lean).parent.parent / "lib" / "lean"
    for header, parts in (("", ["Init"]), ("import Lean\n", ["Init", "Std", "Lean"])):
        file = folder / "Demo.lean"
        file.write_text(header + DEMO.read_text())
        timed(PROOFHIVE, "up", "--jobs", "1")
        host = HostConnection.warm()
        assert host
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(timed, PROOFHIVE, "prove", file, "--provider", "none")
            peaks: dict[str, float] = defaultdict(float)
            while not wait([running], timeout=0.1).done:
                for process in psutil.Process(host.pid).children(recursive=True):
                    with contextlib.suppress(psutil.Error, IndexError):
                        name, held = Path(process.cmdline()[0]).name, process.memory_info()
                        peaks[name] = max(peaks[name], (held.rss - held.shared) / 2**20)
        timed(PROOFHIVE, "down")
        size = sum(f.stat().st_size for part in parts for f in compiled_files(library / part))
        actor = max(peak for name, peak in peaks.items() if name.startswith("ray::Checker"))
        print(f"{size >> 20} MB of imports: actor {actor:.0f} MB, Lean {peaks['worker']:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = ["solving", "start-up", "editing", "scaling", "rows", "memory"]
    parser.add_argument("what", choices=kinds)
    parser.add_argument("--rows", type=int, default=1000, help="in the smaller batch")
    parser.add_argument("targets", type=Path, nargs="?", help="for solving: a folder of Lean files")
    parser.add_argument("--baseline", type=Path, help="a script that takes TARGETS --lean PATH")
    flags = parser.parse_args()
    if flags.what == "solving" and not flags.targets:
        parser.error("solving needs a folder of targets")
    lean = f"{Projects().source(DEMO, '').workspace.toolchain.root}/bin/lean"
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        os.environ["PROOFHIVE_HOME"] = str(folder / "home")
        try:
            if flags.what == "solving":
                solving(folder, flags.targets, flags.baseline, lean)
            elif flags.what == "start-up":
                start_up(folder, lean)
            elif flags.what == "editing":
                editing(folder, lean)
            elif flags.what == "memory":
                memory(folder, lean)
            elif flags.what == "rows":
                rows(folder, flags.rows)
            else:
                scaling(folder)
        finally:
            timed(PROOFHIVE, "down")


if __name__ == "__main__":
    main()
