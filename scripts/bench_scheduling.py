"""The holes per second that one job can schedule: real actors and log, with no Lean behind them."""

import argparse
import asyncio
import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any, cast

import psutil

from actors.runtime import cluster
from lean_pool.checker.actor import Served
from lean_pool.checker.checker import Checker
from messages import pool
from messages.lean import Place, Ruling, Source, Verdict
from messages.notices import Finished
from proofhive.jobs.prove import ProveJob, ProveRequest
from supervisors.host import factories
from supervisors.host.actors import HostActors
from supervisors.host.hosting import hosting_of
from supervisors.host.job import HostJob
from supervisors.prover.batch import prove_files

HOLES_PER_FILE = 100
TEXT = "example (a : Nat) : a + 0 = a := by\n  sorry\n" * HOLES_PER_FILE


class InstantChecker:
    """Answers at once, with what Lean said of one such file."""

    def __init__(self, survey: pool.Survey, outline: pool.Outline) -> None:
        self._survey, self._outline = survey, outline
        self._held: frozenset[str] = frozenset()

    def _answer(self, request: pool.Request) -> object:
        match request:
            case pool.Open():
                return self._survey
            case pool.Describe():
                return self._outline
            case pool.Check():
                return (Verdict(candidate=request.candidates[0]),)
            case pool.Settle():
                return dict.fromkeys(request.proofs, Ruling())
        raise TypeError(request)

    async def serve(self, request: pool.Request, source: Source | None) -> Served:
        self._held |= {request.place.source}
        return Served(self._answer(request), 0.0, self._held)


class Results:
    """Stands where a client would."""

    def __init__(self) -> None:
        self.statuses = Counter[str]()

    def __call__(self, notice: object) -> None:
        if isinstance(notice, Finished):
            self.statuses.update(result.status for result in notice.results)

    async def room(self) -> None:
        pass


def prepared(targets: list[str], **options: Any) -> ProveJob:
    request = ProveRequest.read(targets, (), {"provider": "none", **options})
    job = ProveJob.create(request, print, out=None, write=False)
    job.prepare()
    return job


def job_of(folder: Path, files: int) -> ProveJob:
    folder.mkdir()
    for number in range(files):
        (folder / f"F{number}.lean").write_text(TEXT)
    return prepared([str(folder)])


def cpu_seconds() -> Counter[str]:
    used = Counter[str]()
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        used[process.name()] += cast(int, sum(process.cpu_times()[:2]))
    return used


async def measure(jobs: list[ProveJob], checkers: int) -> None:
    from actors.runtime.actor import RayRuntime

    actors = HostActors(RayRuntime(), hosting_of, checkers, on_cluster=False)
    for job in jobs:
        results = Results()
        before, began = cpu_seconds(), time.monotonic()
        await HostJob(actors, job.order(), cast(Any, results)).run(prove_files)
        seconds, holes = time.monotonic() - began, results.statuses.total()
        used = {name: round(1000 * s / holes, 1) for name, s in (cpu_seconds() - before).items()}
    print(f"{dict(results.statuses)} in {seconds:.1f} s: {holes / seconds:.0f} holes per second")
    print(f"CPU ms per hole: {used}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=30, help=f"of {HOLES_PER_FILE} holes each")
    parser.add_argument("--checkers", type=int, default=2)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as name:
        os.environ["PROOFHIVE_HOME"] = name
        jobs = [job_of(Path(name, "warm-up"), 1), job_of(Path(name, "timed"), flags.files)]
        source, checker = next(jobs[0].folder.targets()).source, Checker()
        here: dict[str, Any] = {"job": "", "place": Place(source=source.digest(), hole=0)}
        survey = checker.handle(source, pool.Open(**here))[0]
        outline = checker.handle(source, pool.Describe(**here, count=8))[0]
        checker.close()
        factories.checker = cast(Any, lambda *_: InstantChecker(survey, outline))
        cluster.start_private(Path(name))
        asyncio.run(measure(jobs, flags.checkers))


if __name__ == "__main__":
    main()
