"""A sweep's cell for the prover: one hole, in a copy of its file that no other cell has."""

import asyncio
from typing import Any

from lean_pool.project.snapshot import snapshot_like
from messages import pool
from messages.lean import Place
from messages.prover.events import Opened
from messages.prover.state import State
from messages.settings import Settings
from messages.sweeps import Plan, SweepTarget
from messages.targets import TARGETS_NAME, Target
from supervisors.eventlog import read_lines
from supervisors.host.job import HostJob
from supervisors.host.lean_pool import LeanPool
from supervisors.prover import statuses
from supervisors.prover.settled_files import logged_digests


class ProverCells:
    def __init__(self, job: HostJob, _: Plan) -> None:
        self._job = job
        self._lean = job.actors.pool(LeanPool)
        self._targets = [line for _, line in read_lines(job.folder / TARGETS_NAME)]
        self._digests = logged_digests(job.log)

    async def run(
        self, run: str, planned: SweepTarget, settings: Settings, *, searched: bool
    ) -> tuple[State | None, dict[str, Any]]:
        job, lean = self._job.order.job, self._lean
        target = Target.model_validate_json(self._targets[planned.source])
        source = target.source.model_copy(update={"instance": f"{job} {run}"})
        async with lean.holding(job, source, self._digests.get(run, "")) as digest:
            place = Place(source=digest, hole=planned.number)
            try:
                # Opening the file is no part of the cell's time.
                survey, _ = await lean.ask(pool.Open(**pool.common(job, place, settings)))
            except pool.LeanError as error:
                return None, {"reason": f"lean: {error}"}
            if not planned.hole or survey.holes[planned.number : planned.number + 1] != (
                planned.hole,
            ):
                return None, {"reason": "lean: the target is not the one that was planned"}
            lean.count_runs(job, digest, 1)
            task = {
                "file": target.label,
                "place": place,
                "hole": planned.hole,
                "searched": searched,
                "posed": target.shown_to_model(settings.is_evaluation),
            }
            state: State = await self._job.finish_run(
                run, Opened(job=job, settings=settings, **task)
            )
        result = statuses.of_run(state)
        # A reply that policy refuses is a loss. In a result file, `refused` is about the target.
        outcome = "no_progress" if result.status == "refused" else result.status
        return state, {
            **({} if outcome == "error" else {"outcome": outcome}),
            **result.model_dump(include={"reason", "proof", "proved_by", "elapsed_s"}),
            "goals_left": len(result.open_goals) if result.sketch else None,
            "snapshot": await asyncio.to_thread(snapshot_like, planned.snapshot, source),
            "original_sorry": len(survey.holes),
            "accepted": statuses.accepted_steps(state),
        }
