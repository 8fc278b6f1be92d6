"""Verifier: sends proposals to the pool, and a success on to the gate. It never uses a model."""

from typing import Any

from actors.prover import plan
from actors.prover.context import Desk
from actors.runtime.turn import Handover
from messages import pool
from messages.lean import Verdict
from messages.prover import events as e

STAGES: dict[e.Method, int] = {
    "induction": pool.SHALLOW,
    "shallow": pool.SHALLOW,
    "library": pool.DEEP,
    "deep": pool.DEEP,
    "strict": pool.POLISH,
}
# In thousands of heartbeats per candidate. Others get the file's own limit.
LIMITS: dict[e.Method, int] = {"closers": 2000, "induction": 1500, "library": 20_000}
WRITTEN_BY_MODEL = ("model", "sketch")
SHORTENING_S = 3.0
MESSAGE_LENGTH = 3000


def _limits(desk: Desk, method: e.Method) -> dict[str, Any]:
    seconds = plan.seconds(desk.state, method) - desk.worked_s
    return desk.here(STAGES.get(method, pool.QUICK)) | {"seconds": seconds}


async def _admit(desk: Desk, method: e.Method, found: Verdict) -> Verdict:
    """Only the gate's word counts. A sketch's step goes through it with the assembled proof."""
    stage = min(STAGES.get(method, pool.QUICK), pool.SHALLOW)
    proof = found.candidate
    if method != "given" and ("[" in proof or "\n" in proof):
        limits = desk.here(stage) | {"seconds": SHORTENING_S}
        proof = await desk.ask(pool.Shorten(**limits, proof=proof))
    if desk.state.task.step:
        desk.record(e.Gated(proof=proof, ruling=None))
        return found
    ruling, seconds = await desk.ask_gate(
        pool.Admit(**desk.here(), hole=desk.state.task.hole, proof=proof)
    )
    desk.record(e.Gated(proof=proof, ruling=ruling, seconds=seconds))
    return (
        Verdict(candidate=found.candidate, tag="gate", message=ruling.fault)
        if ruling.fault
        else found
    )


async def _check(desk: Desk, method: e.Method, texts: tuple[str, ...]) -> list[Verdict]:
    done: list[Verdict] = []
    while texts and desk.seconds_left > 0 and not desk.state.proof:
        request = pool.Check(
            **_limits(desk, method),
            candidates=texts,
            heartbeats=LIMITS.get(method),
            salvage=method in WRITTEN_BY_MODEL,
        )
        verdicts = list(await desk.ask(request))
        passed = [at for at, verdict in enumerate(verdicts) if not verdict.tag]
        for at in sorted(passed, key=lambda at: bool(verdicts[at].rests_on)):
            if not desk.state.proof:
                verdicts[at] = await _admit(desk, method, verdicts[at])
        done += verdicts
        texts = texts[len(verdicts) :] if passed else ()
    return [v.model_copy(update={"message": v.message[:MESSAGE_LENGTH]}) for v in done]


async def _explore(desk: Desk, method: e.Method) -> e.Checked:
    budget = plan.heartbeats(desk.state, method)
    limits = _limits(desk, method)
    found = await desk.ask(pool.Explore(**limits, heartbeats=budget, strict=method == "strict"))
    if found.proof:
        verdict = await _admit(
            desk, method, Verdict(candidate=found.proof, rests_on=found.rests_on)
        )
    else:
        message = f"no proof in {found.steps} steps over {found.states} goals"
        verdict = Verdict(candidate=f"({method} search)", tag="unsolved_goals", message=message)
    return e.Checked(verdicts=(verdict,), searched_steps=found.steps)


async def _refute(desk: Desk) -> None:
    found = await desk.ask(pool.Falsify(**desk.here()))
    if found and not desk.state.task.step:
        ruling, _ = await desk.ask_gate(
            pool.Refute(**desk.here(), hole=desk.state.task.hole, counterexample=found)
        )
        found = None if ruling.fault else found.model_copy(update={"checks": ruling.checks})
    if found:
        desk.record(e.Disproved(counterexample=found))


async def verify(desk: Desk) -> Handover:
    attempts = desk.state.pending
    checked = e.Checked(verdicts=())
    match attempts[0].method if attempts else None:
        case None:
            pass
        case "counterexample":
            await _refute(desk)
        case "shallow" | "deep" | "strict" as method:
            checked = await _explore(desk, method)
        case method:
            texts = tuple(attempt.text for attempt in attempts)
            checked = e.Checked(verdicts=tuple(await _check(desk, method, texts)))
    desk.record(checked)
    return Handover(e.Report(failures=len(desk.state.undiagnosed)), "critic")
