"""Puts all of a file's proofs through the gate together, until none has to be dropped.

A proof may be reported before that. It is then final: if it cannot stand beside the later ones,
the file goes back to the pass of the gate that it was reported from.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from actors.system.deadline import Deadline
from lean_pool.project.folders import lakefile_in
from lean_pool.repair.holes import first_loss
from lean_pool.text.commands import definitions_at
from lean_pool.text.patcher import patch
from messages import pool
from messages.base import ProofhiveError
from messages.lean import UNNAMED, Hole, Place, Position, Ruling, Source, is_among
from messages.results import Result
from messages.targets import Target
from supervisors.host.lean_pool import LeanPool
from supervisors.prover import statuses
from supervisors.prover.shared import Batch

# After a stop, a step that could be done without gets this long, and twice the file's own time.
GRACE_S, MAX_GRACE_S = 5.0, 30.0

T = TypeVar("T")
Proofs = dict[Hole, str]


async def _in_thread(work: Callable[[], T]) -> T:
    deadline = Deadline()
    try:
        with deadline.applied():
            return await asyncio.to_thread(work)
    finally:
        deadline.end()


def _against(texts: Mapping[str, str], source: Source) -> Source:
    from lean_pool.project.lake import Lake
    from lean_pool.project.overlay import Overlay

    overlay = Overlay(Lake(source.workspace))
    overlay.texts.update(texts)
    setup = overlay.setup(source.path, Path(source.path), source.text)
    return source.model_copy(update={"workspace": setup.workspace})


class Settling:
    """It changes `results`. `behind_old` has what each broken proof may have rested on."""

    def __init__(
        self,
        batch: Batch,
        target: Target,
        digest: str,
        results: dict[Hole, Result],
        behind_old: Mapping[Hole, Sequence[str]],
        survey: pool.Survey,
    ) -> None:
        self._batch, self._target, self._digest = batch, target, digest
        self._job, self._lean = batch.job, batch.job.actors.pool(LeanPool)
        self._results, self._behind_old = results, behind_old
        self._lines = [hole.line for hole in survey.holes]
        self._grace_s = min(GRACE_S + 2 * survey.seconds, MAX_GRACE_S)
        self.final: dict[Hole, Result] = {}
        """The proofs that may be reported."""
        self._their_pass: tuple[Proofs, dict[Hole, Ruling]] = {}, {}
        self.awaits_imports = False
        """A proof rests on a hole in an imported file that is unfinished."""

    def _proofs(self) -> Proofs:
        return {hole: result.proof for hole, result in self._results.items() if result.proof}

    def _drop(self, hole: Hole, reason: str) -> None:
        self._results[hole] = statuses.dropped(self._results[hole], reason)

    async def _with_grace(self, work: Awaitable[T]) -> T:
        """Raises TimeoutError if the job has been stopped for too long."""
        task, stopping = asyncio.ensure_future(work), asyncio.create_task(self._job.stopped.wait())
        try:
            await asyncio.wait((task, stopping), return_when=asyncio.FIRST_COMPLETED)
            return await asyncio.wait_for(task, self._grace_s)
        finally:
            task.cancel()
            stopping.cancel()

    async def _judge(self, digest: str, proofs: Proofs, trusted: Proofs) -> dict[Hole, Ruling]:
        order = self._job.order
        here = pool.common(order.job, Place(source=digest, hole=0), order.settings)
        request = pool.Settle(**here, proofs=proofs, trusted=frozenset(trusted))
        return (await self._lean.ask(request))[0]

    @cached_property
    def _definitions(self) -> dict[int, str]:
        """By the line of each hole in a definition that other modules may use, its name."""
        source = self._target.source
        if source.module == UNNAMED or not lakefile_in(Path(source.workspace.folder)):
            return {}
        return definitions_at(source.text, self._lines)

    async def finalise_early(self) -> None:
        """Those that rest on nothing open, unless settling has more to check than the gate."""
        if self._target.original is not None or self._definitions:
            return
        proofs, rulings = await self._lean.latest_pass(self._job.order.job, self._digest)
        standing = {
            hole: result
            for hole, result in self._results.items()
            if result.status == "solved" and proofs.get(hole) == result.proof
            if statuses.ruled(result, rulings[hole], {}) == result
        }
        if self.final.keys() <= standing.keys():
            self.final, self._their_pass = standing, (proofs, rulings)

    def _go_back(self) -> None:
        proofs, rulings = self._their_pass
        for hole, result in self._results.items():
            if hole in proofs:
                proved = statuses.ruled(statuses.proved(result, proofs[hole]), rulings[hole], {})
                self._results[hole] = self.final.get(hole, proved)
            elif result.proof:
                self._drop(hole, "gate: it did not pass together with the file's other proofs")

    async def _recover(self, earlier: Mapping[Position, str]) -> None:
        """Take in the proofs that a stop has kept from their runs, now or before."""
        cut = [hole for hole, result in self._results.items() if result.is_unfinished]
        brought = await self._lean.brought(self._job.order.job, self._digest) if cut else {}
        places = {hole: (self._results[hole].line, self._results[hole].column) for hole in cut}
        found = {h: proof for h in cut if (proof := brought.get(h) or earlier.get(places[h]))}
        if not found:
            return
        judging = self._judge(self._digest, self._proofs() | found, self._proofs())
        with contextlib.suppress(TimeoutError):
            is_written = any(place in earlier for place in places.values())
            rulings = await (judging if is_written else self._with_grace(judging))
            for hole in (hole for hole in found if not rulings[hole].fault):
                self._results[hole] = statuses.proved(self._results[hole], found[hole])

    async def _past_imports(
        self, proofs: Proofs, rulings: dict[Hole, Ruling]
    ) -> dict[Hole, Ruling]:
        """A `module` is not shown which holes its imports rest on, so it needs their new texts."""
        gaps = (gap for ruling in rulings.values() for gap in ruling.dependencies)
        if not any(gap.imported and not (gap.position or gap.only_holes) for gap in gaps):
            return rulings
        await self._wait_for(self._target.after)
        texts = {m: self._batch.texts[m] for m in self._target.after if m in self._batch.texts}

        async def again() -> dict[Hole, Ruling]:
            source = await _in_thread(lambda: _against(texts, self._target.source))
            async with self._lean.holding(self._job.order.job, source) as digest:
                return await self._judge(digest, proofs, proofs)

        with contextlib.suppress(ProofhiveError, TimeoutError):
            return await self._with_grace(again()) if texts else rulings
        return rulings

    async def _wait_for(self, modules: Sequence[str]) -> None:
        for module in modules:
            if settled := self._batch.unsettled.get(module):
                await settled.wait()
        self.awaits_imports |= not self._batch.finished.issuperset(modules)

    async def _imported(self, rulings: dict[Hole, Ruling]) -> dict[str, Sequence[Result]]:
        """The results of the imported holes that these proofs rest on, once they are final."""
        gaps = (gap for ruling in rulings.values() for gap in ruling.dependencies)
        needed = [gap for gap in gaps if gap.imported and gap.module in self._target.after]
        await self._wait_for([gap.module for gap in needed])
        unsure = {gap.module for gap in needed if gap.only_holes} & self._batch.in_part
        modules = {gap.module for gap in needed} - unsure
        return {module: self._batch.known.get(module, ()) for module in modules}

    def _old_basis(self, hole: Hole) -> set[str]:
        """With that of each broken proof in the file that it cited."""
        names = set(self._behind_old.get(hole, ()))
        for other in sorted(self._behind_old, key=lambda other: -other.line):
            names.update(self._behind_old[other] if is_among(other.declaration, names) else ())
        return names

    async def _rule(self, proofs: Proofs) -> None:
        results, module = self._results, self._target.source.module
        here = {module: [result for result in results.values() if not result.closed]}
        trusted = {hole: proofs[hole] for hole in self.final} or proofs
        rulings = await self._past_imports(proofs, await self._judge(self._digest, proofs, trusted))
        known = await self._imported(rulings) | here
        for hole, ruling in rulings.items():
            results[hole] = statuses.ruled(results[hole], ruling, known)
            if not (hole.broken and results[hole].depends_on):
                continue
            if names := statuses.newly_open(results[hole], ruling, known, self._old_basis(hole)):
                why = f"the proof that was found needs {', '.join(names)}, and yours did not"
                self._drop(hole, f"rests_on_open: {why}")

    async def _try_importers(self, proofs: Proofs) -> None:
        from lean_pool.project.importers import broken_importer

        source = self._target.source
        lines = self._definitions.keys() & {hole.line for hole in proofs}
        if not (names := {line: self._definitions[line] for line in lines}):
            return
        text = patch(source.text, proofs.items()).text
        building = _in_thread(lambda: broken_importer(source, text, set(names.values())))
        try:
            module = await self._with_grace(building)
            why = module and f"gate: {module} would no longer build with this proof"
        except (ProofhiveError, TimeoutError):
            why, self.awaits_imports = "gate: the modules that use it could not be built", True
        for hole in (hole for hole in proofs if why and hole.line in names):
            self._drop(hole, why or "")

    def _is_as_reported(self) -> bool:
        return all(self._results[hole] == result for hole, result in self.final.items())

    async def _settle(self) -> None:
        while self._is_as_reported() and (proofs := self._proofs()):
            if lost := first_loss(self._target, proofs):
                self._drop(lost[0], f"gate: the change would lose {lost[1]}")
                continue
            await self._rule(proofs)
            if proofs == self._proofs():
                await self._try_importers(proofs)
            if proofs == self._proofs():
                break

    async def run(self, earlier: Mapping[Position, str]) -> None:
        """`earlier` has the proofs from before the job was last stopped."""
        try:
            await self._recover(earlier)
            await self._settle()
        except pool.LeanError:
            if not self.final:
                raise
            return self._go_back()
        return None if self._is_as_reported() else self._go_back()
