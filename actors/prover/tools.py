"""The tools that models call. To add one, write a class like these: it names its own roles."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from pydantic import Field

from actors.llm.conversation import Arguments, Final
from actors.prover.context import ProverContext
from messages import pool
from messages.lean import Lemma
from messages.prover import events as e
from messages.settings import Role

FOUND = 10
STEP_SECONDS = 30.0


class ProverTool(Arguments):
    roles: ClassVar[tuple[Role, ...]]
    is_answer: ClassVar[bool] = False
    """Then it may be called even when no calls are left."""

    @abstractmethod
    async def run(self, context: ProverContext) -> str | Final: ...


def tools_of(role: str) -> list[type[ProverTool]]:
    return [tool for tool in ProverTool.__subclasses__() if role in tool.roles]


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


class ReadProofState(ProverTool):
    """See the goal, the strategy, and Lean's latest verdicts."""

    roles = ("search", "tactic", "critic", "coordinator")

    async def run(self, context: ProverContext) -> str:
        state = context.state
        latest = [f"{v.candidate}\n-- {v.message}" for v in state.latest[-3:]]
        summary = f"Strategy: {state.strategy}. Iterations so far: {state.iterations}."
        return "\n\n".join([*state.task.hole.goals, summary, *latest])


class SearchLemmas(ProverTool):
    """Find lemmas that are visible at the hole, by words, constants or part of a name."""

    roles = ("search", "tactic")
    query: str = Field(min_length=1, max_length=300)

    async def run(self, context: ProverContext) -> str:
        return _listed(await _find(context, self.query))


class CheckLemmaType(ProverTool):
    """See a lemma's statement, or the nearest real names if it does not exist."""

    roles = ("search", "tactic")
    name: str = Field(min_length=1, max_length=300)

    async def run(self, context: ProverContext) -> str:
        return await _check_lemma(context, self.name, record=False)


class RecordLemma(ProverTool):
    """Keep a lemma, so that the Tactic agent is shown it."""

    roles = ("search",)
    name: str = Field(min_length=1, max_length=300)

    async def run(self, context: ProverContext) -> str:
        return await _check_lemma(context, self.name, record=True)


class SuggestTactics(ProverTool):
    """Get tactics that suit the goal's shape, and see which of them have failed."""

    roles = ("tactic",)

    async def run(self, context: ProverContext) -> str:
        failed = {verdict.candidate for verdict in context.state.verdicts if verdict.tag}
        texts = dict.fromkeys(candidate.text for candidate in context.state.offer.candidates)
        notes = {False: "not tried yet", True: "does not close the goal alone"}
        return "\n".join(f"{text} -- {notes[text in failed]}" for text in texts)


class LogAttempt(ProverTool):
    """Note an idea for later turns, without checking it."""

    roles = ("tactic",)
    tactic: str
    confidence: float = Field(0.5, ge=0, le=1)
    explanation: str = ""

    async def run(self, context: ProverContext) -> str:
        attempt = e.Attempt(method="model", text=self.tactic, **self.model_dump(exclude={"tactic"}))
        context.record(e.AttemptNoted(attempt=attempt))
        return "Noted."


class TryStep(ProverTool):
    """Run tactics from the start of the hole, and see the goals left or Lean's error."""

    roles = ("tactic",)
    tactics: str = Field(min_length=1)

    async def run(self, context: ProverContext) -> str | Final:
        limits = context.here() | {"seconds": min(context.seconds_left, STEP_SECONDS)}
        for verdict in await context.ask(pool.Check(**limits, candidates=(self.tactics,))):
            if not verdict.tag:
                return Final(verdict.candidate)
            said = ["Goals left:", *verdict.goals] if verdict.goals else [verdict.message]
            return "\n\n".join(said)
        return "The time is up."


class SetStrategy(ProverTool):
    """Change the team's strategy."""

    roles = ("coordinator",)
    strategy: e.Strategy
    reason: str = ""

    async def run(self, context: ProverContext) -> str:
        context.record(e.StrategySet(strategy=self.strategy, reason=self.reason))
        return "Set."


class SubmitProof(ProverTool):
    """Hand in the tactics that replace the hole. This ends your turn."""

    roles, is_answer = ("tactic", "coordinator"), True
    proof: str = Field(min_length=1)
    confidence: float = Field(0.5, ge=0, le=1)
    explanation: str = ""

    async def run(self, context: ProverContext) -> Final:
        context.remarks[self.proof] = self.confidence, self.explanation
        return Final(self.proof)


class AnalyseFailure(ProverTool):
    """Say what is going wrong, for the Tactic agent. This ends your turn."""

    roles, is_answer = ("critic",), True
    advice: str = Field(min_length=1)

    async def run(self, context: ProverContext) -> Final:
        return Final(self.advice)


class DesignateNextAgent(ProverTool):
    """Name the agent that speaks after this turn."""

    roles = ("search", "critic", "coordinator")
    agent: Role

    async def run(self, context: ProverContext) -> str:
        context.designated = self.agent
        return "Set."
