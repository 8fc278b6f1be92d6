"""The protocol that both back ends follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from lean_pool.backend.gate import Gate
from lean_pool.backend.process import Kills
from lean_pool.backend.screen import Screen
from lean_pool.project.sandbox import Sandbox
from messages.lean import Source, Toolchain, Workspace
from messages.pool import Request


@dataclass(frozen=True)
class Prepared:
    """One way to use a back end with a toolchain."""

    worker: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    """The back end's own tools and options that it does without."""


class Backend(Protocol):
    """One checker's Lean processes, and the files that they hold."""

    def __init__(self, kills: Kills) -> None: ...

    @staticmethod
    def prepare(toolchain: Toolchain, folder: Path) -> Sequence[Prepared]:
        """Build what is needed into `folder`. The self-test tries the results in order.

        Raises UnsupportedError.
        """

    @staticmethod
    def describe(workspace: Workspace) -> str:
        """How it runs Lean there, for `doctor`."""

    def screen(self, source: Source, request: Request, cancelled: Callable[[], bool]) -> Screen:
        """Opens the file, unless it is open."""

    def gate(self, sandbox: Sandbox | None = None) -> Gate:
        """A new gate. In a `sandbox`, it is shown just what each file to be judged needs."""

    def held(self) -> frozenset[str]:
        """The digests of the files that are open."""

    def close(self) -> None: ...
