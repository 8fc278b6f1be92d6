"""Candidates checked per second: the pool against its peers, and a worker's memory over time.

TARGETS is a folder of Lean files with holes. REPL is a built leanprover-community/repl.
"""

import argparse
import asyncio
import atexit
import contextlib
import json
import queue
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil

from actors.runtime import cluster
from actors.runtime.monitor import Monitor
from lean_pool.backend.goals import Trial
from lean_pool.backend.process import Kills
from lean_pool.native.backend import Native
from lean_pool.native.screen import NativeScreen
from lean_pool.project.sources import Projects, read_text
from lean_pool.text.patcher import patch
from messages import pool
from messages.lean import Hole, Place, Source
from messages.pool import AnswerT
from supervisors.host.lean_pool import LeanPool

TACTICS = ("rfl", "omega", "simp", "simp_all", "grind")
HEARTBEATS = 200_000
Spot = tuple[int, int]
"""A source's number, and a hole's."""
Closed = list[list[bool]]


class Bare:
    """The worker with no Ray."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._backend, self._sources = Native(Kills()), sources
        self._digests = [source.digest() for source in sources]

    def screen(self, spot: Spot) -> NativeScreen:
        place = Place(source=self._digests[spot[0]], hole=spot[1])
        request = pool.Check(job="", place=place, candidates=(), seconds=600)
        return self._backend.screen(self._sources[spot[0]], request, lambda: False)

    def check(self, spot: Spot, tactics: Sequence[str] = TACTICS) -> list[bool]:
        verdicts = self.screen(spot).verdicts(tactics, HEARTBEATS, first=False, detailed=False)
        return [verdict.tag is None for verdict in verdicts]


class Repl:
    def __init__(self, program: str, source: Source) -> None:
        self._process = subprocess.Popen(
            [program],
            env=source.workspace.environment | {"LEAN_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
        )
        sorries = self._ask({"cmd": source.text}).get("sorries", ())
        self._states = {each["pos"]["line"]: each["proofState"] for each in sorries}
        self.blind: set[Hole] = set()
        """Where it gave up early: in a `module`, its saved states lack some constants."""

    def _ask(self, request: dict[str, Any]) -> Any:
        assert self._process.stdin and self._process.stdout
        print(
            json.dumps(request, ensure_ascii=False),
            end="\n\n",
            file=self._process.stdin,
            flush=True,
        )
        lines = []
        while (line := self._process.stdout.readline()).strip():
            lines.append(line)
        return json.loads("".join(lines))

    def check(self, hole: Hole) -> list[bool]:
        answers = [self._ask({"tactic": t, "proofState": self._states[hole.line]}) for t in TACTICS]
        if any("Unknown constant" in answer.get("message", "") for answer in answers):
            self.blind.add(hole)
        return [
            answer.get("goals") == []
            and not any(said["severity"] == "error" for said in answer.get("messages", ()))
            for answer in answers
        ]

    def accepts(self, command: str) -> bool:
        """After the source's text."""
        answer = self._ask({"cmd": command, "env": 0})
        return not any(said["severity"] == "error" for said in answer.get("messages", ()))

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


def fresh(source: Source, hole: Hole, tactic: str) -> bool:
    """Plain `lean` on the file, up to the end of the hole's declaration."""
    lines = patch(source.text, [(hole, tactic)]).text.split("\n")[: hole.last_line]
    run = subprocess.run(
        [f"{source.workspace.toolchain.root}/bin/lean", "-j1", "--json", "--stdin"],
        input="\n".join(lines),
        capture_output=True,
        encoding="utf-8",
    )
    said = [json.loads(line) for line in run.stdout.split("\n") if line.startswith("{")]
    return not any(m["severity"] == "error" and m["pos"]["line"] >= hole.first_line for m in said)


def _end_children() -> None:
    """The server that forks Ray's processes would outlive this script."""
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()


class Pooled:
    """The pool's actors on a private Ray, as a host keeps them."""

    def __init__(self, sources: Sequence[Source], folder: str) -> None:
        atexit.register(_end_children)
        cluster.start_private(Path(folder))
        self._sources, self._loop = sources, asyncio.Runner()
        self._pool = self._loop.run(self._start())

    async def _start(self) -> LeanPool:
        from actors.runtime.actor import RayRuntime

        lean = LeanPool(Monitor(RayRuntime()), 2, on_cluster=False)
        lean.begin("", Path.cwd(), 2)
        self._held = contextlib.AsyncExitStack()
        enter = self._held.enter_async_context
        self._digests = [await enter(lean.holding("", source)) for source in self._sources]
        return lean

    def ask(
        self, requests: Sequence[pool.Ask[AnswerT]], checkers: int
    ) -> list[tuple[AnswerT, float]]:
        async def ask_all() -> list[tuple[AnswerT, float]]:
            self._pool.begin("", Path.cwd(), checkers)
            return await asyncio.gather(*map(self._pool.ask, requests))

        return self._loop.run(ask_all())

    def place(self, spot: Spot) -> Place:
        return Place(source=self._digests[spot[0]], hole=spot[1])

    def check(self, spots: Sequence[Spot], checkers: int) -> Closed:
        how = {"candidates": TACTICS, "heartbeats": HEARTBEATS, "first": False, "detailed": False}
        requests = [pool.Check(job="", place=self.place(s), seconds=600, **how) for s in spots]
        answers = self.ask(requests, checkers)
        return [[verdict.tag is None for verdict in verdicts] for verdicts, _ in answers]


