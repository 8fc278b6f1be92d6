"""What the host asks of a pool of actors that check a team's work."""

# ruff: noqa: B027 - the empty methods are defaults

from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path

from actors.runtime.monitor import Monitor


class Pool(ABC):
    """The defaults suit a pool of a fixed size that keeps nothing between requests."""

    @abstractmethod
    def __init__(self, monitor: Monitor, size: int | None, *, on_cluster: bool) -> None:
        """Start its actors. Without a `size`, it chooses one by cores and memory."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many requests it works on at a time."""

    @abstractmethod
    def names(self) -> list[str]:
        """Of its actors."""

    def begin(self, job: str, folder: Path, size: int | None) -> None:
        """A job has begun that asks for this size."""

    async def release(self, job: str) -> None:
        """The job has ended."""

    async def refresh(self) -> None:
        """Called once per second."""

    def can_lose(self, name: str) -> bool:
        """An actor is gone for good. Returns whether others of this pool take its work."""
        return False

    def restore(self, restarted: Collection[str]) -> None:
        """Give these actors back what they knew."""

    async def remarks(self, job: str) -> list[str]:
        """What the job's user should know, so far."""
        return []

    async def checks(self, job: str) -> dict[str, int]:
        """By node, how many of the job's checks it made."""
        return {}
