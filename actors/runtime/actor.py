"""The runtime on Ray: one actor class, which hosts any plain object."""

import asyncio
import functools
import secrets
from collections.abc import Callable
from typing import Any, cast

import ray
from ray.exceptions import ActorUnschedulableError, RayActorError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from actors.runtime.calls import Address, Node, Placement, Runtime, T, last_line
from messages.base import ActorLostError, ProofhiveError
from messages.pool import LeanError

# These cross from actor to caller as they are, without Ray's traceback in their text.
PLAIN_ERRORS = (ProofhiveError, LeanError)


class Actor:
    def __init__(self, build: Callable[[Runtime], object]) -> None:
        self._hosted = build(RayRuntime())
        restarted = ray.get_runtime_context().was_current_actor_reconstructed
        self._life = secrets.token_hex(8) if restarted else ""

    async def heartbeat(self) -> str:
        return self._life

    async def call(self, method: str, *arguments: Any, **named: Any) -> Any:
        try:
            return await getattr(self._hosted, method)(*arguments, **named)
        except PLAIN_ERRORS as error:
            return error


@functools.cache
def _titled(title: str) -> Any:
    return ray.remote(type(title, (Actor,), {}))


@functools.cache
def _handle(name: str) -> Any:
    try:
        return ray.get_actor(name)
    except ValueError as error:  # Ray forgets the name of an actor that is gone.
        raise ActorLostError(f"{name} is gone") from error


async def _call(name: str, method: str, *arguments: Any, **named: Any) -> Any:
    reference = _handle(name).call.remote(method, *arguments, **named)
    try:
        answer = await reference
    except (RayActorError, ActorUnschedulableError) as error:
        raise ActorLostError(f"{name} is gone: {last_line(error)}") from error
    except asyncio.CancelledError:
        ray.cancel(reference)
        raise
    if isinstance(answer, PLAIN_ERRORS):
        raise answer
    return answer


class _Proxy:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, method: str) -> Any:
        return functools.partial(_call, self._name, method)


class RayRuntime(Runtime):
    def __init__(self) -> None:
        self._spawned: dict[str, Any] = {}
        """Ray ends an actor once nobody holds its handle."""

    def proxy(self, address: Address[T]) -> T:
        return cast(T, _Proxy(address.name))

    def spawn(self, name: str, build: Callable[[Runtime], object], where: Placement) -> None:
        node = where.node or ray.get_runtime_context().get_node_id()
        options = _titled(where.title).options(
            name=name,
            num_cpus=where.cores,
            max_restarts=-1,
            max_task_retries=-1,
            max_concurrency=100_000,
            enable_task_events=False,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
        )
        self._spawned[name] = options.remote(build)

    async def heartbeat(self, name: str) -> str:
        life: str = await self._spawned[name].heartbeat.remote()
        return life

    def restart(self, name: str) -> None:
        ray.kill(self._spawned[name], no_restart=False)

    def nodes(self) -> list[Node]:
        home = ray.get_runtime_context().get_node_id()
        alive = [
            Node(
                id=node["NodeID"],
                cores=int(node["Resources"].get("CPU", 0)),
                memory_mb=node["Resources"]["memory"] / 2**20,
                hostname=node["NodeManagerHostname"],
            )
            for node in ray.nodes()  # type: ignore[no-untyped-call]
            if node["Alive"]
        ]
        return sorted(alive, key=lambda node: (node.id != home, node.id))
