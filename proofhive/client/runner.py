"""Starts jobs on a host, for both clients, the command line and the servers. It is not public."""

import atexit
import contextlib
import os
import threading
import weakref
from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING, Self

from messages.base import ProofhiveError
from messages.notices import Complaint, Finished, Notice
from messages.targets import Action
from proofhive.client.arguments import Folder, TextOrPath, paths_and_texts
from proofhive.client.job import Job, public_result
from proofhive.client.options import Options
from proofhive.client.results import Result
from proofhive.jobs.base import ClientJob
from proofhive.jobs.host import HostConnection
from proofhive.jobs.prove import ProveJob, ProveRequest

if TYPE_CHECKING:
    from proofhive.client.data_calls import DataCall

Targets = TextOrPath | Iterable[TextOrPath]


def folder_of(out: Folder) -> str | None:
    return os.fspath(out) if out else None


class JobRunner:
    """`options` hold for every job that does not give its own."""

    def __init__(self, address: str | None = None, options: Options | None = None) -> None:
        self._address, self.options = address, options or Options()
        self._connection: HostConnection | None = None
        self._lock = threading.Lock()
        self._started: weakref.WeakSet[ClientJob] = weakref.WeakSet()
        self._submitted: weakref.WeakSet[Job] = weakref.WeakSet()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancel its jobs, keep what they proved, and end the team if it is its own."""
        for started in list(self._started):
            started.stop()
        try:
            for job in list(self._submitted):
                with contextlib.suppress(ProofhiveError):
                    job.result()
        finally:
            with self._lock:
                self._is_closed = True
                atexit.unregister(self._disconnect)
                self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def check_open(self) -> None:
        if self._is_closed:
            raise ProofhiveError("This client is closed.")

    def host(self, team: str, checkers: int | None) -> HostConnection:
        """A new host starts in the background."""
        with self._lock:
            self.check_open()
            if not self._connection or not self._connection.answers():
                self._disconnect()
                self._connection = HostConnection.open(team, checkers, self._address)
                atexit.register(self._disconnect)
            return self._connection

    def start(self, job: ClientJob) -> Generator[Notice, None, None]:
        """Every job is started here.

        It returns once the job is prepared. The job then runs while its notices are read.
        """
        with contextlib.ExitStack() as stack:
            stack.enter_context(job.folder.claimed())
            self._started.add(job)
            host = self.host(job.record.team, job.record.checkers)
            job.prepare()
            claim = stack.pop_all()

        def notices() -> Generator[Notice, None, None]:
            with claim:
                yield from job.notices(host)

        return notices()

    def request(self, targets: Targets, options: Options, action: Action = "prove") -> ProveRequest:
        return ProveRequest.read(*paths_and_texts(targets), self.options | options, action=action)

    def launch(
        self,
        request: ProveRequest,
        *,
        write: bool = False,
        out: Folder = None,
        partial: bool = False,
        hands_over: bool = False,
    ) -> Job:
        self.check_open()
        problems: list[str] = []
        made = ProveJob.create(
            request, problems.append, out=folder_of(out), write=write, partial=partial
        )
        made.is_handed_over = hands_over
        job = Job(made, self.start(made), problems)
        self._submitted.add(job)
        return job

    def stream(
        self, targets: Targets, write: bool, out: Folder, options: Options
    ) -> tuple[ProveJob, Generator[Result, None, None]]:
        """The job starts when its first result is asked for."""
        problems: list[str] = []
        request = self.request(targets, options)
        self.check_open()
        job = ProveJob.create(request, problems.append, out=folder_of(out), write=write)

        def results() -> Generator[Result, None, None]:
            with contextlib.closing(self.start(job)) as notices:
                for notice in notices:
                    if isinstance(notice, Finished):
                        yield from map(public_result, notice.results)
                    elif isinstance(notice, Complaint):
                        problems.append(notice.message)
            if problems:
                raise ProofhiveError(" ".join(problems))

        return job, results()

    def data_call(self) -> "DataCall":
        from proofhive.client.data_calls import DataCall

        self.check_open()
        return DataCall(self.start, self.options)
