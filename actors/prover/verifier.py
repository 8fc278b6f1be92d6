"""Verifier: sends proposals to the pool, and a success on to the gate. It never uses a model."""

from typing import Any

from actors.prover import budgets, credit
from actors.prover.context import ProverContext
from actors.runtime.turn import TurnResult
from messages import pool
from messages.lean import Verdict
from messages.prover import events as e
from messages.prover.state import MAX_REFUSALS, State
from messages.tactics import may_shrink

STAGES: dict[e.Method, int] = {
    "induction": pool.SHALLOW,
    "shallow": pool.SHALLOW,
    "edits": pool.SHALLOW,
    "mending": pool.DEEP,
    "shortening": pool.DEEP,
    "library": pool.DEEP,
    "deep": pool.DEEP,
    "wide": pool.DEEP,
    "strict": pool.POLISH,
}
# In thousands of heartbeats per candidate. Others get the file's own limit.
LIMITS: dict[e.Method, int] = {"closers": pool.CLOSER_BEATS, "induction": 1500, "library": 20_000}
KEPT_AS_WRITTEN = ("given", "edits", "mending", "shortening")
WRITTEN_BY_MODEL = ("model", "sketch")
TIDYING_S = 3.0
MESSAGE_LENGTH = 3000


def _limits(context: ProverContext, method: e.Method) -> dict[str, Any]:
    seconds = budgets.seconds(context.state, method) - context.worked_s
    return context.here(STAGES.get(method, pool.QUICK)) | {"seconds": seconds}


async def _behind_old(context: ProverContext) -> tuple[str, ...]:
    if not (broken := context.state.task.hole.broken):
        return ()
    limits = context.here() | {"seconds": context.state.settings.timeout}
    names, _ = await context.ask_gate(pool.HolesBehind(**limits, broken=broken))
    return tuple(sorted(names))


async def _admit(
    context: ProverContext, method: e.Method, found: Verdict, polished_beats: int | None = None
) -> Verdict:
    """Only the gate's word counts. A sketch's step goes through it with the assembled proof."""
    stage = min(STAGES.get(method, pool.QUICK), pool.SHALLOW)
    proof, author = found.candidate, credit.author(context.state, method, found.candidate)
    if method not in KEPT_AS_WRITTEN and may_shrink(proof):
        limits = context.here(stage) | {"seconds": TIDYING_S}
        proof = await context.ask(pool.Tidy(**limits, proof=proof, polished_beats=polished_beats))
    if context.state.task.step:
        context.record(e.Gated(proof=proof, ruling=None, author=author))
        return found
    ruling, seconds = await context.ask_gate(
        pool.Admit(**context.here(), hole=context.state.task.hole, proof=proof)
    )
    behind = await _behind_old(context) if any(d.is_new(()) for d in ruling.dependencies) else ()
    gated = e.Gated(proof=proof, ruling=ruling, author=author, seconds=seconds, behind_old=behind)
    context.record(gated)
    return (
        Verdict(candidate=found.candidate, tag="gate", message=ruling.fault)
        if ruling.fault
        else found
    )


async def _check(context: ProverContext, method: e.Method, texts: tuple[str, ...]) -> list[Verdict]:
    done: list[Verdict] = []
    while texts and context.seconds_left > 0 and not context.state.proof:
        request = pool.Check(
            **_limits(context, method),
            candidates=texts,
            heartbeats=LIMITS.get(method),
            salvage=method in WRITTEN_BY_MODEL,
        )
        verdicts = list(await context.ask(request))
        passed = [at for at, verdict in enumerate(verdicts) if not verdict.tag]
        for at in sorted(passed, key=lambda at: bool(verdicts[at].rests_on)):
            if not context.state.proof:
                verdicts[at] = await _admit(context, method, verdicts[at])
        done += verdicts
        is_refused = sum(verdict.tag == "gate" for verdict in done) >= MAX_REFUSALS
        goes_on = passed and not (is_refused and method in LIMITS)
        texts = texts[len(verdicts) :] if goes_on else ()
    return [v.model_copy(update={"message": v.message[:MESSAGE_LENGTH]}) for v in done]


