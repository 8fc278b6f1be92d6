"""The client's twin for asyncio. Cancelling a task that awaits a job cancels the job."""

import asyncio
import contextlib
import functools
import os
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

from messages.base import ProofhiveError
from proofhive.client.arguments import Options, Target
from proofhive.client.client import Client, Folder
from proofhive.client.job import Job
from proofhive.client.results import Check, Event, Result, Results, Verification
from proofhive.sweeps.comparison import Comparison

T = TypeVar("T")


async def _waited(call: Callable[[], T], abandon: Callable[[T], None] = lambda _: None) -> T:
    """On a thread of its own: asyncio's few would all be taken by jobs that wait for hours."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        if not future.cancelled():
            future.add_done_callback(lambda f: None if f.exception() else abandon(f.result()))
        raise


class AsyncJob:
    """Made by `AsyncClient.submit`."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.id: str = job.id
        self.folder: Path = job.folder

    async def events(self) -> AsyncIterator[Event]:
        events = self._job.events()
        while event := await _waited(lambda: next(events, None)):
            yield event

    async def result(self) -> Results:
        return await _waited(self._job.result)

    async def cancel(self) -> None:
        self._job.cancel()

    def done(self) -> bool:
        return self._job.done()


class AsyncClient:
    """Each method is `Client`'s."""

    def __init__(self, address: str | None = None, **options: Unpack[Options]) -> None:
        self._client = Client(address, **options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await _waited(self._client.close)

    async def submit(
        self,
        targets: Target | Iterable[Target],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> AsyncJob:
        call = functools.partial(self._client.submit, targets, write=write, out=out, **options)
        return AsyncJob(await _waited(call, Job.cancel))

    @contextlib.asynccontextmanager
    async def _running(self, job: AsyncJob) -> AsyncIterator[AsyncJob]:
        try:
            yield job
        finally:
            await job.cancel()

    async def prove(
        self,
        targets: Target | Iterable[Target],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Results:
        async with self._running(
            await self.submit(targets, write=write, out=out, **options)
        ) as job:
            return await job.result()

    async def prove_many(
        self,
        targets: Iterable[Target],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> AsyncIterator[Result]:
        async with self._running(
            await self.submit(targets, write=write, out=out, **options)
        ) as job:
            async for event in job.events():
                if event.result:
                    yield event.result
            if problems := (await job.result()).problems:
                raise ProofhiveError(" ".join(problems))

    async def check(
        self, target: Target, candidates: Iterable[str], **options: Unpack[Options]
    ) -> list[Check]:
        return await _waited(lambda: self._client.check(target, candidates, **options))

    async def verify(
        self, original: Target, candidate: Target, **options: Unpack[Options]
    ) -> Verification:
        return await _waited(lambda: self._client.verify(original, candidate, **options))

    async def sweep(
        self,
        spec: str | os.PathLike[str] | Mapping[str, Any],
        *,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Comparison:
        """If the task is cancelled, the sweep goes on until the client is closed."""
        return await _waited(lambda: self._client.sweep(spec, out=out, **options))
