"""The warm team, as a server uses it: brought up on demand, and with every call cancellable."""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import Any, TypeVar

from actors.system.deadline import Deadline, outlasting
from messages.orders import Question
from messages.targets import Action
from proofhive.client.async_client import AsyncJob, in_thread
from proofhive.client.job import Job
from proofhive.client.runner import JobRunner
from proofhive.jobs.host import HostConnection
from proofhive.jobs.prove import ProveRequest
from proofhive.targets.files import Unsaved
from proofhive.targets.spots import spot_of

IDLE_S = 1800

AnswerT = TypeVar("AnswerT")


class SharedTeam:
    """Every editor and agent of the user's meets in the one that `proofhive up` would start."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options, self._runner = options, JobRunner()

    def bring_up(self) -> None:
        jobs = self.options.get("jobs")
        outlasting(lambda: HostConnection.bring_up(jobs, None, IDLE_S, replace=False))

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """Set-up that outlasts a call, such as compiling the worker, ends with the block."""
        lifetime = Deadline()
        try:
            with self._runner, lifetime.applied():
                yield
        finally:
            lifetime.end()

    @contextlib.asynccontextmanager
    async def job(
        self,
        target: str,
        options: Mapping[str, Any],
        *,
        action: Action,
        write: bool = False,
        unsaved: Unsaved | None = None,
    ) -> AsyncIterator[AsyncJob]:
        """Leaving the block stops it."""

        def launch() -> Job:
            path = spot_of(target, finds_module=True).path.resolve()
            folder, given = path if path.is_dir() else path.parent, {**self.options, **options}
            request = ProveRequest.read(
                [target], (), given, action=action, unsaved=unsaved, folder=folder
            )
            self.bring_up()
            return self._runner.launch(request, write=write, hands_over=not write)

        job = AsyncJob(await in_thread(launch))
        try:
            yield job
        finally:
            await job.cancel()

    async def ask(self, order: Callable[[], Question], answer: type[AnswerT]) -> AnswerT:
        """`order` may take long, since it may build a project's imports."""

        def ask() -> AnswerT:
            question = order()
            self.bring_up()
            return self._runner.host("prover", None).ask(question, answer)

        return await in_thread(ask)