def _steering(state: State, method: e.Method) -> pool.Steering:
    """The user's settings, and Tactic's proposal."""
    proposal, known = state.proposal, {lemma.name: lemma for lemma in state.lemmas}
    return pool.Steering.of(
        state.settings,
        *proposal.without,
        lemmas=tuple(known[name] for name in proposal.lemmas),
        hints=pool.Hints(steps=proposal.steps),
        strict=method == "strict",
        is_wide=method == "wide",
    )


async def _explore(context: ProverContext, method: e.Method) -> tuple[e.Checked, e.Report]:
    state = context.state
    request = pool.Explore(
        **_limits(context, method),
        heartbeats=budgets.heartbeats(state, method),
        steering=_steering(state, method),
        wants_sketch=not (state.proof or state.task.step or state.task.hole.broken),
        is_last=method != "shallow" or bool(state.unfinished_definitions),
    )
    found = await context.ask(request)
    if found.proof:
        verdict = Verdict(candidate=found.proof, rests_on=found.rests_on)
        verdict = await _admit(context, method, verdict, found.polished_beats)
    else:
        message = f"no proof in {found.steps} steps over {found.states} goals"
        verdict = Verdict(candidate=e.search_label(method), tag="unsolved_goals", message=message)
    checked = e.Checked(
        verdicts=(verdict,),
        searched_steps=found.steps,
        partial=found.sketch,
        faults=found.faults,
        used=found.used,
    )
    return checked, e.Report(failures=0, ran_dry=found.ran_dry, crashing=found.crashing)


async def _mend(context: ProverContext, method: e.Method) -> e.Checked:
    state = context.state
    assert state.task.hole.broken
    request = pool.Mend(
        **_limits(context, method),
        broken=state.task.hole.broken,
        proof=state.mended,
        tries_closers=state.settings.search,
        heartbeats=budgets.heartbeats(state, method),
        steering=_steering(state, method),
    )
    found = await context.ask(request)
    if found.is_whole:
        verdict = await _admit(context, method, Verdict(candidate=found.text))
        return e.Checked(verdicts=(verdict,), searched_steps=found.steps)
    message = f"the proof is still broken after {found.steps} tries"
    verdict = Verdict(candidate=e.search_label(method), tag="unsolved_goals", message=message)
    return e.Checked(
        verdicts=(verdict,), searched_steps=found.steps, partial=found.sketch, mended=found.text
    )


async def _shorten(context: ProverContext, method: e.Method) -> e.Checked:
    state = context.state
    assert state.task.hole.long
    request = pool.Shorten(
        **_limits(context, method),
        long=state.task.hole.long,
        heartbeats=budgets.heartbeats(state, method),
        steering=_steering(state, method),
    )
    found = await context.ask(request)
    verdicts = (
        [await _admit(context, method, Verdict(candidate=found.proof))] if found.proof else []
    )
    return e.Checked(verdicts=tuple(verdicts), searched_steps=found.steps, shortened=found)


async def _refute(context: ProverContext) -> None:
    found = await context.ask(pool.Falsify(**_limits(context, "counterexample")))
    if found and not context.state.task.step:
        ruling, _ = await context.ask_gate(
            pool.Refute(**context.here(), hole=context.state.task.hole, counterexample=found)
        )
        found = None if ruling.fault else found.model_copy(update={"checks": ruling.checks})
    if found:
        context.record(e.Disproved(counterexample=found))


async def verify(context: ProverContext) -> TurnResult:
    attempts = context.state.pending
    checked, report = e.Checked(verdicts=()), e.Report(failures=0)
    match attempts[0].method if attempts else None:
        case None:
            pass
        case "counterexample":
            await _refute(context)
        case "shallow" | "deep" | "wide" | "strict" as method:
            checked, report = await _explore(context, method)
        case "edits" | "mending" as method:
            checked = await _mend(context, method)
        case "shortening":
            checked = await _shorten(context, "shortening")
        case method:
            texts = tuple(attempt.text for attempt in attempts)
            checked = e.Checked(verdicts=tuple(await _check(context, method, texts)))
    context.record(checked)
    failures = len(context.state.undiagnosed)
    return TurnResult(report.model_copy(update={"failures": failures}), "critic")
