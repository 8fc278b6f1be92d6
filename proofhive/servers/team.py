"""The warm team, as a server uses it: brought up on demand, and with every call cancellable."""

import contextlib
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any, TypeVar

from messages.orders import Question
from proofhive.client.async_client import AsyncJob, in_thread, launched
from proofhive.client.client import Client
from proofhive.client.job import Job
from proofhive.jobs.host import HostConnection, HostRequest
from proofhive.jobs.prove import ProveRequest
from proofhive.targets.files import Unsaved
from proofhive.targets.spots import spot_of

IDLE_S = 1800

AnswerT = TypeVar("AnswerT")


class SharedTeam:
    """Every editor and agent of the user's meets in the one that `proofhive up` would start."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options, self._client = options, Client()

    def bring_up(self) -> None:
        HostConnection.bring_up(self.options.get("jobs"), None, IDLE_S, replace=False)

    def close(self) -> None:
        self._client.close()

    @contextlib.asynccontextmanager
    async def job(
        self,
        target: str,
        options: Mapping[str, Any],
        *,
        repair: bool,
        write: bool = False,
        unsaved: Unsaved | None = None,
    ) -> AsyncIterator[AsyncJob]:
        """Leaving the block stops it."""

        def launch() -> Job:
            path = spot_of(target, finds_module=True).path.resolve()
            folder, given = path if path.is_dir() else path.parent, {**self.options, **options}
            request = ProveRequest.read(
                [target], (), given, repair=repair, unsaved=unsaved, folder=folder
            )
            self.bring_up()
            return self._client.launch(request, write=write)

        job = await launched(launch)
        try:
            yield job
        finally:
            await job.cancel()

    async def ask(self, order: Callable[[], Question], answer: type[AnswerT]) -> AnswerT:
        """`order` may take long, since it may build a project's imports."""

        def send() -> HostRequest:
            self.bring_up()
            return self._client.host("prover", None).request(question)

        question = await in_thread(order)
        request = await in_thread(send)
        try:
            return await in_thread(lambda: request.answer(answer))
        finally:
            request.interrupt()
