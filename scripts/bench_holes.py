"""How many holes are closed with no model, beside the tactics that a person would type.

Files in a Lake project are checked with that project. A data set must lie in its project too.
"""

import argparse
import contextlib
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from plain_lean import PROOFHIVE, messages

from lean_pool.checker.checker import Checker
from lean_pool.project.sources import Projects
from lean_pool.search.tactics import grind_for
from messages import pool
from messages.lean import Place, Source
from messages.tactics import using

# Where a file lacks one of these, it fails at once.
WITH_MATHLIB = (
    "norm_num", "ring", "linarith", "positivity", "nlinarith", "field_simp; ring", "aesop",
    "exact?",
)  # fmt: skip
SECONDS = (1, 2, 5, 10, 20, 40, 80, 120)


def group(file: str | Path) -> str:
    """`Basic12.lean` counts with `Basic13.lean`."""
    return re.sub(r"\d+$", "", Path(file).stem)


def _typed_closes(checker: Checker, source: Source, hole: int, seconds: float) -> bool:
    place = Place(source=source.digest(), hole=hole)
    outline = checker.handle(source, pool.Describe(job="", place=place, count=0))[0]
    goal, tactics = outline.goal, ["omega"]
    for names in ((), goal.own_definitions, goal.all_definitions):
        tactics += [grind_for(goal, names).text, using("simp_all", names)]
        tactics += [f"{using('simp only', names)} at * <;> omega"]
    if any(each.rule == "aesop" for each in outline.offer.candidates):
        tactics += WITH_MATHLIB
    request = pool.Check(
        job="", place=place, candidates=tuple(dict.fromkeys(tactics)), seconds=seconds
    )
    return any(not verdict.tag for verdict in checker.handle(source, request)[0])


def typed(seconds: float, sources: list[Source]) -> Counter[str]:
    """`grind`, `simp_all` and `omega`, bare and with definitions, share the time with Mathlib's."""
    closed: Counter[str] = Counter()
    with contextlib.closing(Checker()) as checker:
        for source in sources:
            opening = pool.Open(job="", place=Place(source=source.digest(), hole=0))
            for number, hole in enumerate(checker.handle(source, opening)[0].holes):
                if hole.goals and not hole.obstacle:
                    closed[group(source.path)] += _typed_closes(checker, source, number, seconds)
    return closed


def complaints(source: Source, file: Path) -> Counter[str]:
    """Plain Lean's errors and warnings, by severity, leaving out those about `sorry`."""
    said = messages(source.workspace, file)
    return Counter(m["severity"] for m in said if m.get("kind") != "hasSorry")


def new_complaints(source: Source) -> Counter[str]:
    """Of the file as it was written, against the text that it had."""
    written = Path(source.path)
    if not (found := complaints(source, written)):
        return found
    original = written.with_suffix(".original")
    original.write_text(source.text, encoding="utf-8")
    return found - complaints(source, original)


def texts_in(file: Path) -> dict[str, str]:
    """By name, a file's text, or that of each row of a data set."""
    if file.suffix != ".jsonl":
        return {file.name: file.read_text("utf-8")}
    rows = enumerate(map(json.loads, file.read_text("utf-8").splitlines()))
    return {f"Row{n}.lean": f"{row['header']}\n{row['formal_statement']}\n" for n, row in rows}


def prove(folder: Path, seconds: float) -> list[dict[str, Any]]:
    flags = ("--provider", "none", "--timeout", str(seconds), "--write", "--json")
    run = subprocess.run([PROOFHIVE, "prove", str(folder), *flags], capture_output=True)
    if run.returncode > 1:
        sys.exit(run.stderr.decode())
    return [json.loads(line) for line in run.stdout.splitlines()]


def report(args: argparse.Namespace, results: list[dict[str, Any]], sources: list[Source]) -> None:
    names = {Path(result["file"]).name for result in results if result["proof"]}
    written = {Path(each.path).name: each for each in sources if Path(each.path).name in names}
    with ThreadPoolExecutor(2) as threads:
        added = dict(zip(written, threads.map(new_complaints, written.values()), strict=True))
    if args.results:
        args.results.write_text(json.dumps(results, indent=1), encoding="utf-8")
    closed = [r for r in results if r["proof"] and not added[Path(r["file"]).name]["error"]]
    print(f"{len(closed)} of {len(results)} closed: {dict(Counter(r['status'] for r in results))}")
    print(f"what plain Lean says of the written files: {dict(sum(added.values(), Counter()))}")
    for seconds in (s for s in SECONDS if s <= args.timeout):
        print(f"within {seconds:3} s: {sum(r['elapsed_s'] <= seconds for r in closed)}", flush=True)
    times = [r["elapsed_s"] if r in closed else math.inf for r in results]
    print(f"the median hole takes {statistics.median(times):.2f} s", flush=True)
    if args.no_baseline:
        return
    with ProcessPoolExecutor(2) as processes:
        halves = processes.map(partial(typed, args.timeout), (sources[::2], sources[1::2]))
        baseline = sum(halves, Counter[str]())
    print(f"the typed tactics close {baseline.total()}")
    ours = Counter(group(result["file"]) for result in closed)
    for name, total in sorted(Counter(group(result["file"]) for result in results).items()):
        print(f"{name}: {ours[name]} of {total}, and the typed tactics {baseline[name]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="they are copied, and not changed")
    parser.add_argument("--timeout", type=float, default=20)
    parser.add_argument("--results", type=Path, help="where to keep the results, as JSON")
    parser.add_argument("--no-baseline", action="store_true")
    args = parser.parse_args()
    texts = {name: text for file in args.files for name, text in texts_in(file).items()}
    projects = Projects("auto")
    with tempfile.TemporaryDirectory(dir=args.files[0].resolve().parent) as folder:
        for name, text in texts.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        sources = [projects.source(Path(folder, name), text) for name, text in texts.items()]
        report(args, prove(Path(folder), args.timeout), sources)


if __name__ == "__main__":
    main()
