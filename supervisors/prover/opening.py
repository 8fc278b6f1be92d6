"""Has the pool hold a target for one question."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

from lean_pool.project.sources import cannot_check
from messages import pool
from messages.base import ProofhiveError
from messages.lean import Hole, Place
from messages.settings import Settings
from messages.targets import Target, chosen_holes
from supervisors.host.lean_pool import LeanPool

Here = dict[str, Any]
"""The fields that the requests about one place share."""


@contextlib.asynccontextmanager
async def opened(
    lean: LeanPool,
    target: Target,
    settings: Settings,
    size: int | None = None,
    session: str | None = None,
) -> AsyncIterator[Here]:
    try:
        async with lean.asking(target.source, size, session) as (job, digest):
            yield pool.common(job, Place(source=digest, hole=0), settings)
    except pool.LeanError as error:
        raise ProofhiveError(cannot_check(target.file, error)) from error


async def at_hole(lean: LeanPool, here: Here, target: Target, *, only: bool) -> tuple[Here, Hole]:
    """Its first hole with a goal. With `only`, that must be the one that can be proved."""
    survey, _ = await lean.ask(pool.Open(**here))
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
    return here | {"place": place}, holes[usable[0]]