def side_by_side(bares: Sequence[Bare], spots: Sequence[Spot]) -> Closed:
    free: queue.SimpleQueue[Bare] = queue.SimpleQueue()
    for bare in bares:
        free.put(bare)

    def check(spot: Spot) -> list[bool]:
        bare = free.get()
        closed = bare.check(spot)
        free.put(bare)
        return closed

    with ThreadPoolExecutor(len(bares)) as threads:
        return list(threads.map(check, spots))


def race(runners: dict[str, Callable[[], Closed]], rounds: int) -> dict[str, tuple[float, Closed]]:
    """Each runner's best rate. They take turns, and the first round opens their files."""
    found: dict[str, tuple[float, Closed]] = {}
    for _ in range(rounds):
        for name, runner in runners.items():
            began = time.monotonic()
            closed = runner()
            rate = sum(map(len, closed)) / (time.monotonic() - began)
            found[name] = max(rate, found.get(name, (0.0, []))[0]), closed
    for name, (rate, closed) in found.items():
        print(f"{name:18} {rate:8.1f} per second, {sum(map(sum, closed))} accepted", flush=True)
    return found


def compare(sources: list[Source], repl: str, rounds: int, sample: int) -> None:
    bares = [Bare(sources), Bare(sources)]
    holes = {
        (number, index): hole
        for number in range(len(sources))
        for bare in bares
        for index, hole in enumerate(bare.screen((number, 0)).file.survey.holes)
        if not hole.obstacle
    }
    spots, repls = list(holes), [Repl(repl, source) for source in sources]
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        pooled = Pooled(sources, folder)
        one = race(
            {
                "pool, 1 checker": lambda: pooled.check(spots, 1),
                "1 bare worker": lambda: side_by_side(bares[:1], spots),
                "REPL": lambda: [repls[spot[0]].check(holes[spot]) for spot in spots],
            },
            rounds,
        )
        alike = [
            spot
            for spot, ours, theirs in zip(
                spots, one["pool, 1 checker"][1], one["REPL"][1], strict=True
            )
            if ours == theirs and holes[spot] not in repls[spot[0]].blind
        ]
        same = race(
            {
                "pool, alike": lambda: pooled.check(alike, 1),
                "REPL, alike": lambda: [repls[spot[0]].check(holes[spot]) for spot in alike],
            },
            rounds,
        )
        for number in range(len(sources)):  # Both checkers open each file, as the bare workers did.
            pooled.check([spot for spot in spots if spot[0] == number], 2)
        two = race(
            {
                "pool, 2 checkers": lambda: pooled.check(spots, 2),
                "2 bare workers": lambda: side_by_side(bares, spots),
            },
            rounds,
        )
    for each in repls:
        each.close()
    (rate, ours), (their_rate, theirs) = one["pool, 1 checker"], one["REPL"]
    cells = [(at, t) for at in range(len(spots)) for t in range(len(TACTICS))]
    differing = [(at, t) for at, t in cells if ours[at][t] != theirs[at][t]]
    judged = list(dict.fromkeys(differing[:sample] + cells[:: len(cells) // sample + 1]))
    began, right = time.monotonic(), Counter[str]()
    for at, t in judged:
        truth = fresh(sources[spots[at][0]], holes[spots[at]], TACTICS[t])
        right.update(
            name for name, closed in (("pool", ours), ("REPL", theirs)) if closed[at][t] == truth
        )
    fresh_rate = len(judged) / (time.monotonic() - began)
    print(f"pool / fresh lean ({fresh_rate:.2f} per second): {rate / fresh_rate:.0f}")
    print(f"pool / REPL: {rate / their_rate:.2f}")
    ratio = same["pool, alike"][0] / same["REPL, alike"][0]
    print(f"on the {len(alike)} holes where both do the same: {ratio:.2f}")
    print(f"pool / bare, one: {rate / one['1 bare worker'][0]:.2f}")
    print(f"pool / bare, two: {two['pool, 2 checkers'][0] / two['2 bare workers'][0]:.2f}")
    print(f"{len(differing)} of {len(cells)} verdicts differ between the pool and the REPL")
    print(f"of {len(judged)} put to plain lean, it agrees with: {dict(right)}")


def memory(source: Source) -> None:
    """Every candidate is a new text, and saves the goals that it leaves, as a search does."""
    bare, sizes = Bare([source]), {}
    holes = bare.screen((0, 0)).file.survey.holes
    for number in range(1, 401):
        screen = bare.screen((0, number % len(holes)))
        steps = ("rfl", "omega", "simp", "constructor", "skip")
        tactics = [
            f"have h{number}_{n} : {n} = {n} := rfl\n{step}" for n in range(10) for step in steps
        ]
        screen.attempt([Trial(screen.roots()[0], each, HEARTBEATS, keep=True) for each in tactics])
        screen.release()
        sizes[number * len(tactics)] = screen.worker.private_mb()
    early, late = sizes[2000], sizes[20_000]
    print(
        f"private memory: {early:.0f} MB after 2,000, {late:.0f} MB at 20,000: {late / early:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", type=Path)
    parser.add_argument("--repl", help="without it, only memory is measured")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--sample", type=int, default=10, help="candidates for a fresh lean")
    flags = parser.parse_args()
    projects = Projects("native")
    sources = [projects.source(p, read_text(p)) for p in sorted(flags.targets.glob("*.lean"))]
    if flags.repl:
        compare(sources, flags.repl, flags.rounds, flags.sample)
    memory(sources[0])


if __name__ == "__main__":
    main()
