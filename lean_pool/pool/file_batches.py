"""Sends a job's whole files to the checkers, and those that start alike to the same one."""

import asyncio
import hashlib
import math
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from lean_pool.text.prefixes import statement_of
from messages import pool
from messages.lean import FileRuling, Source

MAX_BATCH = 16
# A file is lost this often, when it is checked alone, before that is taken to be its own doing.
MAX_CRASHES = 2
REMEMBERED, REMEMBERED_BYTES = 1024, 20_000

Send = Callable[[pool.VerifyAll, Source], Awaitable[tuple[FileRuling, ...]]]


@dataclass(eq=False)
class Waiting:
    """One file, for all who ask about it."""

    request: pool.Verify
    source: Source
    ruling: asyncio.Future[FileRuling]
    askers: int = 0
    crashes: int = 0
    batch: list["Waiting"] = field(default_factory=list)
    work: asyncio.Task[None] | None = None


class FileBatches:
    """Each free checker gets the files of the group that has waited longest."""

    def __init__(self, send: Send, checkers: Callable[[], int]) -> None:
        self._send, self._checkers = send, checkers
        self._files: dict[bytes, Waiting] = {}
        self._groups: dict[object, dict[Waiting, None]] = {}
        self._rulings: OrderedDict[bytes, FileRuling] = OrderedDict()
        self._running: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        """Those that no checker has yet."""
        return sum(map(len, self._groups.values()))

    @staticmethod
    def _group(file: Waiting) -> object:
        if file.crashes:
            return file
        head = "" if file.request.is_answer else statement_of(file.request.code)
        return file.request.model_copy(update={"code": head, "may_reuse": True})

    def _queue(self, file: Waiting) -> None:
        self._groups.setdefault(self._group(file), {})[file] = None
        asyncio.get_running_loop().call_soon(self.dispatch)  # Its fellows come in the same pass.

    async def verify(self, request: pool.Verify, source: Source) -> FileRuling:
        key = hashlib.sha256(request.model_dump_json().encode()).digest()
        if request.may_reuse and key in self._rulings:
            return self._rulings[key]
        if not (file := self._files.get(key)):
            file = self._files[key] = Waiting(
                request, source, asyncio.get_running_loop().create_future()
            )
            self._queue(file)
        file.askers += 1
        try:
            ruling = await asyncio.shield(file.ruling)
        finally:
            file.askers -= 1
            if not file.askers:
                del self._files[key]
                self._drop(file)
        if ruling.cause != "crash" and len(ruling.model_dump_json()) < REMEMBERED_BYTES:
            self._rulings[key] = ruling
            if len(self._rulings) > REMEMBERED:
                self._rulings.popitem(last=False)
        return ruling

    def _drop(self, file: Waiting) -> None:
        """No one waits for it any more."""
        if file.ruling.done():
            return
        if file in (group := self._groups.get(key := self._group(file), {})):
            del group[file]
            if not group:
                del self._groups[key]
        elif file.work and not any(each.askers for each in file.batch):
            file.work.cancel()

    def dispatch(self) -> None:
        """A group is split where a checker would otherwise be idle."""
        while self._groups and (free := self._checkers() - len(self._running)) > 0:
            key, group = next(iter(self._groups.items()))
            size = min(MAX_BATCH, math.ceil(len(self) / free))
            batch = sorted(group, key=lambda file: file.request.code)[:size]
            for file in batch:
                del group[file]
            if not group:
                del self._groups[key]
            work = asyncio.create_task(self._check(batch))
            self._running.add(work)
            work.add_done_callback(self._free)
            for file in batch:
                file.batch, file.work = batch, work

    def _free(self, work: asyncio.Task[None]) -> None:
        self._running.remove(work)
        self.dispatch()

    async def _check(self, batch: list[Waiting]) -> None:
        shared = {name: getattr(batch[0].request, name) for name in pool.Verification.model_fields}
        request = pool.VerifyAll(**shared, codes=tuple(file.request.code for file in batch))
        try:
            rulings = await self._send(request, batch[0].source)
        except pool.LeanError as error:
            for file in (file for file in batch if file.askers):
                if len(batch) > 1 or file.crashes < MAX_CRASHES - 1:
                    self._again(file)
                else:
                    file.ruling.set_exception(error)
            return
        for file, ruling in zip(batch, rulings, strict=True):
            if file.askers and ruling.cause == "crash" and file.crashes < MAX_CRASHES:
                self._again(file)
            elif file.askers:
                file.ruling.set_result(ruling)

    def _again(self, file: Waiting) -> None:
        file.crashes, file.batch, file.work = file.crashes + 1, [], None
        self._queue(file)
