"""Gives a verdict on each of some candidates. None depends on the others, or on its place."""

import asyncio
import contextlib
import re
from collections.abc import Sequence
from functools import cached_property

from lean_pool.text.answers import candidate_result, declares, is_one_theorem
from lean_pool.text.commands import KEYWORDS, commands
from lean_pool.text.guard import admits, objection
from messages import pool
from messages.lean import Hole, Ruling, Verdict
from messages.notices import CandidatesChecked
from messages.orders import CheckCandidates
from messages.results import CandidateResult
from supervisors.host.lean_pool import LeanPool
from supervisors.prover.opening import Here, at_hole, opened

MOST_SCREENED_LINES = 3
CANDIDATES_PER_REQUEST = 8
REQUESTS_PER_CHECKER = 4
SUGGESTS = re.compile(r"\w\?")
NO_SANDBOX = "a candidate with declarations needs the sandbox; see `proofhive doctor`"


class Candidates:
    def __init__(self, lean: LeanPool, order: CheckCandidates, here: Here) -> None:
        self._lean, self._order, self._file = lean, order, here
        self._seconds = order.settings.timeout
        self._room = asyncio.Semaphore(REQUESTS_PER_CHECKER * lean.size)

    @cached_property
    def _hole(self) -> asyncio.Future[tuple[Here, Hole]]:
        return asyncio.ensure_future(at_hole(self._lean, self._file, self._order.target, only=True))

    async def _is_problem(self) -> bool:
        """Whether the target is one theorem to prove, with nothing else open or wrong."""
        order = self._order
        if order.is_confined is None or not is_one_theorem(order.target.source.text):
            return False
        survey, _ = await self._lean.ask(
            pool.OpenOriginal(**self._file, is_confined=order.is_confined)
        )
        is_plain = len(survey.holes) == 1 and not (survey.flaw() or survey.holes[0].obstacle)
        return is_plain and order.target.has(survey.holes[0])

    def _is_long(self, text: str) -> bool:
        """Such a proof runs once, in the gate. A short one is screened sooner than Lean forks."""
        is_block = not any(command.keyword in KEYWORDS for command in commands(text))
        is_finished = not (SUGGESTS.search(text) or admits(text))
        is_long = text.strip().count("\n") >= MOST_SCREENED_LINES
        return is_long and is_block and is_finished and not self._order.explains

    async def _whole(self, text: str) -> CandidateResult:
        if self._order.is_confined is None:
            return candidate_result(text, Ruling(fault=NO_SANDBOX, cause="forbidden"))
        limits = {"seconds": self._seconds, "is_confined": self._order.is_confined}
        ruling, _ = await self._lean.ask(pool.Verify(**self._file | limits, code=text))
        if ruling.cause == "sorry" and not declares(text):  # It may rest on an imported hole.
            return (await self._screened([text]))[0]
        return candidate_result(text, ruling)

    async def _goals_at_holes(self, sketch: str) -> tuple[str, ...]:
        if objection(sketch, allow_native=False):
            return ()
        with contextlib.suppress(pool.LeanError):
            steps, _ = await self._lean.ask(pool.Split(**(await self._hole)[0], sketch=sketch))
            return tuple(goal for step in steps for goal in step.hole.goals)
        return ()

    async def _ruled(self, text: str, verdict: Verdict) -> CandidateResult:
        here, hole = await self._hole
        said = verdict.model_dump(include={"message", "goals"})
        if verdict.tag == "sorry" and not verdict.goals:
            said |= {"goals": await self._goals_at_holes(text)}
        if verdict.tag:
            return CandidateResult(candidate=text, status="rejected", reason=verdict.tag, **said)
        rulings, _ = await self._lean.ask(pool.Settle(**here, proofs={hole: verdict.candidate}))
        if fault := rulings[hole].fault:
            return CandidateResult(candidate=text, status="rejected", reason="gate", message=fault)
        holders = tuple(dict.fromkeys(gap.holder for gap in rulings[hole].dependencies))
        return CandidateResult(
            candidate=text,
            status="sorry_decreased" if holders else "solved",
            proof=verdict.candidate,
            depends_on=holders,
            axioms=rulings[hole].axioms,
            checks=rulings[hole].checks,
        )

    async def _verdicts(self, texts: Sequence[str]) -> list[Verdict]:
        """Those in a batch share their time, so one that ran out of it is run again alone."""
        here, _ = await self._hole
        request = pool.Check(**here, candidates=tuple(texts), first=False, seconds=self._seconds)
        verdicts = list((await self._lean.ask(request))[0])
        if len(texts) == 1:
            return verdicts or [
                Verdict(candidate=texts[0], tag="timeout", message="ran out of time")
            ]
        for number, verdict in enumerate(verdicts):
            if verdict.tag == "timeout" and "maximum" not in verdict.message:
                (verdicts[number],) = await self._verdicts(texts[number : number + 1])
        verdicts = verdicts or await self._verdicts(texts[:1])
        return verdicts + (await self._verdicts(rest) if (rest := texts[len(verdicts) :]) else [])

    async def _screened(self, texts: Sequence[str]) -> list[CandidateResult]:
        async with self._room:
            return await asyncio.gather(*map(self._ruled, texts, await self._verdicts(texts)))

    async def _explained(self, text: str) -> CandidateResult:
        settings, (here, _) = self._order.settings, await self._hole
        search_s = min(pool.STEP_SEARCH_S, self._seconds / 3) if settings.search else 0
        limits = {
            "seconds": self._seconds,
            "search_s": search_s,
            "steering": pool.Steering.of(settings),
        }
        found, _ = await self._lean.ask(pool.TryOut(**here | limits, text=text))
        goals = found.verdict.goals or tuple(goal for gap in found.sorries for goal in gap.goals)
        result = await self._ruled(
            text, found.completed or found.verdict.model_copy(update={"goals": goals})
        )
        return result.model_copy(
            update={name: getattr(found, name) for name in ("errors", "suggestions", "sorries")}
        )

    async def results(self) -> list[CandidateResult]:
        texts = self._order.candidates
        long = [text for text in texts if not declares(text) and self._is_long(text)]
        whole = {*filter(declares, texts), *(long if long and await self._is_problem() else ())}
        rest, step = [text for text in texts if text not in whole], CANDIDATES_PER_REQUEST
        singles = [
            *map(self._whole, whole),
            *map(self._explained, rest if self._order.explains else ()),
        ]
        batches = (
            [] if self._order.explains else [rest[n : n + step] for n in range(0, len(rest), step)]
        )
        alone, screened = await asyncio.gather(
            asyncio.gather(*singles), asyncio.gather(*map(self._screened, batches))
        )
        found = {each.candidate: each for part in (alone, *screened) for each in part}
        return [found[text] for text in texts]


async def check_candidates(lean: LeanPool, order: CheckCandidates) -> CandidatesChecked:
    async with opened(lean, order.target, order.settings, order.checkers) as here:
        results = await Candidates(lean, order, here).results()
    backend = {"backend": order.target.source.workspace.backend}
    return CandidatesChecked(results=tuple(each.model_copy(update=backend) for each in results))
