"""The one Ray actor class. It hosts any plain object, and others call that by name."""

import asyncio
import functools
import secrets
from collections.abc import Callable
from typing import Any

import ray
from ray.exceptions import ActorUnschedulableError, RayActorError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from messages.base import ActorLostError, ProofhiveError
from messages.pool import LeanError

# These cross from actor to caller as they are, without Ray's traceback in their text.
PLAIN_ERRORS = (ProofhiveError, LeanError)


class Shell:
    def __init__(self, build: Callable[..., Any], *arguments: Any) -> None:
        self._hosted = build(*arguments)
        restarted = ray.get_runtime_context().was_current_actor_reconstructed
        self._life = secrets.token_hex(8) if restarted else ""

    async def heartbeat(self) -> str:
        """Empty at first, and a new value after each restart."""
        return self._life

    async def call(self, method: str, *arguments: Any) -> Any:
        try:
            return await getattr(self._hosted, method)(*arguments)
        except PLAIN_ERRORS as error:
            return error


@functools.cache
def _titled(title: str) -> Any:
    """The class's name is what `ps` and Ray's dashboard show."""
    return ray.remote(type(title, (Shell,), {}))


@functools.cache
def find(name: str) -> Any:
    return ray.get_actor(name)


def own_node() -> str:
    return str(ray.get_runtime_context().get_node_id())


def spawn(
    name: str,
    build: Callable[..., Any],
    *arguments: Any,
    title: str = "Shell",
    node: str | None = None,
    cores: int = 0,
) -> Any:
    """Start an actor, on this node unless another is named. Ray restarts it there if it dies."""
    options = _titled(title).options(
        name=name,
        num_cpus=cores,
        max_restarts=-1,
        max_task_retries=-1,
        max_concurrency=100_000,
        enable_task_events=False,
        scheduling_strategy=NodeAffinitySchedulingStrategy(node or own_node(), soft=False),
    )
    return options.remote(build, *arguments)


def last_line(error: BaseException) -> str:
    return str(error).strip().rpartition("\n")[2]


def tell(name: str, method: str, *arguments: Any) -> None:
    find(name).call.remote(method, *arguments)


def _unwrapped(answer: Any) -> Any:
    if isinstance(answer, PLAIN_ERRORS):
        raise answer
    return answer


async def ask(name: str, method: str, *arguments: Any) -> Any:
    """Await a hosted method. Cancelling the caller cancels the method."""
    try:
        reference = find(name).call.remote(method, *arguments)
    except ValueError as error:  # Ray forgets the name of an actor that is gone.
        raise ActorLostError(f"{name} is gone") from error
    try:
        return _unwrapped(await reference)
    except asyncio.CancelledError:
        ray.cancel(reference)
        raise
    except (RayActorError, ActorUnschedulableError) as error:
        raise ActorLostError(f"{name} is gone: {last_line(error)}") from error


def ask_and_block(name: str, method: str, *arguments: Any) -> Any:
    """For a thread."""
    return _unwrapped(ray.get(find(name).call.remote(method, *arguments)))
