import asyncio

import pytest

from lean_pool.pool.gate_batches import TICK_S, GateBatches
from messages import pool
from messages.lean import Hole, Place, Ruling

HERE = {"job": "j", "place": Place(source="a", hole=0)}


class Gate:
    """Holes are letters here. It refuses the proof `bad`, and fails on `crash`."""

    def __init__(self):
        self.passes = []

    async def __call__(self, request):
        proofs = {hole.declaration: proof for hole, proof in request.proofs.items()}
        self.passes.append((proofs, {hole.declaration for hole in request.trusted}))
        if "crash" in proofs.values():
            raise pool.LeanError("it crashed")
        faults = {hole: "no" if proof == "bad" else None for hole, proof in request.proofs.items()}
        return {hole: Ruling(fault=fault) for hole, fault in faults.items()}, 0.0


def hole(name):
    return Hole.model_construct(**dict.fromkeys(Hole.model_fields) | {"declaration": name})


async def admit(batches, name, proof):
    request = pool.Admit(**HERE, hole=hole(name), proof=proof)
    return not (await batches.admit(request))[0].fault


async def test_proofs_wait_for_the_live_runs_and_each_pass_carries_those_accepted_before():
    batches = GateBatches(gate := Gate())
    batches.count_cheap(1)
    batches.live_runs = 2
    first = asyncio.create_task(admit(batches, "a", "rfl"))
    await asyncio.sleep(3 * TICK_S)
    assert gate.passes == []
    assert [await admit(batches, "b", "bad"), await first] == [False, True]
    batches.live_runs = 1
    assert await admit(batches, "b", "simp")
    assert gate.passes == [({"a": "rfl", "b": "bad"}, set()), ({"a": "rfl", "b": "simp"}, {"a"})]
    for proof, passes in (("simp", 2), ("omega", 3)):
        await batches.settle(pool.Settle(**HERE, proofs={hole("a"): "rfl", hole("b"): proof}))
        assert len(gate.passes) == passes


async def test_two_proofs_of_one_hole_each_get_their_own_ruling():
    batches = GateBatches(Gate())
    both = asyncio.gather(admit(batches, "a", "bad"), admit(batches, "a", "rfl"))
    assert await both == [False, True]


async def test_a_failed_pass_fails_its_proofs_and_not_later_ones():
    batches = GateBatches(Gate())
    with pytest.raises(pool.LeanError, match="it crashed"):
        await admit(batches, "a", "crash")
    assert await admit(batches, "a", "rfl")
