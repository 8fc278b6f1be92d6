"""The runtime on Ray: one actor class, which hosts any plain object."""

import functools
import secrets
from collections.abc import Callable
from typing import Any, cast

import ray
from ray.exceptions import ActorUnschedulableError, RayActorError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from actors.runtime.calls import Address, Node, Placement, Runtime, T, last_line
from actors.runtime.channel import Batch, Channel, Inboxes, Reply
from messages.base import ActorLostError


class Actor:
    def __init__(self, build: Callable[[Runtime], object]) -> None:
        self._inboxes = Inboxes(build(RayRuntime()))
        restarted = ray.get_runtime_context().was_current_actor_reconstructed
        self._life = secrets.token_hex(8) if restarted else ""

    async def heartbeat(self) -> str:
        return self._life

    async def take(self, fields: tuple[Any, ...]) -> Reply:
        batch = Batch(*fields)
        return await self._inboxes.take(batch) if batch.life == self._life else self._life


@functools.cache
def _titled(title: str) -> Any:
    return ray.remote(type(title, (Actor,), {}))


@functools.cache
def _handle(name: str) -> Any:
    try:
        return ray.get_actor(name)
    except ValueError as error:  # Ray forgets the name of an actor that is gone.
        raise ActorLostError(f"{name} is gone") from error


async def _send(name: str, batch: Batch) -> Reply:
    try:
        reply: Reply = await _handle(name).take.remote(tuple(batch))
    except (RayActorError, ActorUnschedulableError) as error:
        raise ActorLostError(f"{name} is gone: {last_line(error)}") from error
    return reply


class _Proxy:
    def __init__(self, name: str) -> None:
        self._channel = Channel(functools.partial(_send, name))

    def __getattr__(self, method: str) -> Any:
        return functools.partial(self._channel.call, method)


class RayRuntime(Runtime):
    def __init__(self) -> None:
        self._spawned: dict[str, Any] = {}
        """Ray ends an actor once nobody holds its handle."""
        self._proxy = functools.cache(_Proxy)

    def proxy(self, address: Address[T]) -> T:
        return cast(T, self._proxy(address.name))

    def spawn(self, name: str, build: Callable[[Runtime], object], where: Placement) -> None:
        placement: dict[str, Any]
        if where.reserves_mb is None:
            here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), False)
            placement = {"num_cpus": 0, "scheduling_strategy": here}
            placement |= {"max_restarts": -1, "max_task_retries": -1}
        else:
            placement = {"num_cpus": 1, "memory": int(where.reserves_mb * 2**20) or None}
        options = _titled(where.title).options(
            name=name, max_concurrency=100_000, enable_task_events=False, **placement
        )
        self._spawned[name] = options.remote(build)

    async def heartbeat(self, name: str) -> str:
        life: str = await self._spawned[name].heartbeat.remote()
        return life

    def restart(self, name: str) -> None:
        ray.kill(self._spawned[name], no_restart=False)

    def stop(self, name: str) -> None:
        ray.kill(self._spawned.pop(name))

    def node(self) -> Node:
        own = ray.get_runtime_context().get_node_id()
        node = next(n for n in ray.nodes() if n["NodeID"] == own)  # type: ignore[no-untyped-call]
        return Node(
            id=own,
            cores=int(node["Resources"].get("CPU", 0)),
            memory_mb=node["Resources"].get("memory", 0) / 2**20,
            hostname=node["NodeManagerHostname"],
        )
