"""The tools that models call, and which role has which."""

from collections.abc import Iterable

from pydantic import Field

from actors.llm.conversation import Arguments, Final
from actors.prover import candidates
from actors.prover.context import ProverContext
from messages import pool
from messages.lean import Lemma
from messages.prover import events as e
from messages.settings import Role
from messages.tactics import uses_any

FOUND = 10
STEP_SECONDS = 30.0


class ReadProofState(Arguments):
    """See the goal, the strategy, and Lean's latest verdicts."""


class SearchLemmas(Arguments):
    """Find lemmas that are visible at the hole, by words, constants or part of a name."""

    query: str = Field(min_length=1, max_length=300)


class CheckLemmaType(Arguments):
    """See a lemma's statement, or the nearest real names if it does not exist."""

    name: str = Field(min_length=1, max_length=300)


class RecordLemma(Arguments):
    """Keep a lemma, so that the Tactic agent is shown it."""

    name: str = Field(min_length=1, max_length=300)


class SuggestTactics(Arguments):
    """Get tactics that suit the goal's shape, and see which of them have failed."""


class LogAttempt(Arguments):
    """Note an idea for later turns, without checking it."""

    tactic: str
    confidence: float = Field(0.5, ge=0, le=1)
    explanation: str = ""


class TryStep(Arguments):
    """Run tactics from the start of the hole, and see the goals left or Lean's error."""

    tactics: str = Field(min_length=1)


class SubmitProof(Arguments):
    """Hand in the tactics that replace the hole. This ends your turn."""

    proof: str = Field(min_length=1)
    confidence: float = Field(0.5, ge=0, le=1)
    explanation: str = ""


class AnalyseFailure(Arguments):
    """Say what is going wrong, for the Tactic agent. This ends your turn."""

    advice: str = Field(min_length=1)


class SetStrategy(Arguments):
    """Change the team's strategy."""

    strategy: e.Strategy
    reason: str = ""


class DesignateNextAgent(Arguments):
    """Name the agent that speaks after this turn."""

    agent: Role


TOOLS: dict[str, tuple[type[Arguments], ...]] = {
    "search": (ReadProofState, SearchLemmas, CheckLemmaType, RecordLemma, DesignateNextAgent),
    "tactic": (
        ReadProofState, SearchLemmas, CheckLemmaType, SuggestTactics, LogAttempt, TryStep,
        SubmitProof,
    ),
    "critic": (ReadProofState, AnalyseFailure, DesignateNextAgent),
    "coordinator": (ReadProofState, SetStrategy, SubmitProof, DesignateNextAgent),
}  # fmt: skip
ANSWERS = (SubmitProof, AnalyseFailure)


def _listed(lemmas: Iterable[Lemma]) -> str:
    return "\n".join(f"{lemma.name} : {lemma.type}" for lemma in lemmas) or "None was found."


async def _find(context: ProverContext, query: str) -> tuple[Lemma, ...]:
    found = await context.ask(pool.Find(**context.here(), query=query, count=FOUND))
    return tuple(lemma for lemma in found if lemma.name not in context.state.settings.policy.ban)


async def _check_lemma(context: ProverContext, name: str, *, record: bool) -> str:
    found = await _find(context, name)
    exact = [x for x in found if x.name == name or name.endswith(f".{x.name}")][:1]
    if exact and record:
        context.record(e.LemmasFound(lemmas=tuple(exact)))
    return _listed(exact) if exact else f"No lemma has that name. The nearest:\n{_listed(found)}"


async def _try(context: ProverContext, tactics: str) -> str | Final:
    limits = context.here() | {"seconds": min(context.seconds_left, STEP_SECONDS)}
    for verdict in await context.ask(pool.Check(**limits, candidates=(tactics,))):
        if not verdict.tag:
            return Final(verdict.candidate)
        return "\n\n".join(["Goals left:", *verdict.goals] if verdict.goals else [verdict.message])
    return "The time is up."


def _suggestions(context: ProverContext) -> str:
    state = context.state
    if not state.shape:
        return ""
    failed = {verdict.candidate for verdict in state.verdicts if verdict.tag}
    found = (
        *candidates.closers(state.shape, state.lemmas, state.tactics),
        *candidates.inductions(state.shape),
    )
    return "\n".join(
        f"{text} -- {'does not close the goal alone' if text in failed else why}"
        for text, _, why in found
        if not uses_any(text, state.lacking)
    )


async def use(context: ProverContext, call: Arguments) -> str | Final:
    state = context.state
    match call:
        case ReadProofState():
            latest = [f"{v.candidate}\n-- {v.message}" for v in state.latest[-3:]]
            summary = f"Strategy: {state.strategy}. Iterations so far: {state.iterations}."
            return "\n\n".join([*state.task.hole.goals, summary, *latest])
        case SearchLemmas():
            return _listed(await _find(context, call.query))
        case CheckLemmaType() | RecordLemma():
            return await _check_lemma(context, call.name, record=isinstance(call, RecordLemma))
        case SuggestTactics():
            return _suggestions(context)
        case LogAttempt():
            said = call.model_dump(exclude={"tactic"})
            context.record(
                e.AttemptNoted(attempt=e.Attempt(method="model", text=call.tactic, **said))
            )
            return "Noted."
        case TryStep():
            return await _try(context, call.tactics)
        case SubmitProof():
            context.remarks[call.proof] = call.confidence, call.explanation
            return Final(call.proof)
        case AnalyseFailure():
            return Final(call.advice)
        case SetStrategy():
            context.record(e.StrategySet(strategy=call.strategy, reason=call.reason))
            return "Set."
        case DesignateNextAgent():
            context.designated = call.agent
            return "Set."
    raise TypeError(f"no role has the tool {type(call).__name__}")
