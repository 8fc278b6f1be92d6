"""Builds what each actor hosts. Each imports only what it needs, so that it starts quickly."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from actors.runtime.calls import Address, Runtime
from actors.runtime.mailbox import Mailbox, Router
from actors.runtime.services import LEAN, MODELS, Services
from actors.runtime.turn import Agent
from messages.kernel import Kernels
from supervisors.teams import spec_of

if TYPE_CHECKING:
    from actors.llm.gateway import Gateway
    from lean_pool.checker.actor import CheckerActor
    from lean_pool.pool.dispatcher import Dispatcher
    from lean_pool.pool.mirror import FileServer
    from supervisors.supervisor import Supervisor

DISPATCHER: Address["Dispatcher"] = Address(LEAN.name)
GATEWAY: Address["Gateway"] = Address(MODELS.name)
FILE_SERVER: Address["FileServer"] = Address("file_server")


def mailbox(team: str, agent: Agent[Any], runtime: Runtime) -> Mailbox:
    router = Router(runtime, team, spec_of(team).roles)
    return Mailbox(router, functools.partial(agent.act, Services.on(runtime)))


def supervisor(team: str, runtime: Runtime) -> "Supervisor[Any]":
    from supervisors.supervisor import Supervisor

    spec = spec_of(team)
    return Supervisor(spec.team, Router(runtime, team, spec.roles))


def gateway(_: Runtime) -> "Gateway":
    from actors.llm.gateway import Gateway

    return Gateway()


def dispatcher(runtime: Runtime) -> "Dispatcher":
    from lean_pool.pool.dispatcher import Dispatcher

    return Dispatcher(lambda name: runtime.proxy(Address(name)))


def checker(home: str, runtime: Runtime) -> "CheckerActor":
    from lean_pool.checker.actor import CheckerActor

    node = runtime.node()
    return CheckerActor(node, runtime.proxy(FILE_SERVER) if node.id != home else None)


def file_server(_: Runtime) -> "FileServer":
    from lean_pool.pool.mirror import FileServer

    return FileServer()


def kernel_runner(_: Runtime) -> Kernels:
    from actors.kernel.runner import Runner

    return Runner()


def kernel_dispatcher(runners: Sequence[Address[Kernels]], runtime: Runtime) -> Kernels:
    from actors.kernel.dispatcher import KernelDispatcher

    return KernelDispatcher(map(runtime.proxy, runners))
