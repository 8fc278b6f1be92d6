"""The Planner and the Finalizer in a report's run. Each part is a child run of the whole team."""

from pydantic import Field

from actors.analyst import citations, replies
from actors.analyst.model_roles import ask
from actors.kernel.context import KernelContext
from actors.llm.conversation import Arguments
from actors.llm.markdown import without_reasoning
from actors.runtime.turn import TurnResult
from messages.analyst import events as e
from messages.analyst.report import MOST_PARTS, PARTS_PER_ROUND, ReportState
from messages.analyst.state import State
from messages.events import Summary


class SubmitQuestions(Arguments):
    """Hand in questions that code can answer, or none if nothing lacks. This ends your turn."""

    questions: list[str] = Field(max_length=PARTS_PER_ROUND)


def _state(context: KernelContext[State]) -> ReportState:
    assert isinstance(context.state, ReportState)
    return context.state


async def _choose_questions(context: KernelContext[State]) -> None:
    state = _state(context)
    if (
        said := await ask(context, "review" if state.parts else "split", [SubmitQuestions])
    ) is None:
        return
    given = said.questions if isinstance(said, SubmitQuestions) else replies.questions(str(said))
    asked = {part.question.casefold() for part in state.parts}
    new = [
        x for x in dict.fromkeys(" ".join(x.split()) for x in given) if x.casefold() not in asked
    ]
    new = [x for x in new if x][: min(PARTS_PER_ROUND, MOST_PARTS - len(state.parts))]
    context.record(e.Split(questions=new if new or state.parts else [state.task.question]))


async def plan(context: KernelContext[State]) -> TurnResult:
    """It is woken once more when the parts have ended."""
    if context.state.phase in ("split", "review"):
        await _choose_questions(context)
    state = _state(context)
    if state.phase != "delegate" or state.halt:
        answered = sum(part.is_answered for part in state.parts)
        return TurnResult.summary(f"parts with an answer: {answered} of {len(state.parts)}")
    own = {
        "report": False,
        "part_of": state.task.question,
        "described": state.described,
        "answer_format": "",
    }
    children = (state.task.model_copy(update=own | {"question": x}) for x in state.open_questions)
    return TurnResult(Summary(text=" ".join(state.open_questions)), children=tuple(children))


async def write(context: KernelContext[State]) -> TurnResult:
    if (said := await ask(context, "report", [], can_read=False)) is None:
        return TurnResult.summary("no draft")
    state = _state(context)
    text, faults = citations.checked(without_reasoning(str(said)), state.parts, state.task.question)
    context.record(e.Drafted(text=text, faults=faults))
    return TurnResult.summary(" ".join(faults) or "wrote a draft")
