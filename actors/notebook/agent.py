"""Admin, Coder and Reviewer. They differ in their tools, and in what the state lets them do."""

import functools

from actors.kernel.context import KernelContext
from actors.llm.consult import consult
from actors.llm.conversation import Toolbox
from actors.notebook import prompts, tools
from actors.runtime.turn import Agent, TurnResult
from messages.notebook.events import Passed
from messages.notebook.state import State

MOST_CALLS = 40


async def take_turn(context: KernelContext[State]) -> TurnResult:
    stage, role = context.state.stage, context.role
    if role == "reviewer" and not context.state.review and not await tools.run(context):
        return TurnResult.summary("no kernel started")
    texts = prompts.TEMPLATES.prompts(
        "team",
        role,
        lambda tokens: prompts.values(context.state, role, tokens),
        context.state.settings.prompts,
    )
    use = functools.partial(tools.use, context, stage)
    toolbox = Toolbox(
        tools.TOOLS[stage], use, tools.ANSWERS, MOST_CALLS, tools.ANSWER_LENGTH, is_needed=True
    )
    said = await consult(context, texts, toolbox)
    # Words alone can hand work on, since it is checked next. They never approve it.
    is_undecided = context.state.stage == stage and not context.state.halt
    if said and is_undecided and stage in ("new", "specified"):
        context.record(Passed(by=role, remark=said[0][:2000]))
    state = context.state
    if state.stage == stage:
        return TurnResult.summary("came to no decision")
    if state.stage == "specified" and stage != "new":
        return TurnResult.summary(f"sent it back: {state.refusal}")
    return TurnResult.summary(f"the notebook is {state.stage}")


AGENT = Agent(KernelContext, take_turn)
