"""Tactic: proposes what to try next under the present strategy."""

from collections.abc import Iterable

from actors.prover import candidates, consult, plan
from actors.prover.candidates import Candidate
from actors.prover.context import ProverContext
from actors.runtime.turn import TurnResult
from messages.prover import events as e
from messages.prover.state import State
from messages.tactics import uses_any

SEARCHES: dict[e.Method, str] = {
    "counterexample": "look for small values that make the goal false",
    "edits": "change a name or a step of the broken proof",
    "mending": "search from the failing step, and then for its branch",
    "shallow": "a short best-first search over goal states",
    "deep": "a long best-first search over goal states",
    "strict": "search again, without the theorems that rest on a `sorry`",
}


def _by_rule(state: State, method: e.Method) -> Iterable[Candidate]:
    match method:
        case "given":
            return [(text, 0.9, "given with --try") for text in state.settings.tries]
        case "closers" if state.shape:
            return candidates.closers(state.shape, state.lemmas, state.tactics)
        case "induction" if state.shape:
            return candidates.inductions(state.shape)
        case "library":
            return [("exact?", 0.1, "one lemma and the hypotheses may close the goal")]
    return [("", 0.3, SEARCHES[method])]


async def propose(context: ProverContext) -> TurnResult:
    state = context.state
    step = plan.next_step(state)
    if state.pending:
        return TurnResult(e.Proposal(attempts=len(state.pending)), "verifier")
    if step is None or step[1] != state.strategy:
        context.record(e.Proposed(method=None, attempts=()))
        return TurnResult(e.Proposal(attempts=0), "coordinator" if step else "verifier")
    method = step[0]
    if method == "model":
        found = await consult.attempts(context, method, "prove", state.settings.calls.samples)
    else:
        found = [
            e.Attempt(method=method, text=text, confidence=confidence, explanation=why)
            for text, confidence, why in _by_rule(state, method)
            if method == "given" or not uses_any(text, state.lacking)
        ]
    attempts = {attempt.text: attempt for attempt in found if attempt.text not in state.failed}
    context.record(e.Proposed(method=method, attempts=tuple(attempts.values())))
    return TurnResult(e.Proposal(attempts=len(attempts)), "verifier")
