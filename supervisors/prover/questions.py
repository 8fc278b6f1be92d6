"""Questions for the pool that need no run: lemmas for people, and verdicts on candidates."""

import asyncio
import contextlib
import secrets

from lean_pool.project import cannot_check
from messages import pool
from messages.base import ProofhiveError
from messages.jobs import Lemmas, Lookup, Screened, Screening
from messages.lean import Place
from supervisors.prover.batch import chosen_holes
from supervisors.prover.hive import Hive


async def look_up(hive: Hive, order: Lookup) -> Lemmas:
    job, target = secrets.token_hex(8), order.target
    try:
        async with hive.holding(job, target.source) as digest:
            survey, _ = await hive.ask(pool.Open(job=job, place=Place(source=digest, hole=0)))
            holes, complaints = chosen_holes(target, survey.holes)
            usable = [number for number, hole in holes.items() if hole.goals]
            if not usable:
                nowhere = f"{target.file} has no `sorry` with a goal there to search from."
                raise ProofhiveError(complaints[0] if complaints else nowhere)
            place = Place(source=digest, hole=usable[0])
            if order.query:
                find = pool.Find(job=job, place=place, query=order.query, count=order.count)
                return Lemmas(lemmas=(await hive.ask(find))[0])
            outline, _ = await hive.ask(pool.Describe(job=job, place=place, count=order.count))
            return Lemmas(lemmas=outline.lemmas)
    except pool.LeanError as error:
        raise ProofhiveError(cannot_check(target.file, error)) from error


async def screen(hive: Hive, order: Screening) -> Screened:
    job = secrets.token_hex(8)
    hive.resize(order.checkers)
    async with contextlib.AsyncExitStack() as held:
        digests = [await held.enter_async_context(hive.holding(job, s)) for s in order.sources]
        requests = [
            pool.Check(
                job=job,
                place=Place(source=digests[trial.source], hole=trial.hole),
                candidates=trial.candidates,
                heartbeats=order.heartbeats,
                first=False,
                detailed=False,
                seconds=600,
            )
            for trial in order.trials
        ]
        answers = await asyncio.gather(*map(hive.ask, requests))
    return Screened(verdicts=tuple(verdicts for verdicts, _ in answers))
