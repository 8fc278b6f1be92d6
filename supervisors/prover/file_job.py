"""One target of a job: opens it, starts a run for each hole, and settles it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from lean_pool.project.sources import cannot_check
from lean_pool.repair.holes import holes_to_repair, repaired, unstubbed
from lean_pool.text.patcher import lines_of, patch, replacement
from messages import pool
from messages.lean import UNNAMED, Hole, Place, Ruling
from messages.notices import Complaint, FileSettled, Finished, RunEnded
from messages.prover.events import Opened
from messages.prover.state import State
from messages.results import Result
from messages.targets import Target, chosen_holes, has_errors
from supervisors.host.job import HostJob
from supervisors.host.lean_pool import LeanPool
from supervisors.prover import statuses

# Results that become final within this time of each other are reported in the file's order.
GATHERING_S = 1.0
# Runs start in bursts. Thousands at once would keep the agents from other jobs for seconds.
BURST, BURST_S = 50, 0.4


@dataclass
class Batch:
    """What the files of one job have in common."""

    job: HostJob
    runs: asyncio.Semaphore
    known: dict[str, tuple[Result, ...]] = field(default_factory=dict)
    unsettled: dict[str, asyncio.Event] = field(default_factory=dict)
    finished: set[str] = field(default_factory=set)
    in_part: set[str] = field(default_factory=set)
    """The modules of which only some lines are targets."""

    def learn(self, settled: FileSettled) -> None:
        if settled.module != UNNAMED:
            self.known[settled.module] = settled.results
            if not settled.is_unfinished:
                self.finished.add(settled.module)


class FileJob:
    def __init__(self, batch: Batch, number: int, target: Target) -> None:
        self._batch, self._number, self._target = batch, number, target
        self._job, self._order = batch.job, batch.job.order
        self._lean = batch.job.actors.pool(LeanPool)
        self._digest = ""
        self._lines = lines_of(target.original or target.source.text)
        self._live = 0
        self._results: dict[Hole, Result] = {}
        self._partial: dict[Hole, str] = {}
        self._reported: dict[Hole, Result] = {}
        self._gathering: asyncio.TimerHandle | None = None
        self._awaits_imports = False
        self._settled = asyncio.Event()
        if target.is_partial:
            batch.in_part.add(target.source.module)
        if target.source.module != UNNAMED:
            batch.unsettled[target.source.module] = self._settled

    async def run(self) -> None:
        try:
            async with self._lean.holding(self._order.job, self._target.source) as self._digest:
                if survey := await self._open():
                    await self._prove(survey)
        except pool.LeanError as error:
            self._job.notify(Complaint(message=cannot_check(self._target.label, error)))
        finally:
            self._report(final_only=True)
            self._settled.set()

    def _here(self) -> dict[str, Any]:
        place = Place(source=self._digest, hole=0)
        return pool.common(self._order.job, place, self._order.settings)

    async def _open(self) -> pool.Survey | None:
        opening = asyncio.ensure_future(self._lean.ask(pool.Open(**self._here())))
        stopping = asyncio.ensure_future(self._job.stopped.wait())
        try:
            await asyncio.wait((opening, stopping), return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._job.targets_opened += 1
            stopping.cancel()
            unopened = opening.cancel()
        return None if unopened else opening.result()[0]

    async def _prove(self, survey: pool.Survey) -> None:
        target = self._target
        if target.original is not None:
            holes, complaints = holes_to_repair(target, survey)
        else:
            holes, complaints = chosen_holes(target, survey.holes)
            if (errors := survey.real_errors()) and (not target.row or target.row.whole):
                self._job.remark(has_errors(target.label, errors))
        unfit = statuses.unfit(target.row, survey)
        if target.row and not holes and not complaints:
            why = unfit["reason"].removeprefix("lean: ") if unfit else "it has no `sorry`"
            complaints.append(cannot_check(target.label, pool.LeanError(why)))
        self._job.runs_found += len(holes)
        tried = {n: hole for n, hole in holes.items() if not hole.obstacle and not unfit}
        self._live = len(tried)
        self._lean.count_runs(self._order.job, self._digest, self._live)
        for number, hole in holes.items():
            if number not in tried:
                result = statuses.untried(self._order.job, target.file, hole)
                self._ended(hole, result.model_copy(update=unfit))
        async with asyncio.TaskGroup() as runs:
            for started, (number, hole) in enumerate(tried.items(), 1):
                runs.create_task(self._run(number, hole))
                if not started % BURST and not self._job.stopped.is_set():
                    await asyncio.sleep(BURST_S)
        self._results = {hole: self._results[hole] for hole in holes.values()}
        await self._settle()
        for hole, result in list(self._reported.items()):
            if result.proof and not self._results[hole].proof:
                where = f"{target.label}:{hole.line} was reported as solved, but is not"
                complaints.append(f"{where}: {self._results[hole].reason}")
                self._reported[hole] = self._results[hole]
        await self._log(complaints)

    async def _run(self, number: int, hole: Hole) -> None:
        name = f"{self._number}.{number}"
        opening = Opened(
            job=self._order.job,
            file=self._target.label,
            place=Place(source=self._digest, hole=number),
            hole=hole,
            settings=self._order.settings,
        )
        async with self._batch.runs:
            state: State = await self._job.finish_run(name, opening)
        self._live -= 1
        if self._live:
            self._lean.count_runs(self._order.job, self._digest, self._live)
        if self._target.keeps_partial and (partial := statuses.partial_proof(state)):
            self._partial[hole] = partial
        self._ended(hole, statuses.of_run(state))

    def _span(self, hole: Hole, result: Result) -> dict[str, Any]:
        hole = unstubbed(hole)
        *above, last = hole.word.split("\n")
        return {
            "column": hole.column,
            "end_line": hole.line + len(above),
            "end_column": len(last) + (0 if above else hole.column),
            "replacement": result.proof and replacement(self._lines, hole, result.proof),
        }

    def _ended(self, hole: Hole, result: Result) -> None:
        job, row = self._job, self._target.row
        if row:
            named = {"row": row.number, "name": row.name, "split": row.split}
            result = result.model_copy(update=named | {"attempt": row.attempt})
        about = {"file": self._target.file, "backend": self._target.source.workspace.backend}
        result = self._results[hole] = result.model_copy(update=about | self._span(hole, result))
        job.runs_ended += 1
        job.notify(RunEnded(result=result, holes_ended=job.runs_ended, holes_found=job.runs_found))
        loop = asyncio.get_running_loop()
        self._gathering = self._gathering or loop.call_later(GATHERING_S, self._report, True)

    def _report(self, final_only: bool) -> None:
        if self._gathering:
            self._gathering.cancel()
        self._gathering = None
        fresh = {
            hole: result
            for hole, result in self._results.items()
            if self._reported.get(hole) != result and (statuses.is_final(result) or not final_only)
        }
        self._reported |= fresh
        if fresh:
            ordered = sorted(fresh.values(), key=lambda result: (result.line, result.column))
            self._job.notify(Finished(results=tuple(ordered)))

    async def _settle(self) -> None:
        """Put all of a file's proofs through the gate together, until none has to be dropped."""
        results, module = self._results, self._target.source.module
        here = {module: [result for result in results.values() if not result.closed]}
        while proofs := {hole: result.proof for hole, result in results.items() if result.proof}:
            request = pool.Settle(**self._here(), proofs=proofs, trusted=frozenset(proofs))
            rulings, _ = await self._lean.ask(request)
            known = await self._imported(rulings) | here
            for hole, ruling in rulings.items():
                results[hole] = statuses.ruled(results[hole], ruling, known)
                if not results[hole].proof:
                    results[hole] = results[hole].model_copy(update={"replacement": None})
            if all(results[hole].proof for hole in proofs):
                break

    async def _imported(self, rulings: dict[Hole, Ruling]) -> dict[str, Sequence[Result]]:
        """The results of the imported holes that these proofs rest on, once they are final."""
        gaps = (gap for ruling in rulings.values() for gap in ruling.dependencies)
        needed = [gap for gap in gaps if gap.imported and gap.module in self._target.after]
        for gap in needed:
            if settled := self._batch.unsettled.get(gap.module):
                await settled.wait()
        self._awaits_imports = any(gap.module not in self._batch.finished for gap in needed)
        unsure = {gap.module for gap in needed if gap.only_holes} & self._batch.in_part
        modules = {gap.module for gap in needed} - unsure
        return {module: self._batch.known.get(module, ()) for module in modules}

    def _texts(self) -> tuple[str, str] | tuple[None, None]:
        """The file before and after, if it changes."""
        original, text = self._target.original, self._target.source.text
        proofs = self._partial | {hole: r.proof for hole, r in self._results.items() if r.proof}
        if original is None:
            return (text, patch(text, proofs.items()).text) if proofs else (None, None)
        mended = repaired(original, proofs.items())
        return (original, mended) if mended != original else (None, None)

    async def _log(self, complaints: list[str]) -> None:
        batch, source = self._batch, self._target.source
        original, patched = self._texts()
        settled = FileSettled(
            target=self._number,
            file=self._target.file,
            path=source.path,
            module=source.module,
            results=tuple(self._results.values()),
            original=original,
            patched=patched,
            row=self._target.row,
            complaints=tuple(complaints),
            provisional=self._awaits_imports,
        )
        batch.learn(settled)
        try:
            await self._job.note(str(self._number), settled)
        finally:
            self._report(final_only=False)
            self._job.notify(settled)
