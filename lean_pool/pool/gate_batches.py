"""Gathers the proofs of one file, so that one pass of the gate carries many."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable

from messages import pool
from messages.lean import Hole, Ruling

TICK_S = 0.01
QUIET_S = 0.3
PATIENCE_S = 5.0
MANY_PROOFS = 16

Rulings = dict[Hole, Ruling]
Judge = Callable[[pool.Settle], Awaitable[tuple[Rulings, float]]]


class GateBatches:
    """Each pass carries the proofs accepted before, so those accepted always stand together."""

    def __init__(self, judge: Judge) -> None:
        self.live_runs: int | None = None
        """Once each has brought a proof, there is nothing more to wait for."""
        self._judge = judge
        self._waiting: list[tuple[pool.Admit, asyncio.Future[tuple[Ruling, float]]]] = []
        self.brought: dict[Hole, str] = {}
        """The proofs that have not been rejected. A job that is stopped settles these too."""
        self._accepted: dict[Hole, str] = {}
        self._latest: deque[tuple[dict[Hole, str], Rulings]] = deque(maxlen=2)
        """A job that is stopped may not have heard of the very last pass."""
        self.pass_s = 0.0
        self._passes = self._cheap = 0
        self._cheap_at = 0.0
        self._task: asyncio.Task[None] | None = None

    def expect(self, open_s: float) -> None:
        """Until one has been timed: a pass takes a little longer than opening the file."""
        self.pass_s = self.pass_s or 1.5 * open_s

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    def count_cheap(self, change: int) -> None:
        """Cheap requests on the file are likely to bring more proofs soon."""
        self._cheap += change
        self._cheap_at = time.monotonic()

    async def admit(self, request: pool.Admit) -> tuple[Ruling, float]:
        answer: asyncio.Future[tuple[Ruling, float]] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, answer))
        self.brought[request.hole] = request.proof
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._serve())
        return await answer

    async def settle(self, request: pool.Settle) -> tuple[Rulings, float]:
        known = (rulings for proofs, rulings in self._latest if proofs == request.proofs)
        return (found, 0.0) if (found := next(known, None)) else await self._judge(request)

    @property
    def latest(self) -> tuple[dict[Hole, str], Rulings]:
        """The proofs that last passed together, and the rulings on them."""
        return self._latest[-1] if self._latest else ({}, {})

    def _is_due(self, waited: float) -> bool:
        """Waiting in proportion to a pass's time bounds the gate's share of all the work.

        Where many proofs share them, the first passes come sooner, so that progress shows.
        """
        if self.live_runs is not None and len(self._waiting) >= self.live_runs:
            return True
        if not self._cheap and time.monotonic() - self._cheap_at > QUIET_S:
            return not self._accepted or waited > 3 * self.pass_s
        factor = min(1 + self._passes, 4) if len(self._waiting) >= MANY_PROOFS else 4
        return waited > max(PATIENCE_S, factor * self.pass_s)

    async def _serve(self) -> None:
        while self._waiting:
            began = time.monotonic()
            while not self._is_due(time.monotonic() - began):
                await asyncio.sleep(TICK_S)
            batch = [each for each in self._waiting if not each[1].done()]
            self._waiting = []
            # Two different proofs of one hole cannot be in the same file.
            fresh = {request.hole: request.proof for request, _ in batch}
            self._waiting += [each for each in batch if fresh[each[0].hole] != each[0].proof]
            batch = [each for each in batch if fresh[each[0].hole] == each[0].proof]
            try:
                rulings = await self._pass(batch[0][0], fresh) if batch else {}
            except Exception as error:
                for _, answer in batch:
                    if not answer.done():
                        answer.set_exception(error)
                continue
            for request, answer in batch:
                if not answer.done():
                    answer.set_result((rulings[request.hole], self.pass_s / len(batch)))

    async def _pass(self, like: pool.Admit, fresh: dict[Hole, str]) -> Rulings:
        proofs, trusted = self._accepted | fresh, frozenset(self._accepted.keys() - fresh.keys())
        fields = {name: getattr(like, name) for name in pool.Request.model_fields}
        rulings, self.pass_s = await self._judge(
            pool.Settle(**fields, proofs=proofs, trusted=trusted)
        )
        self._passes += 1
        passed = {hole: proof for hole, proof in proofs.items() if not rulings[hole].fault}
        self._accepted |= passed
        for hole in proofs.keys() - passed.keys():
            if self.brought.get(hole) == proofs[hole]:
                del self.brought[hole]
        self._latest.append((passed, {hole: rulings[hole] for hole in passed}))
        return rulings
