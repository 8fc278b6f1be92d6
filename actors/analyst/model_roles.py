"""The roles that ask a model: Planner, Coder, Verifier, Router and Finalizer, with their tools."""

import asyncio
from collections.abc import Sequence

from pydantic import Field

from actors.analyst import prompts, replies, script
from actors.analyst.values import states
from actors.kernel.context import KernelContext
from actors.llm.consult import consult
from actors.llm.conversation import Arguments, Final, Toolbox
from actors.llm.markdown import without_reasoning
from messages.analyst import events as e
from messages.analyst.state import State

PAGE, MOST_CALLS = 20_000, 30


class ReadSchema(Arguments):
    """See the columns, types, ranges and samples of one table, or of all."""

    table: str = ""


class ReadFile(Arguments):
    """Read a document or another text file, a part at a time."""

    file: str
    offset: int = Field(default=0, ge=0, description="The first character")


class SubmitPlan(Arguments):
    """Hand in the next steps, each a short instruction with its reason. This ends your turn."""

    steps: list[str] = Field(min_length=1, max_length=replies.MOST_STEPS)


class SubmitCode(Arguments):
    """Hand in the whole Python code for the plan so far. This ends your turn."""

    code: str = Field(min_length=1)


class GiveVerdict(Arguments):
    """Say whether the output answers the question. This ends your turn."""

    verdict: e.Assessment
    reason: str = ""


class AddStep(Arguments):
    """The steps so far are right, and a further one is needed. This ends your turn."""

    reason: str = ""


class GoBack(Arguments):
    """Drop a step that was wrong, and all after it. This ends your turn."""

    step: int = Field(ge=1)
    reason: str = ""


def _read(state: State, call: ReadFile) -> str:
    from actors.tables.loading import read_text

    paths = {each.name: each.path for each in state.task.inputs}
    for each in script.variables(state.described.files if state.described else ()):
        how = each.table.loading["source"] if each.table else dict(each.content)
        if call.file in (each.name, how.get("member") or each.file) and "encoding" in how:
            try:
                text = read_text(paths[each.file], how["encoding"], how.get("member"))
            except (OSError, ValueError) as error:
                return f"It cannot be read: {error}"
            end = call.offset + PAGE
            more = f"\n[Go on at offset {end}, of {len(text)}.]" if end < len(text) else "\n[End.]"
            return text[call.offset : end] + more
    return "No text file has that name."


async def ask(
    context: KernelContext[State],
    template: str,
    answers: Sequence[type[Arguments]],
    *,
    can_read: bool = True,
) -> Arguments | str | None:
    """The call that ended the turn, or the model's text, or None if it gave no answer."""
    state, given = context.state, list[Arguments]()

    async def use(call: Arguments) -> str | Final:
        if isinstance(call, ReadSchema):
            return prompts.schema(state, PAGE, call.table) or "No table has that name."
        if isinstance(call, ReadFile):
            return await asyncio.to_thread(_read, state, call)
        if isinstance(call, GoBack) and call.step > len(state.steps):
            return f"The plan has only {len(state.steps)} steps."
        given.append(call)
        return Final("")

    texts = prompts.TEMPLATES.prompts(
        "analyst",
        template,
        lambda tokens: prompts.values(state, context.role, tokens),
        state.settings.prompts,
    )
    aids = (ReadSchema, ReadFile) if can_read else ()
    toolbox = Toolbox((*aids, *answers), use, tuple(answers), MOST_CALLS, PAGE + 100)
    said = await consult(context, texts, toolbox)
    if given:
        return (
            given[0] if all(call == given[0] for call in given) else "Several answers were given."
        )
    return said[0] if said else None if context.state.halt or context.seconds_left <= 0 else ""


async def plan(context: KernelContext[State]) -> str:
    if (said := await ask(context, "plan", [SubmitPlan])) is None:
        return "no plan"
    steps = tuple(said.steps) if isinstance(said, SubmitPlan) else replies.steps(str(said))
    context.record(e.Planned(steps=steps))
    return "; ".join(steps)


async def code(context: KernelContext[State]) -> str:
    if (said := await ask(context, "code", [SubmitCode])) is None:
        return "no code"
    text = replies.code(said.code if isinstance(said, SubmitCode) else str(said))
    context.record(e.Coded(code=text))
    return f"wrote version {len(context.state.codes)} of the code"


async def verify(context: KernelContext[State]) -> str:
    if (said := await ask(context, "verify", [GiveVerdict])) is None:
        return "no verdict"
    judged = e.Judged(**dict(said)) if isinstance(said, GiveVerdict) else replies.verdict(str(said))
    context.record(judged)
    return f"{judged.verdict}: {judged.reason}".rstrip(": ")


async def route(context: KernelContext[State]) -> str:
    match await ask(context, "route", [AddStep, GoBack], can_read=False):
        case None:
            return "no route"
        case AddStep() | GoBack() as call:
            routed = e.Routed(back_to=getattr(call, "step", None), reason=call.reason)
        case text:
            routed = replies.route(str(text), len(context.state.steps))
    context.record(routed)
    return f"back to step {routed.back_to}" if routed.back_to else "a further step is needed"


async def finalize(context: KernelContext[State]) -> str:
    """Its sentence is kept only if it agrees with the value."""
    said, state = await ask(context, "finalize", [], can_read=False), context.state
    assert state.executed
    sentence, task = without_reasoning(str(said or "")).strip(), state.task
    sentence = sentence if task.answer_format else " ".join(sentence.split())[:1000]
    agreed = states(sentence, state.executed.answer, task.question, whole=bool(task.answer_format))
    context.record(e.Stated(sentence=sentence if agreed else ""))
    return sentence if agreed else "its sentence did not agree with the value, and was dropped"
