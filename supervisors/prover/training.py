"""What a training loop asks of the pool: rulings on whole proofs, and steps of a tree search."""

import asyncio
import contextlib
import math

from messages import pool
from messages.lean import FileRuling, Place
from messages.notices import ProofsVerified, TacticsRun
from messages.orders import RunTactics, VerifyProofs, WholeProof
from supervisors.host.lean_pool import LeanPool
from supervisors.prover.opening import at_hole, opened

MAX_TACTICS_PER_REQUEST = 16


async def verify_proofs(lean: LeanPool, order: VerifyProofs) -> ProofsVerified:
    how = order.model_dump(include=pool.Verify.model_fields.keys() & VerifyProofs.model_fields)
    places: list[tuple[str, str]] = []

    async def ruling(proof: WholeProof) -> FileRuling:
        job, digest = places[proof.source]
        here = pool.common(job, Place(source=digest, hole=0), order.settings)
        own = {"code": proof.code, "statement": proof.statement, "seconds": order.settings.timeout}
        try:
            return (await lean.ask(pool.Verify(**here, **how, **own)))[0]
        except pool.LeanError as error:
            return FileRuling(fault=str(error), cause="crash")

    async with contextlib.AsyncExitStack() as stack:
        for source in order.sources:
            asking = lean.asking(source, order.checkers, order.session)
            places.append(await stack.enter_async_context(asking))
        return ProofsVerified(rulings=tuple(await asyncio.gather(*map(ruling, order.proofs))))


async def run_tactics(lean: LeanPool, order: RunTactics) -> TacticsRun:
    """The checkers share them. One that has not been at the state first runs its path."""
    async with opened(lean, order.target, order.settings, order.checkers, order.session) as here:
        here, _ = await at_hole(lean, here, order.target, only=True)
        here |= {"path": order.path, "seconds": order.settings.timeout}
        count = math.ceil(len(order.tactics) / MAX_TACTICS_PER_REQUEST)
        count = min(len(order.tactics), max(count, lean.size))
        asked = (
            lean.ask(pool.Advance(**here, tactics=order.tactics[n::count])) for n in range(count)
        )
        parts = [part for part, _ in await asyncio.gather(*asked)]
    numbers = range(len(order.tactics))
    return TacticsRun(outcomes=tuple(parts[n % count][n // count] for n in numbers))
