"""The analyst's roles as agents. Nothing here needs Ray."""

from types import MappingProxyType

from actors.analyst import analyzer, debugger, executor, model_roles
from actors.kernel import context


class Agent(context.Agent):
    turns = MappingProxyType(
        {
            "analyzer": analyzer.analyze,
            "planner": model_roles.plan,
            "coder": model_roles.code,
            "executor": executor.execute,
            "debugger": debugger.debug,
            "verifier": model_roles.verify,
            "router": model_roles.route,
            "finalizer": model_roles.finalize,
        }
    )
