"""One target of a job: opens it, starts a run for each hole, and settles it."""

import asyncio
from collections.abc import Iterable
from typing import Any

from lean_pool.project.sources import cannot_check
from lean_pool.repair.holes import holes_to_repair, repaired, unstubbed
from lean_pool.shortening.holes import holes_to_shorten
from lean_pool.text.hidden import with_hidden
from lean_pool.text.layout import with_old_steps
from lean_pool.text.patcher import lines_of, patch, replacement
from messages import pool
from messages.lean import UNNAMED, Hole, Place
from messages.notices import Complaint, FileSettled, FileUnchecked, Finished, RunEnded
from messages.prover.events import Opened
from messages.prover.state import State
from messages.results import Result
from messages.targets import Target, chosen_holes, has_errors
from supervisors.host.lean_pool import LeanPool
from supervisors.prover import statuses
from supervisors.prover.settling import Settling
from supervisors.prover.shared import Batch

# Results that become final within this time of each other are reported in the file's order.
GATHERING_S = 1.0
# Runs start in bursts. Thousands at once would keep the agents from other jobs for seconds.
BURST, BURST_S = 50, 0.4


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
        self._behind_old: dict[Hole, tuple[str, ...]] = {}
        self._reported: set[Hole] = set()
        self._has_news = asyncio.Event()
        self._settled = asyncio.Event()
        if target.is_partial:
            batch.in_part.add(target.source.module)
        if target.source.module != UNNAMED:
            batch.unsettled[target.source.module] = self._settled

    async def run(self) -> None:
        logged = self._batch.digests.get(str(self._number), "")
        holding = self._lean.holding(self._order.job, self._target.source, logged)
        try:
            async with holding as self._digest:
                if survey := await self._open():
                    await self._prove(survey)
        except pool.LeanError as error:
            message = cannot_check(self._target.label, error)
            self._job.notify(Complaint(message=message))
            unchecked = FileUnchecked(target=self._number, message=message)
            await self._job.note(f"{self._number} unchecked", unchecked)
        finally:
            self._report(hole for hole, result in self._results.items() if result.is_final_early)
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
            if target.shortens:
                holes, complaints = holes_to_shorten(target, survey)
            else:
                holes, complaints = chosen_holes(target, with_hidden(target.source.text, survey))
            if (errors := survey.real_errors()) and (not target.row or target.row.whole):
                self._job.remark(has_errors(target.label, errors))
        unfit = statuses.unfit(target.row, survey)
        if target.row and not (holes or complaints or target.shortens):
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
        settling = Settling(
            self._batch, target, self._digest, self._results, self._behind_old, survey
        )
        async with asyncio.TaskGroup() as tasks:
            reporting = tasks.create_task(self._report_early(settling))
            await self._run_all(tried)
            reporting.cancel()
        await settling.run(self._batch.earlier.pop(self._number, {}))
        self._results = {h: self._with_span(h, self._results[h]) for h in holes.values()}
        await self._log(complaints, is_provisional=settling.awaits_imports)

    async def _run_all(self, holes: dict[int, Hole]) -> None:
        async with asyncio.TaskGroup() as runs:
            for started, (number, hole) in enumerate(holes.items(), 1):
                runs.create_task(self._run(number, hole))
                if not started % BURST and not self._job.stopped.is_set():
                    await asyncio.sleep(BURST_S)

    async def _run(self, number: int, hole: Hole) -> None:
        name = f"{self._number}.{number}"
        opening = Opened(
            job=self._order.job,
            file=self._target.label,
            place=Place(source=self._digest, hole=number),
            hole=hole,
            settings=self._order.settings,
            posed=self._target.shown_to_model(is_evaluation=False),
        )
        async with self._batch.runs:
            state: State = await self._job.finish_run(name, opening)
        self._live -= 1
        if self._live:
            self._lean.count_runs(self._order.job, self._digest, self._live)
        if self._target.keeps_partial and (partial := statuses.partial_proof(state)):
            self._partial[hole] = partial
        if state.proof and state.proof.behind_old:
            self._behind_old[hole] = state.proof.behind_old
        self._ended(hole, statuses.of_run(state))

    def _with_span(self, hole: Hole, result: Result) -> Result:
        hole = unstubbed(hole)
        *above, last = hole.word.split("\n")
        span = {
            "column": hole.column,
            "end_line": hole.line + len(above),
            "end_column": len(last) + (0 if above else hole.column),
            "replacement": result.proof and replacement(self._lines, hole, result.proof),
        }
        return result.model_copy(update=span)

    def _ended(self, hole: Hole, result: Result) -> None:
        self._results[hole] = self._with_span(hole, statuses.in_row(result, self._target))
        self._job.runs_ended += 1
        self._has_news.set()

    async def _report_early(self, settling: Settling) -> None:
        while await self._has_news.wait():
            await asyncio.sleep(GATHERING_S)
            self._has_news.clear()
            await settling.finalise_early()
            failed = (hole for hole, result in self._results.items() if result.is_final_early)
            self._report([*failed, *settling.final])

    def _report(self, holes: Iterable[Hole]) -> None:
        """Each once, with its final result."""
        fresh = [hole for hole in holes if hole not in self._reported]
        self._reported.update(fresh)
        results = sorted(map(self._results.__getitem__, fresh), key=lambda r: (r.line, r.column))
        for result in results:
            self._batch.reported += 1
            counts = {"holes_ended": self._batch.reported, "holes_found": self._job.runs_found}
            self._job.notify(RunEnded(result=result, **counts))
        if results:
            self._job.notify(Finished(results=tuple(results)))

    def _sketch(self, hole: Hole) -> str | None:
        """What is written at a hole that has no proof. A broken proof keeps its steps."""
        sketch, result = self._partial.get(hole), self._results[hole]
        if result.proof or not sketch or not hole.broken:
            return None if result.proof else sketch
        rest = self._lines[(result.end_line or 1) - 1][result.end_column :]
        return with_old_steps(hole.broken, sketch, ends_line=hole.bare and not rest.strip())

    async def _log(self, complaints: list[str], *, is_provisional: bool) -> None:
        target, source = self._target, self._target.source
        sketches = {hole: sketch for hole in self._results if (sketch := self._sketch(hole))}
        proofs = {hole: result.proof for hole, result in self._results.items() if result.proof}
        original, with_proofs = target.original or source.text, None
        if target.original is None:
            patched = patch(original, (sketches | proofs).items()).text
        else:
            patched = repaired(original, (sketches | proofs).items())
            with_proofs = patch(source.text, proofs.items()).text
        settled = FileSettled(
            target=self._number,
            file=target.file,
            path=source.path,
            module=source.module,
            results=tuple(self._results.values()),
            original=original if patched != original else None,
            patched=patched if patched != original else None,
            sketches={n: sketches[h] for n, h in enumerate(self._results) if h in sketches},
            other_commands=target.other_commands,
            shortens=target.shortens,
            row=target.row,
            complaints=tuple(complaints),
            provisional=is_provisional,
        )
        self._batch.learn(settled, with_proofs)
        try:
            await self._job.note(str(self._number), settled)
        finally:
            self._report(self._results)
            self._job.notify(settled)
