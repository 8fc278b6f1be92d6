"""Runs a job: opens each file, starts a run for each hole, and settles the file."""

import asyncio
import platform
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lean_pool.patcher import patch
from lean_pool.project import cannot_check
from messages import pool
from messages.base import Message, ProofhiveError
from messages.jobs import TARGETS_NAME, Complaint, FileOpened, FileSettled, Prove, RunEnded, Target
from messages.lean import Hole, Place, Ruling
from messages.log import Header
from messages.prover.events import Opened
from messages.prover.state import State
from messages.results import Result
from supervisors.eventlog import LOG_NAME, read_lines
from supervisors.prover import statuses, team
from supervisors.prover.hive import Hive

# Every hole in hand has its cheap pass before any has its deep one. These bound memory.
FILES_IN_HAND = 256
RUNS_IN_HAND = 2000


def chosen_holes(target: Target, holes: tuple[Hole, ...]) -> tuple[dict[int, Hole], list[str]]:
    """The holes asked for, by number, and a sentence for each line that has none."""
    chosen = {n: h for n, h in enumerate(holes) if not target.lines or h.line in target.lines}
    lines = list(dict.fromkeys(str(hole.line) for hole in holes))
    listed = ", ".join(lines[:8]) + (" and more" if len(lines) > 8 else "")
    others = f"there is one on line {listed}" if holes else "nor does any other line"
    return chosen, [
        f"{target.file}:{line} has no `sorry`; {others}."
        for line in target.lines
        if str(line) not in lines
    ]


