"""One attempt of an evaluation: a run with one reply to one row."""

import asyncio
from typing import Any

from lean_pool.text.answers import as_file, first_hole
from messages import pool
from messages.lean import Hole, Place
from messages.notices import FileSettled, Finished, RunEnded
from messages.prover.events import Opened
from messages.prover.state import State
from messages.results import NO_COMPLETION, Result
from messages.targets import Target
from supervisors.host.lean_pool import LeanPool
from supervisors.prover import statuses
from supervisors.prover.shared import Batch


class AttemptJob:
    def __init__(self, batch: Batch, number: int, target: Target) -> None:
        self._batch, self._number, self._target = batch, number, target
        self._job, self._order = batch.job, batch.job.order
        self._lean = batch.job.actors.pool(LeanPool)
        self._hole = first_hole(target.source.text) or Hole(line=1, column=0)

    async def _find_flaw(self, place: Place) -> str | None:
        here = pool.common(self._order.job, place, self._order.settings)
        request = pool.OpenOriginal(**here, is_confined=self._order.settings.is_confined)
        try:
            return (await self._lean.ask(request))[0].flaw()
        except pool.LeanError as error:
            return str(error)

    async def _flaw(self, place: Place) -> str | None:
        """Why the row cannot be used. Its attempts ask that once between them."""
        if place.source not in self._batch.flaws:
            self._batch.flaws[place.source] = asyncio.ensure_future(self._find_flaw(place))
        return await self._batch.flaws[place.source]

    def _without_run(self, reason: str) -> Result:
        where = self._hole.model_dump(include={"line", "column", "declaration"})
        return Result(job=self._order.job, file="", status="error", reason=reason, **where)

    async def _result(self, place: Place) -> Result:
        """No model is paid for a row that cannot be used. A reply that Lean has judged shows that
        its row can."""
        target, settings = self._target, self._order.settings
        if not target.completion and (flaw := await self._flaw(place)):
            return self._without_run(f"lean: {flaw}")
        if not (target.completion or settings.models):
            return self._without_run(f"{NO_COMPLETION}: none has this row's name")
        task: dict[str, Any] = {"posed": target.posed, "completion": target.completion}
        task |= {"file": target.label, "place": place, "hole": self._hole}
        opening = Opened(job=self._order.job, settings=settings, **task)
        state: State = await self._job.finish_run(f"{self._number}.0", opening)
        is_judged = state.score and state.score.ruling
        if state.ended and not is_judged and (flaw := await self._flaw(place)):
            return self._without_run(f"lean: {flaw}")
        return statuses.of_run(state)

    async def run(self) -> None:
        job, target, source = self._job, self._target, self._target.source
        job.targets_opened += 1
        job.runs_found += 1
        logged = self._batch.digests.get(str(self._number), "")
        async with self._lean.holding(self._order.job, source, logged) as digest:
            result = statuses.in_row(await self._result(Place(source=digest, hole=0)), target)
        job.runs_ended += 1
        self._batch.reported += 1
        settled = FileSettled(
            target=self._number,
            file=target.file,
            path=source.path,
            module=source.module,
            results=(result,),
            original=source.text if result.proof else None,
            patched=as_file(source.text, result.proof) if result.proof else None,
            row=target.row,
        )
        await job.note(str(self._number), settled)
        job.notify(
            RunEnded(result=result, holes_ended=self._batch.reported, holes_found=job.runs_found)
        )
        job.notify(Finished(results=(result,)))
        job.notify(settled)
