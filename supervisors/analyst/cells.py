"""A sweep's cell for the analyst: one question, solved if its answer is the expected one."""

import asyncio
import json
from typing import Any

from actors.analyst.values import agrees
from actors.system.hashes import inputs_hash
from messages.analyst.events import Opened
from messages.analyst.state import State
from messages.settings import Settings
from messages.sweeps import Plan, SweepTarget
from supervisors.analyst.outcome import outcome
from supervisors.host.job import HostJob


class AnalystCells:
    def __init__(self, job: HostJob, plan: Plan) -> None:
        self._job, self._confinement = job, plan.confinement

    async def run(
        self, run: str, target: SweepTarget, settings: Settings, *, searched: bool
    ) -> tuple[State | None, dict[str, Any]]:
        task = {"question": target.goal, "inputs": target.inputs, "confinement": self._confinement}
        opening = Opened(job=self._job.order.job, settings=settings, **task)
        state: State = await self._job.finish_run(run, opening)
        found, snapshot = outcome(state), await asyncio.to_thread(inputs_hash, target.inputs)
        fields = {"reason": found.reason, "snapshot": snapshot, "original_sorry": 1}
        if found.status != "answered":
            return state, fields | ({} if found.status == "error" else {"outcome": "no_progress"})
        is_right = agrees(found.answer, target.expected, target.tolerance)
        wrong = {"reason": f"wrong_answer: {json.dumps(target.expected)} was expected"}
        return state, fields | ({} if is_right else wrong) | {
            "outcome": "solved" if is_right else "no_progress",
            "proof": json.dumps(found.answer, ensure_ascii=False),
            "accepted": 1,
        }
