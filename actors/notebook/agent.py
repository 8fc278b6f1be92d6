"""Admin, Coder and Reviewer. They differ in their tools, and in what the state lets them do."""

import functools
from types import MappingProxyType

from actors.kernel import context as kernel
from actors.llm.consult import consult
from actors.llm.conversation import Toolbox
from actors.notebook import prompts, tools
from messages.notebook.events import Passed
from messages.notebook.state import State

MOST_CALLS = 40


async def take_turn(context: kernel.KernelContext[State]) -> str:
    stage = context.state.stage
    if context.role == "reviewer" and not context.state.review and not await tools.run(context):
        return "no kernel started"

    def texts(tokens: int) -> tuple[str, str]:
        values, own = (
            prompts.values(context.state, context.role, tokens),
            context.state.settings.prompts,
        )
        system, prompt = (prompts.TEMPLATES.fill(n, values, own) for n in ("team", context.role))
        return system, prompt

    use = functools.partial(tools.use, context, stage)
    toolbox = Toolbox(tools.TOOLS[stage], use, tools.ANSWERS, MOST_CALLS, tools.ANSWER_LENGTH)
    said = await consult(context, texts, toolbox)
    # Words alone can hand work on, since it is checked next. They never approve it.
    if (
        said
        and context.state.stage == stage
        and stage in ("new", "specified")
        and not context.state.halt
    ):
        context.record(Passed(by=context.role, remark=said[0][:2000]))
    state = context.state
    if state.stage == stage:
        return "came to no decision"
    sent_back = state.stage == "specified" and stage != "new"
    return f"sent it back: {state.refusal}" if sent_back else f"the notebook is {state.stage}"


class Agent(kernel.Agent):
    turns = MappingProxyType(dict.fromkeys(("admin", "coder", "reviewer"), take_turn))
