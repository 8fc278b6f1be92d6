"""The client's twin for asyncio. Cancelling a task that awaits a job cancels the job."""

import asyncio
import functools
import math
import os
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

import anyio.to_thread

from proofhive.client.arguments import Folder, TextOrPath
from proofhive.client.client import Client
from proofhive.client.data_options import AnalysisOptions, Data, NotebookOptions
from proofhive.client.job import Job
from proofhive.client.options import Options
from proofhive.client.results import Check, Event, Result, Results, Verification
from proofhive.sweeps.comparison import Comparison

if TYPE_CHECKING:
    from proofhive.client.data_calls import DataCall
    from proofhive.client.data_results import Analysis, Descriptions, Notebook

T = TypeVar("T")


async def in_thread(call: Callable[[], T]) -> T:
    """With no limit on threads: the usual few would all be taken by jobs that wait for hours."""
    limiter = anyio.CapacityLimiter(math.inf)
    return await anyio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=limiter)


def _cancel_once_submitted(submitting: asyncio.Task[Job]) -> None:
    if not submitting.cancelled() and not submitting.exception():
        submitting.result().cancel()


class AsyncJob:
    """Made by `AsyncClient.submit`."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.id: str = job.id
        self.folder: Path = job.folder

    async def events(self) -> AsyncIterator[Event]:
        events = self._job.events()
        while event := await in_thread(lambda: next(events, None)):
            yield event

    async def result(self) -> Results:
        return await in_thread(self._job.result)

    async def cancel(self) -> None:
        self._job.cancel()

    @property
    def timed_out(self) -> bool:
        return self._job.timed_out

    def done(self) -> bool:
        return self._job.done()


async def launched(launch: Callable[[], Job]) -> AsyncJob:
    """If the task is cancelled meanwhile, so is the job, once it has started."""
    submitting = asyncio.create_task(in_thread(launch))
    try:
        return AsyncJob(await asyncio.shield(submitting))
    except asyncio.CancelledError:
        submitting.add_done_callback(_cancel_once_submitted)
        raise


async def _wait(job: AsyncJob) -> Results:
    try:
        return await job.result()
    finally:
        await job.cancel()


class AsyncClient:
    """Each method is `Client`'s."""

    def __init__(self, address: str | None = None, **options: Unpack[Options]) -> None:
        self._client = Client(address, **options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await in_thread(self._client.close)

    async def submit(
        self,
        targets: TextOrPath | Iterable[TextOrPath],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> AsyncJob:
        return await launched(
            functools.partial(self._client.submit, targets, write=write, out=out, **options)
        )

    async def prove(
        self,
        targets: TextOrPath | Iterable[TextOrPath],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Results:
        return await _wait(await self.submit(targets, write=write, out=out, **options))

    async def repair(
        self,
        targets: TextOrPath | Iterable[TextOrPath],
        *,
        write: bool = False,
        out: Folder = None,
        leave_sorry: bool = False,
        **options: Unpack[Options],
    ) -> Results:
        def launch() -> Job:
            request = self._client.request(targets, options, repair=True)
            return self._client.launch(request, write=write, out=out, partial=leave_sorry)

        return await _wait(await launched(launch))

    async def prove_many(
        self,
        targets: Iterable[TextOrPath],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> AsyncIterator[Result]:
        job, results = await in_thread(lambda: self._client.stream(targets, write, out, options))
        try:
            while result := await in_thread(lambda: next(results, None)):
                yield result
        finally:
            job.stop()

    async def check(
        self, target: TextOrPath, candidates: Iterable[str], **options: Unpack[Options]
    ) -> list[Check]:
        return await in_thread(lambda: self._client.check(target, candidates, **options))

    async def verify(
        self, original: TextOrPath, candidate: TextOrPath, **options: Unpack[Options]
    ) -> Verification:
        return await in_thread(lambda: self._client.verify(original, candidate, **options))

    async def _data_call(self, work: Callable[["DataCall"], T]) -> T:
        """Cancelling the task stops the job."""
        call = self._client.data_call()
        try:
            return await in_thread(lambda: work(call))
        finally:
            call.stop()

    async def analyze(
        self, question: str, data: Data = (), **options: Unpack[AnalysisOptions]
    ) -> "Analysis":
        return await self._data_call(lambda call: call.analyze(question, data, options))

    async def describe(
        self, data: Data, *, reading: Mapping[str, Any] | None = None
    ) -> "Descriptions":
        return await in_thread(lambda: self._client.describe(data, reading=reading))

    async def notebook(
        self, task: str = "", data: Data = (), **options: Unpack[NotebookOptions]
    ) -> "Notebook":
        return await self._data_call(lambda call: call.notebook(task, data, options))

    async def sweep(
        self,
        spec: str | os.PathLike[str] | Mapping[str, Any],
        *,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Comparison:
        """If the task is cancelled, the sweep goes on until the client is closed."""
        return await in_thread(lambda: self._client.sweep(spec, out=out, **options))
