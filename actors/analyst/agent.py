"""The analyst's roles. Each is a function of the turn's context, and returns a line on its work."""

from actors.analyst import analyzer, debugger, executor, model_roles, report_roles
from actors.kernel.context import KernelContext
from actors.runtime.turn import Agent, TurnResult
from messages.analyst.state import State

ROLES = {
    "analyzer": analyzer.analyze,
    "planner": model_roles.plan,
    "coder": model_roles.code,
    "executor": executor.execute,
    "debugger": debugger.debug,
    "verifier": model_roles.verify,
    "router": model_roles.route,
    "finalizer": model_roles.finalize,
}
REPORT_ROLES = {"planner": report_roles.plan, "finalizer": report_roles.write}


async def take_turn(context: KernelContext[State]) -> TurnResult:
    if context.state.described and not context.state.described.is_current:
        await analyzer.analyze(context)
    if context.state.halt and not context.state.task.report:
        return TurnResult.summary(context.state.halt.message)
    if context.state.task.report and context.role in REPORT_ROLES:
        return await REPORT_ROLES[context.role](context)
    return TurnResult.summary(await ROLES[context.role](context))


AGENT = Agent(KernelContext, take_turn)
