"""The one Ray actor class. It hosts any plain object, and others call that by name."""

import asyncio
import functools
import secrets
from collections.abc import Callable
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from messages.base import ProofhiveError
from messages.pool import LeanError

# These cross from actor to caller as they are, without Ray's traceback in their text.
PLAIN_ERRORS = (ProofhiveError, LeanError)


class Shell:
    def __init__(self, build: Callable[..., Any], *arguments: Any) -> None:
        self._hosted = build(*arguments)
        self._life = secrets.token_hex(8)

    async def heartbeat(self) -> str:
        """A value that changes when the actor is restarted."""
        return self._life

    async def call(self, method: str, *arguments: Any) -> Any:
        try:
            return await getattr(self._hosted, method)(*arguments)
        except PLAIN_ERRORS as error:
            return error


_Actor: Any = ray.remote(Shell)


@functools.cache
def find(name: str) -> Any:
    return ray.get_actor(name)


def spawn(name: str, build: Callable[..., Any], *arguments: Any, node: str | None = None) -> Any:
    """Start an actor, on this node unless another is named. Ray restarts it if it dies."""
    where = node or ray.get_runtime_context().get_node_id()
    return _Actor.options(
        name=name,
        num_cpus=0,
        max_restarts=-1,
        max_task_retries=-1,
        max_concurrency=100_000,
        enable_task_events=False,
        scheduling_strategy=NodeAffinitySchedulingStrategy(where, soft=node is not None),
    ).remote(build, *arguments)


def tell(name: str, method: str, *arguments: Any) -> None:
    find(name).call.remote(method, *arguments)


async def ask(name: str, method: str, *arguments: Any) -> Any:
    """Await a hosted method. Cancelling the caller cancels the method."""
    reference = find(name).call.remote(method, *arguments)
    try:
        answer = await reference
    except asyncio.CancelledError:
        ray.cancel(reference)
        raise
    if isinstance(answer, PLAIN_ERRORS):
        raise answer
    return answer