class Batch:
    def __init__(self, hive: Hive, order: Prove, notify: Callable[[Message], None]) -> None:
        self._hive, self._order, self._notify = hive, order, notify
        self._log = str(Path(order.folder, LOG_NAME))
        self._files = asyncio.Semaphore(FILES_IN_HAND)
        self._runs = asyncio.Semaphore(RUNS_IN_HAND)
        self._known: dict[tuple[str, int, int], Result] = {}
        self._modules: dict[str, asyncio.Event] = {}
        self._stopped = asyncio.Event()
        first = next(read_lines(Path(order.folder, TARGETS_NAME)))[1]
        self._header = Header(
            job=order.job,
            team=team.NAME,
            at=time.time(),
            versions={
                "proofhive": version("proofhive"),
                "python": platform.python_version(),
                "ray": version("ray"),
                "lean": Target.model_validate_json(first).source.workspace.toolchain.version,
            },
            settings=order.settings.model_dump(mode="json"),
        )

    async def run(self) -> None:
        try:
            await self._hive.supervise("open", self._log, self._header)
            await self._hive.begin_job(self._order)
            async with asyncio.TaskGroup() as files:
                for number, (_, line) in enumerate(
                    read_lines(Path(self._order.folder, TARGETS_NAME))
                ):
                    await self._files.acquire()
                    if not self._stopped.is_set():
                        files.create_task(self._file(number, Target.model_validate_json(line)))
                    else:
                        self._files.release()
        except* ProofhiveError as errors:
            raise errors.exceptions[0] from None
        finally:
            await self._hive.end_job(self._order.job, self._log)

    async def stop(self) -> None:
        """End the runs where they are. What is proved is still settled and reported."""
        self._stopped.set()
        await self._hive.supervise("suspend", self._log)

    def _here(self, digest: str) -> dict[str, Any]:
        settings = self._order.settings
        return {
            "job": self._order.job,
            "place": Place(source=digest, hole=0),
            "policy": settings.policy,
            "memory_mb": settings.memory_mb,
        }

    async def _file(self, number: int, target: Target) -> None:
        settled = self._modules.setdefault(target.source.module, asyncio.Event())
        try:
            async with self._hive.holding(self._order.job, target.source) as digest:
                holes = await self._open(target, digest)
                results = await self._prove(number, target, digest, holes) if holes else {}
                if results:
                    await self._settle(target, digest, results)
                    await self._report(number, target, results)
        except pool.LeanError as error:
            self._notify(Complaint(message=cannot_check(target.file, error)))
        finally:
            settled.set()
            self._files.release()

    async def _open(self, target: Target, digest: str) -> dict[int, Hole]:
        opening = asyncio.ensure_future(self._hive.ask(pool.Open(**self._here(digest))))
        stopping = asyncio.ensure_future(self._stopped.wait())
        await asyncio.wait((opening, stopping), return_when=asyncio.FIRST_COMPLETED)
        stopping.cancel()
        if opening.cancel():
            return {}
        holes, complaints = chosen_holes(target, opening.result()[0].holes)
        for message in complaints:
            self._notify(Complaint(message=message))
        self._notify(FileOpened(file=target.file, holes=tuple(holes.values())))
        return holes

    async def _prove(
        self, number: int, target: Target, digest: str, holes: dict[int, Hole]
    ) -> dict[Hole, Result]:
        job, live = self._order.job, sum(not hole.obstacle for hole in holes.values())
        self._hive.count_runs(job, digest, live)

        async def one(index: int, hole: Hole) -> Result:
            nonlocal live
            if hole.obstacle:
                result = statuses.untried(job, target.file, hole)
            else:
                place, settings = Place(source=digest, hole=index), self._order.settings
                opening = Opened(
                    job=job, file=target.file, place=place, hole=hole, settings=settings
                )
                result = statuses.of_run(await self._run(f"{number}.{index}", opening))
                live -= 1
                self._hive.count_runs(job, digest, live)
            self._notify(RunEnded(result=result))
            return result

        results = await asyncio.gather(*(one(index, hole) for index, hole in holes.items()))
        return dict(zip(holes.values(), results, strict=True))

    async def _run(self, name: str, opening: Opened) -> State:
        async with self._runs:
            state: State = await self._hive.supervise("run", self._log, self._header, name, opening)
        if state.halt and state.halt.cause == "provider_fatal" and not self._stopped.is_set():
            self._notify(Complaint(message=state.halt.message, fatal=True))
            await self.stop()
        return state

    async def _settle(self, target: Target, digest: str, results: dict[Hole, Result]) -> None:
        """Put all of a file's proofs through the gate together, until none has to be dropped."""
        module = target.source.module
        here = {(module, r.line, r.column): r for r in results.values() if not r.closed}
        while proofs := {hole: result.proof for hole, result in results.items() if result.proof}:
            request = pool.Settle(**self._here(digest), proofs=proofs, trusted=frozenset(proofs))
            rulings, _ = await self._hive.ask(request)
            known = await self._imported(rulings) | here
            for hole, ruling in rulings.items():
                results[hole] = statuses.ruled(results[hole], ruling, known)
            if all(results[hole].proof for hole in proofs):
                break
        if module != "_stdin":
            self._known |= {(module, r.line, r.column): r for r in results.values()}

    async def _imported(self, rulings: dict[Hole, Ruling]) -> dict[tuple[str, int, int], Result]:
        """The results of the imported holes that these proofs rest on, once they are final."""
        needed = [d for ruling in rulings.values() for d in ruling.dependencies if d.imported]
        for dependency in needed:
            if settled := self._modules.get(dependency.module):
                await settled.wait()
        keys = [(d.module, *d.position) for d in needed if d.position]
        return {key: self._known[key] for key in keys if key in self._known}

    async def _report(self, number: int, target: Target, results: dict[Hole, Result]) -> None:
        source = target.source
        proofs = [(hole, result.proof) for hole, result in results.items() if result.proof]
        settled = FileSettled(
            target=number,
            file=target.file,
            path=source.path,
            module=source.module,
            results=tuple(results.values()),
            original=source.text if proofs else None,
            patched=patch(source.text, proofs).text if proofs else None,
        )
        try:
            await self._hive.supervise("note", self._log, self._header, settled)
        finally:
            self._notify(settled)
