"""The tools that models call. To add one, write a class like these: it names its own roles."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from pydantic import Field

from actors.llm.conversation import Arguments, Final, Toolbox
from actors.prover import replies, tryouts
from actors.prover.context import ProverContext
from messages import pool
from messages.lean import Lemma
from messages.prover import events as e
from messages.settings import Role

FOUND, NEAREST = 10, 5
STEP_SECONDS = 30.0
ANSWER_LENGTH = 12_000
PLAIN_REPLY = {"explanation": "from the model's reply"}
# These two share a conversation, and so must have the same tools.
PROVING: tuple[Role, ...] = ("tactic", "coordinator")


class ProverTool(Arguments):
    roles: ClassVar[tuple[Role, ...]]
    is_answer: ClassVar[bool] = False
    """Then it may be called even when no calls are left."""

    @abstractmethod
    async def run(self, context: ProverContext) -> str | Final: ...


def tools_of(role: str) -> list[type[ProverTool]]:
    return [tool for tool in ProverTool.__subclasses__() if role in tool.roles]


def toolbox(context: ProverContext) -> Toolbox:
    async def use(call: ProverTool) -> str | Final:
        try:
            return await call.run(context)
        except pool.LeanError as error:
            return f"Lean failed on that: {error}"

    own = tools_of(context.role)
    answers = tuple(tool for tool in own if tool.is_answer)
    return Toolbox(own, use, answers, answer_length=ANSWER_LENGTH)


def _listed(lemmas: Iterable[Lemma]) -> str:
    return "\n".join(lemma.shown for lemma in lemmas) or "None was found."


async def _find(context: ProverContext, query: str, *, is_name: bool = False) -> list[Lemma]:
    count = NEAREST if is_name else FOUND
    request = pool.Find(**context.here(), query=query, count=count, by_spelling=is_name)
    banned = context.state.settings.policy.ban
    return [lemma for lemma in await context.ask(request) if lemma.name not in banned]


def _nearest(found: Iterable[Lemma]) -> str:
    return f"Nothing has that name. The nearest:\n{_listed(found)}"


class SearchLemmas(ProverTool):
    """Find lemmas by words, constants or part of a name."""

    roles = ("search", *PROVING)
    query: str = Field(min_length=1, max_length=300)

    async def run(self, context: ProverContext) -> str:
        return _listed(await _find(context, self.query))


class CheckLemmaType(ProverTool):
    """See a lemma's statement, a definition's body, or a type's fields or constructors."""

    roles = ("search", *PROVING)
    name: str = Field(min_length=1, max_length=300)

    async def run(self, context: ProverContext) -> str:
        name = self.name.strip().lstrip("@")
        if not (declaration := await context.ask(pool.Show(**context.here(), name=name))):
            return _nearest(await _find(context, name, is_name=True))
        context.record(e.LookedUp(declaration=declaration))
        return declaration


class RecordLemma(ProverTool):
    """Keep a lemma, so that the Tactic agent is shown it."""

    roles = ("search",)
    name: str = Field(min_length=1, max_length=300)

    async def run(self, context: ProverContext) -> str:
        found = await _find(context, self.name, is_name=True)
        if not (exact := [x for x in found if f".{self.name}".endswith(f".{x.name}")][:1]):
            return _nearest(found)
        context.record(e.LemmasFound(lemmas=tuple(exact)))
        return _listed(exact)


class TryStep(ProverTool):
    """Run tactics from the start of the hole. See every error and goal. A search tries to prove
    each `sorry`."""

    roles = PROVING
    tactics: str = Field(min_length=1)

    async def run(self, context: ProverContext) -> str | Final:
        state, text = context.state, replies.as_tactics(self.tactics)
        search_s = pool.STEP_SEARCH_S if state.settings.search else 0
        searching_s = search_s * min(text.count("sorry"), tryouts.MAX_SEARCHES)
        seconds = min(context.seconds_left, STEP_SECONDS + searching_s)
        steering = pool.Steering.of(state.settings, lemmas=tryouts.preferred(state, text))
        limits = context.here(pool.DEEP if searching_s else pool.QUICK) | {"seconds": seconds}
        request = pool.TryOut(**limits, text=text, search_s=search_s, steering=steering)
        found = await context.ask(request)
        searched = tuple(gap.proof for gap in found.sorries if gap.proof)
        context.record(e.TriedOut(is_accepted=tryouts.is_accepted(found), searched=searched))
        closing = found.completed or found.verdict
        return tryouts.in_words(found, text) if closing.tag else Final(closing.candidate)


class SubmitProof(ProverTool):
    """Hand in the tactics that replace the hole. This ends your turn."""

    roles, is_answer = PROVING, True
    proof: str = Field(min_length=1)
    confidence: float = Field(0.5, ge=0, le=1)
    explanation: str = ""

    async def run(self, context: ProverContext) -> Final:
        context.remarks[self.proof] = self.model_dump(exclude={"proof"})
        return Final(self.proof)


class AnalyseFailure(ProverTool):
    """Say what is going wrong, for the Tactic agent. This ends your turn."""

    roles, is_answer = ("critic",), True
    advice: str = Field(min_length=1)

    async def run(self, context: ProverContext) -> Final:
        return Final(self.advice)


class DesignateNextAgent(ProverTool):
    """Name the agent that speaks after this turn."""

    roles = ("search", "critic")
    agent: Role

    async def run(self, context: ProverContext) -> str:
        context.designated = self.agent
        return "Set."
