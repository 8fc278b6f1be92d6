"""Carries trials from a deep search to an idle checker, and their outcomes back."""

import asyncio
from collections.abc import Awaitable, Callable

from lean_pool.backend.screen import Outcome
from lean_pool.checker.actor import CheckerActor
from lean_pool.search.lookahead import Help, Report
from messages import pool

PAUSE_S = 0.01


async def help_search(
    search: pool.Explore,
    searcher: CheckerActor,
    run: Callable[[Help], Awaitable[Outcome | None]],
    goes_on: Callable[[], bool],
) -> None:
    """`run` has the helper answer a request. If it fails, the search gets its trial back."""
    opening = Help(job=search.job, place=search.place, stage=search.stage, search=search)
    await run(opening)
    report: Report | None = None
    try:
        while goes_on():
            trial = await searcher.exchange(search, report, True)
            report = (trial, None) if trial else None
            if trial:
                report = trial, await run(opening.model_copy(update={"trial": trial}))
            else:
                await asyncio.sleep(PAUSE_S)
    finally:
        await searcher.exchange(search, report, False)
