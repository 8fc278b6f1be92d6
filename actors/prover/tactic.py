"""Tactic: proposes candidates for the Coordinator's next method, or says how to search."""

from collections.abc import Iterator

from actors.prover import consult
from actors.prover.context import ProverContext
from actors.runtime.turn import TurnResult
from messages.prover import events as e
from messages.prover.state import State
from messages.tactics import NAME

SEARCHES: dict[e.Method, str] = {
    "counterexample": "small values that make the goal false",
    "edits": "small changes to the broken proof",
    "mending": "a search from the failing step, and then for its branch",
    "shortening": "a shorter proof",
    "shallow": "a short search",
    "deep": "a long search",
    "wide": "a long search, with more lemmas and longer proofs",
    "strict": "a search without the theorems that rest on a `sorry`",
}
# So many of the replacements for each wrong name go first in a search.
PREFERRED = 3


def _replaced(text: str, old: str, new: str) -> str:
    return NAME.sub(lambda found: new if found[0] == old else found[0], text)


def _corrected(state: State) -> Iterator[tuple[str, str]]:
    """The user's candidates, with a lemma that Search found in place of a wrong one."""
    for text in state.settings.tries:
        for old in (name for name in state.replacements if name in NAME.findall(text)):
            for new in state.replacements[old]:
                yield _replaced(text, old, new), f"with `{new}` for `{old}`"


def _candidates(state: State, method: e.Method) -> list[tuple[str, str]]:
    """Each with where it comes from. A search has no text."""
    offered = [
        (candidate.text, f"from the rule `{candidate.rule}`")
        for candidate in state.offer.candidates
        if candidate.inducts == (method == "induction")
    ]
    match method:
        case "given":
            return [(text, "given with --try") for text in state.settings.tries]
        case "closers":
            return [*_corrected(state), *offered]
        case "induction":
            return offered
        case "library":
            return [("exact?", "one lemma and the hypotheses may close the goal")]
    return [("", SEARCHES[method])]


def _proposal(state: State) -> e.Proposal:
    method = state.pending[0].method if state.pending else None
    if method not in e.SEARCHING:
        return e.Proposal(attempts=len(state.pending))
    # A made-up lemma would often serve where a plain induction does, so those rules can wait.
    is_early = method == "shallow" and not state.unfinished_definitions
    preferred = (name for names in state.replacements.values() for name in names[:PREFERRED])
    return e.Proposal(
        attempts=len(state.pending),
        without=(*state.faulty, *(state.offer.inventive if is_early else ())),
        lemmas=tuple(dict.fromkeys(preferred)),
        steps=tuple(dict.fromkeys(state.promising)),
    )


async def _attempts(context: ProverContext, method: e.Method) -> list[e.Attempt]:
    state = context.state
    if method == "model":
        found = await consult.attempts(context, method, state.settings.calls.samples)
        return sorted(found, key=lambda attempt: -attempt.confidence)
    texts = _candidates(state, method)
    return [e.Attempt(method=method, text=text, explanation=why) for text, why in texts]


async def propose(context: ProverContext) -> TurnResult:
    state = context.state
    if not state.pending:
        method = next(iter(state.planned), None)
        attempts: dict[str, e.Attempt] = {}
        for attempt in await _attempts(context, method) if method else ():
            if attempt.text not in state.failed:
                attempts.setdefault(attempt.text, attempt)
        context.record(e.Proposed(method=method, attempts=tuple(attempts.values())))
    return TurnResult(_proposal(context.state), "verifier")
