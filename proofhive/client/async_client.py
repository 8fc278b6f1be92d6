"""The client's twin for asyncio. Cancelling a task that awaits a job cancels the job."""

import asyncio
import functools
import math
import os
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

import anyio.to_thread

from actors.system.deadline import Deadline
from proofhive.client.arguments import Folder, Problems, TextOrPath
from proofhive.client.client import Client, runner_of
from proofhive.client.data_options import AnalysisOptions, Data, NotebookOptions
from proofhive.client.job import Job
from proofhive.client.options import Options
from proofhive.client.results import Check, Event, Result, Results, Verification
from proofhive.client.steps import GoalState, TacticError
from proofhive.sweeps.comparison import Comparison

if TYPE_CHECKING:
    from proofhive.client.data_results import Analysis, Descriptions, Notebook

T = TypeVar("T")


async def in_thread(call: Callable[[], T]) -> T:
    """Cancelling the task ends each job and each program that the call has started.

    There is no limit on threads: the usual few would all be taken by jobs that wait for hours.
    """
    limiter, deadline = anyio.CapacityLimiter(math.inf), Deadline()
    try:
        with deadline.applied():
            return await anyio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=limiter)
    except asyncio.CancelledError:
        deadline.end()
        raise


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
        submit = functools.partial(self._client.submit, targets, write=write, out=out, **options)
        return AsyncJob(await in_thread(submit))

    async def prove(
        self,
        targets: TextOrPath | Iterable[TextOrPath],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Results:
        return await in_thread(lambda: self._client.prove(targets, write=write, out=out, **options))

    async def repair(
        self,
        targets: TextOrPath | Iterable[TextOrPath],
        *,
        write: bool = False,
        out: Folder = None,
        leave_sorry: bool = False,
        **options: Unpack[Options],
    ) -> Results:
        repair = functools.partial(self._client.repair, write=write, out=out, **options)
        return await in_thread(lambda: repair(targets, leave_sorry=leave_sorry))

    async def shorten(
        self,
        targets: TextOrPath | Iterable[TextOrPath],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Results:
        shorten = functools.partial(self._client.shorten, write=write, out=out, **options)
        return await in_thread(lambda: shorten(targets))

    async def evaluate(
        self,
        problems: Problems,
        *,
        completions: Folder = None,
        out: Folder = None,
        unsafe_no_sandbox: bool = False,
        **options: Unpack[Options],
    ) -> Results:
        evaluate = functools.partial(self._client.evaluate, completions=completions, out=out)
        return await in_thread(
            lambda: evaluate(problems, unsafe_no_sandbox=unsafe_no_sandbox, **options)
        )

    async def prove_many(
        self,
        targets: Iterable[TextOrPath],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> AsyncIterator[Result]:
        runner = runner_of(self._client)
        job, results = await in_thread(lambda: runner.stream(targets, write, out, options))
        try:
            while result := await in_thread(lambda: next(results, None)):
                yield result
        finally:
            job.stop()

    async def check(
        self,
        target: TextOrPath,
        candidates: Iterable[str],
        *,
        unsafe_no_sandbox: bool = False,
        **options: Unpack[Options],
    ) -> list[Check]:
        check = functools.partial(self._client.check, unsafe_no_sandbox=unsafe_no_sandbox)
        return await in_thread(lambda: check(target, candidates, **options))

    async def check_many(
        self,
        pairs: Iterable[tuple[str, str | None]],
        *,
        unsafe_no_sandbox: bool = False,
        **options: Unpack[Options],
    ) -> list[Check]:
        check = functools.partial(self._client.check_many, unsafe_no_sandbox=unsafe_no_sandbox)
        return await in_thread(lambda: check(pairs, **options))

    async def open_goal(self, target: TextOrPath, **options: Unpack[Options]) -> GoalState:
        return await in_thread(lambda: self._client.open_goal(target, **options))

    async def run_tactics(
        self, state: GoalState, tactics: Iterable[str], *, timeout: float | None = None
    ) -> list[GoalState | TacticError]:
        return await in_thread(lambda: self._client.run_tactics(state, tactics, timeout=timeout))

    async def finish(self, state: GoalState) -> Check:
        return await in_thread(lambda: self._client.finish(state))

    async def verify(
        self,
        original: TextOrPath,
        candidate: TextOrPath,
        *,
        unsafe_no_sandbox: bool = False,
        **options: Unpack[Options],
    ) -> Verification:
        verify = functools.partial(self._client.verify, unsafe_no_sandbox=unsafe_no_sandbox)
        return await in_thread(lambda: verify(original, candidate, **options))

    async def analyze(
        self, question: str, data: Data = (), **options: Unpack[AnalysisOptions]
    ) -> "Analysis":
        return await in_thread(lambda: self._client.analyze(question, data, **options))

    async def describe(
        self, data: Data, *, reading: Mapping[str, Any] | None = None
    ) -> "Descriptions":
        return await in_thread(lambda: self._client.describe(data, reading=reading))

    async def notebook(
        self, task: str = "", data: Data = (), **options: Unpack[NotebookOptions]
    ) -> "Notebook":
        return await in_thread(lambda: self._client.notebook(task, data, **options))

    async def sweep(
        self,
        spec: str | os.PathLike[str] | Mapping[str, Any],
        *,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Comparison:
        return await in_thread(lambda: self._client.sweep(spec, out=out, **options))
