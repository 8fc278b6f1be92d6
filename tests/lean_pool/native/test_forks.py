import contextlib
import threading

import psutil
import pytest

from lean_pool.backend.gate import Checking
from lean_pool.backend.process import Kills
from lean_pool.native.gate import NativeGate
from lean_pool.project.sandbox import Sandbox
from messages.settings import Policy
from tests.command import alive, wait_for

CLAIM = "theorem t (a b : Nat) : a + b = b + a := by\n  "


def workers():
    """The worker and its copies, the oldest first."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            is_worker = process.name() == "worker" and process.cmdline()[-1:] == ["files"]
            found += [process] * is_worker
    return found


@pytest.fixture(params=[False, True], ids=["confined", "free"])
def gate(request):
    with contextlib.closing(NativeGate(Kills(), Sandbox.required(unsafe=request.param))) as gate:
        yield gate
    assert wait_for(lambda: not workers())


def test_a_hang_a_crash_or_too_much_memory_costs_only_its_own_copy(gate, source):
    original = source(f"{CLAIM}sorry")

    def cause(proof):
        return gate.verify(original, CLAIM + proof, Policy()).cause

    assert cause("omega") is None
    assert cause("grind") is None
    before, gate.seconds = workers()[:2], 1
    assert cause("sleep 60000") == "timeout"
    gate.seconds = 60
    threading.Thread(target=lambda: wait_for(lambda: alive(workers()[2:]))[0].kill()).start()
    assert cause("sleep 60000") == "crash"
    gate.memory_mb = 300
    assert cause("have : 2 ^ 2 ^ 33 % 7 = 4 := by decide +kernel\n  sleep 9000") in (
        "crash",
        "error",
    )
    gate.memory_mb = 4000
    assert cause("omega") is None and workers()[:2] == before


def test_no_candidate_sees_what_another_declared(gate, source):
    original = source(f"{CLAIM}sorry")
    helper = "theorem aux (a b : Nat) : a + b = b + a := by omega\n"
    causes = [
        gate.verify(original, f"{above}{CLAIM}exact aux a b", Policy()).cause
        for above in (helper, "", helper)
    ]
    assert causes == [None, "unknown_identifier", None]


@pytest.mark.parametrize("victim", [0, 1])
def test_a_worker_that_is_killed_between_requests_is_replaced(gate, source, victim):
    original = source(f"{CLAIM}sorry")
    gate.open_original(original)
    (killed := workers()[victim]).kill()
    wait_for(lambda: not alive([killed]))
    causes = [gate.verify(original, f"{CLAIM}omega", Policy()).cause for _ in range(3)]
    assert causes.count(None) >= 2 and {*causes} <= {None, "crash"}  # The pool asks again.


def test_the_worker_outlives_batches_whose_proofs_share_steps(gate, source):
    original = source("")
    steps = "have : 1 = 1 := rfl\n  " * 3
    texts = [f"{CLAIM}{steps}{last}\n" for last in ("omega", "grind", "rfl")]
    how, pids = Checking(Policy(), first_error=True), set()
    for _ in range(3):
        rulings = gate.verify_all(original, texts, how)
        assert [ruling.cause is None for ruling in rulings] == [True, True, False]
        pids.add(workers()[0].pid)
    assert len(pids) == 1


def test_a_copy_ends_when_it_cannot_answer_its_owner(gate, source):
    gate.verify_all(source(""), [f"{CLAIM}omega"], Checking(Policy()))
    (worker,) = (each.worker for each in gate._files)
    worker.leave(0)
    worker._output.close()
    worker.fork_ahead()
    assert wait_for(lambda: not alive(workers()))
