"""The native back end behind the common protocol."""

from collections.abc import Callable, Sequence
from pathlib import Path

from lean_pool.backend.build import WORKER, build
from lean_pool.backend.process import Kills
from lean_pool.backend.protocol import Prepared
from lean_pool.backend.residents import Residents
from lean_pool.native.gate import NativeGate
from lean_pool.native.screen import NativeScreen
from lean_pool.native.workers import Worker
from lean_pool.project.sandbox import Sandbox
from messages.lean import Source, Toolchain, Workspace
from messages.pool import Request


class Native:
    def __init__(self, kills: Kills) -> None:
        self._kills = kills
        self._workers = Residents(lambda source: Worker(source, kills))

    @staticmethod
    def prepare(toolchain: Toolchain, folder: Path) -> Sequence[Prepared]:
        return list(map(Prepared, build(toolchain, WORKER, folder)))

    @staticmethod
    def describe(workspace: Workspace) -> str:
        if len(workspace.worker) == 1:
            return "the worker is compiled"
        mend = f"install a C compiler and delete {workspace.cache}"
        return f"the worker is interpreted; to speed it up, {mend}"

    def screen(
        self, source: Source, request: Request, cancelled: Callable[[], bool]
    ) -> NativeScreen:
        return NativeScreen(self._workers, source, request, cancelled)

    def gate(self, sandbox: Sandbox | None = None) -> NativeGate:
        return NativeGate(self._kills, sandbox or Sandbox())

    def held(self) -> frozenset[str]:
        return frozenset(key for worker in self._workers if worker.alive for key in worker.files)

    def close(self) -> None:
        self._workers.close()
