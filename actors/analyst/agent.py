"""The analyst's roles as agents. Nothing here needs Ray."""

from types import MappingProxyType

from actors.analyst import analyzer, debugger, executor
from actors.analyst import model_roles as thinkers
from actors.kernel import context as desk


class Agent(desk.Agent):
    turns = MappingProxyType(
        {
            "analyzer": analyzer.analyze,
            "planner": thinkers.plan,
            "coder": thinkers.code,
            "executor": executor.execute,
            "debugger": debugger.debug,
            "verifier": thinkers.verify,
            "router": thinkers.route,
            "finalizer": thinkers.finalize,
        }
    )
