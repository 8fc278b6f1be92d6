"""The analyst's roles. Each is a function of the turn's context, and returns a line on its work."""

from actors.analyst import analyzer, debugger, executor, model_roles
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


async def take_turn(context: KernelContext[State]) -> TurnResult:
    return TurnResult.summary(await ROLES[context.role](context))


AGENT = Agent(KernelContext, take_turn)
