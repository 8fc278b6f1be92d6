"""Questions for the pool that need no run: lemmas for people, and verdicts on candidates."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator
from typing import Any

from actors.system.folders import state_folder
from lean_pool.project.sources import cannot_check
from lean_pool.text.guard import objection
from lean_pool.text.hidden import with_hidden
from messages import pool
from messages.base import ProofhiveError
from messages.lean import Hole, Place, Verdict
from messages.notices import CandidatesChecked, Holes, Lemmas
from messages.orders import CheckCandidates, Lookup, Question
from messages.results import CandidateResult
from messages.settings import Settings
from messages.targets import Target, chosen_holes
from supervisors.host.lean_pool import LeanPool

CANDIDATES_PER_REQUEST = 8
REQUESTS_PER_CHECKER = 4


@contextlib.asynccontextmanager
async def _opened(
    lean: LeanPool, target: Target, settings: Settings, size: int | None = None
) -> AsyncIterator[tuple[dict[str, Any], pool.Survey]]:
    """With the fields of a request about the target."""
    job = secrets.token_hex(8)
    lean.begin(job, state_folder(), size)
    try:
        async with lean.holding(job, target.source) as digest:
            here = pool.common(job, Place(source=digest, hole=0), settings)
            yield here, (await lean.ask(pool.Open(**here)))[0]
    except pool.LeanError as error:
        raise ProofhiveError(cannot_check(target.file, error)) from error
    finally:
        await lean.release(job)


@contextlib.asynccontextmanager
async def _at_hole(
    lean: LeanPool, target: Target, settings: Settings, *, only: bool, size: int | None = None
) -> AsyncIterator[tuple[dict[str, Any], Hole]]:
    """A target's first hole with a goal, and the fields of a request about it."""
    async with _opened(lean, target, settings, size) as (here, survey):
        holes, complaints = chosen_holes(target, survey.holes)
        usable = [number for number, hole in holes.items() if hole.goals]
        usable = [number for number in usable if not (only and holes[number].obstacle)]
        if not usable:
            nowhere = f"{target.file} has no `sorry` that stands for a proof there."
            raise ProofhiveError(complaints[0] if complaints else nowhere)
        if only and len(usable) > 1:
            lines = ", ".join(str(holes[number].line) for number in usable[:8])
            raise ProofhiveError(f"{target.file} has holes on lines {lines}; name one.")
        place = here["place"].model_copy(update={"hole": usable[0]})
        yield here | {"place": place}, holes[usable[0]]


async def _look_up(lean: LeanPool, order: Lookup) -> Lemmas:
    async with _at_hole(lean, order.target, order.settings, only=False) as (here, _):
        if order.query:
            asked = order.model_dump(include={"query", "count", "is_pattern"})
            try:
                return Lemmas(lemmas=(await lean.ask(pool.Find(**here, **asked)))[0])
            except pool.LeanError as error:
                why = " ".join(str(error).split()).rstrip(".")
                raise ProofhiveError(f"`{order.query}` cannot be searched for: {why}.") from error
        outline, _ = await lean.ask(pool.Describe(**here, count=order.count))
        return Lemmas(lemmas=outline.lemmas)


async def _goals_at_holes(lean: LeanPool, here: dict[str, Any], sketch: str) -> tuple[str, ...]:
    if objection(sketch, allow_native=False):
        return ()
    with contextlib.suppress(pool.LeanError):
        steps, _ = await lean.ask(pool.Split(**here, sketch=sketch))
        return tuple(goal for step in steps for goal in step.hole.goals)
    return ()


async def _check_candidates(lean: LeanPool, order: CheckCandidates) -> CandidatesChecked:
    opening = _at_hole(lean, order.target, order.settings, only=True, size=order.checkers)
    async with opening as (here, hole):
        room = asyncio.Semaphore(REQUESTS_PER_CHECKER * lean.size)

        async def ruled(text: str, verdict: Verdict) -> CandidateResult:
            said = verdict.model_dump(include={"message", "goals"})
            if verdict.tag == "sorry" and not verdict.goals:
                said |= {"goals": await _goals_at_holes(lean, here, text)}
            if verdict.tag:
                return CandidateResult(
                    candidate=text, status="rejected", reason=verdict.tag, **said
                )
            rulings, _ = await lean.ask(pool.Settle(**here, proofs={hole: verdict.candidate}))
            if fault := rulings[hole].fault:
                return CandidateResult(
                    candidate=text, status="rejected", reason="gate", message=fault
                )
            holders = tuple(dict.fromkeys(gap.holder for gap in rulings[hole].dependencies))
            return CandidateResult(
                candidate=text,
                status="sorry_decreased" if holders else "solved",
                proof=verdict.candidate,
                depends_on=holders,
                axioms=rulings[hole].axioms,
                checks=rulings[hole].checks,
            )

        async def some(texts: tuple[str, ...]) -> list[CandidateResult]:
            done: list[CandidateResult] = []
            async with room:
                while rest := texts[len(done) :]:
                    seconds = order.settings.timeout
                    request = pool.Check(**here, candidates=rest, first=False, seconds=seconds)
                    verdicts, _ = await lean.ask(request)
                    late = Verdict(candidate=rest[0], tag="timeout", message="ran out of time")
                    # The last may have had only what time the others left.
                    cut = len(verdicts) > 1 and verdicts[-1].tag == "timeout"
                    verdicts = verdicts[:-1] if cut else verdicts or (late,)
                    done += await asyncio.gather(*map(ruled, rest, verdicts))
            return done

        texts, step = order.candidates, CANDIDATES_PER_REQUEST
        parts = await asyncio.gather(
            *(some(texts[n : n + step]) for n in range(0, len(texts), step))
        )
    backend = {"backend": order.target.source.workspace.backend}
    return CandidatesChecked(results=tuple(j.model_copy(update=backend) for p in parts for j in p))


async def answer(lean: LeanPool, order: Question) -> Lemmas | CandidatesChecked | Holes:
    if isinstance(order, Lookup):
        return await _look_up(lean, order)
    if isinstance(order, CheckCandidates):
        return await _check_candidates(lean, order)
    async with _opened(lean, order.target, order.settings) as (_, survey):
        holes = chosen_holes(order.target, with_hidden(order.target.source.text, survey))[0]
        return Holes(holes=tuple(holes.values()), errors=tuple(survey.real_errors()))
