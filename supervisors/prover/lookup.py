"""Lemma search for people."""

import secrets

from lean_pool.project import cannot_check
from messages import pool
from messages.base import ProofhiveError
from messages.jobs import Lemmas, Lookup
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
