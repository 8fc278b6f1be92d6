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


class Cells:
    def __init__(self, job: HostJob, plan: Plan) -> None:
        self._job, self._confinement = job, plan.confinement

    async def run(
        self, run: str, aim: SweepTarget, settings: Settings, *, searched: bool
    ) -> tuple[State | None, dict[str, Any]]:
        task = {"question": aim.goal, "inputs": aim.inputs, "confinement": self._confinement}
        opening = Opened(job=self._job.order.job, settings=settings, **task)
        state: State = await self._job.see_through(run, opening)
        found, snapshot = outcome(state), await asyncio.to_thread(inputs_hash, aim.inputs)
        fields = {"reason": found.reason, "snapshot": snapshot, "original_sorry": 1}
        if found.status != "answered":
            return state, fields | ({} if found.status == "error" else {"outcome": "no_progress"})
        is_right = agrees(found.answer, aim.expected, aim.tolerance)
        wrong = {"reason": f"wrong_answer: {json.dumps(aim.expected)} was expected"}
        return state, fields | ({} if is_right else wrong) | {
            "outcome": "solved" if is_right else "no_progress",
            "proof": json.dumps(found.answer, ensure_ascii=False),
            "accepted": 1,
        }
