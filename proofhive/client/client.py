"""The Python client. Ray runs in a process of its own, so the caller's Ray is never touched."""

import atexit
import contextlib
import functools
import os
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack

from actors.system.deadline import Deadline
from lean_pool.project.sandbox import Sandbox
from messages.base import ProofhiveError
from messages.notices import CandidatesChecked, Complaint, Finished, Notice
from proofhive.client.arguments import (
    Folder,
    TextOrPath,
    paths_and_texts,
)
from proofhive.client.data_options import AnalysisOptions, Data, NotebookOptions
from proofhive.client.job import Job, public_result
from proofhive.client.options import Options
from proofhive.client.queries import check_order, checks_of
from proofhive.client.results import Check, Result, Results, Verification
from proofhive.jobs.base import ClientJob
from proofhive.jobs.host import HostConnection
from proofhive.jobs.prove import ProveJob, ProveRequest
from proofhive.jobs.verify import verify
from proofhive.settings.resolve import without_models
from proofhive.sweeps.comparison import Comparison

if TYPE_CHECKING:
    from proofhive.client.data_calls import DataCall
    from proofhive.client.data_results import Analysis, Descriptions, Notebook

Targets = TextOrPath | Iterable[TextOrPath]


def _folder(out: Folder) -> str | None:
    return os.fspath(out) if out else None


def _wait(job: Job) -> Results:
    """If the wait is interrupted, the job stops."""
    try:
        return job.result()
    finally:
        job.cancel()


class Client:
    """Starts a team on first use, or uses the one that `proofhive up` left running.

    `address` is that of a Ray cluster which this machine is a node of. `options` hold for every
    call that does not give its own.
    """

    def __init__(self, address: str | None = None, **options: Unpack[Options]) -> None:
        self._address, self._options = address, options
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
        """Cancel this client's jobs, keep what they proved, and end the team if it is its own."""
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

    def _check_open(self) -> None:
        if self._is_closed:
            raise ProofhiveError("This client is closed.")

    def host(self, team: str, checkers: int | None) -> HostConnection:
        """For proofhive's own front ends, and not public. A new host starts in the background."""
        with self._lock:
            self._check_open()
            if not self._connection or not self._connection.answers():
                self._disconnect()
                self._connection = HostConnection.open(team, checkers, self._address)
                atexit.register(self._disconnect)
            return self._connection

    def start(self, job: ClientJob) -> Generator[Notice, None, None]:
        """For proofhive's own front ends, and not public. Every job is started here.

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

    def submit(
        self,
        targets: Targets,
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Job:
        """Start a job. This returns once the targets are read and their imports built."""
        return self.launch(self.request(targets, options), write=write, out=out)

    def request(self, targets: Targets, options: Options, *, repair: bool = False) -> ProveRequest:
        """For proofhive's own front ends, and not public."""
        return ProveRequest.read(*paths_and_texts(targets), self._options | options, repair=repair)

    def launch(
        self,
        request: ProveRequest,
        *,
        write: bool = False,
        out: Folder = None,
        partial: bool = False,
        hands_over: bool = False,
    ) -> Job:
        """For proofhive's own front ends, and not public."""
        self._check_open()
        problems: list[str] = []
        made = ProveJob.create(
            request, problems.append, out=_folder(out), write=write, partial=partial
        )
        made.is_handed_over = hands_over
        job = Job(made, self.start(made), problems)
        self._submitted.add(job)
        return job

    def prove(
        self,
        targets: Targets,
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Results:
        """Close the holes of Lean text, files, folders or data sets."""
        return _wait(self.submit(targets, write=write, out=out, **options))

    def repair(
        self,
        targets: Targets,
        *,
        write: bool = False,
        out: Folder = None,
        leave_sorry: bool = False,
        **options: Unpack[Options],
    ) -> Results:
        """Mend the proofs that have errors, in Lean text, files or folders."""
        request = self.request(targets, options, repair=True)
        return _wait(self.launch(request, write=write, out=out, partial=leave_sorry))

    def prove_many(
        self,
        targets: Iterable[TextOrPath],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Iterator[Result]:
        """Each hole's result as it becomes final. None is kept in memory.

        A text's `row` is its place among the targets, from 1. If some input was bad,
        ProofhiveError is raised after the last result. Leaving the loop stops the job.
        """
        yield from self.stream(targets, write, out, options)[1]

    def stream(
        self, targets: Targets, write: bool, out: Folder, options: Options
    ) -> tuple[ProveJob, Generator[Result, None, None]]:
        """For `AsyncClient`, and not public. The job starts when its first result is asked for."""
        problems: list[str] = []
        request = self.request(targets, options)
        self._check_open()
        job = ProveJob.create(request, problems.append, out=_folder(out), write=write)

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

    def check(
        self, target: TextOrPath, candidates: Iterable[str], **options: Unpack[Options]
    ) -> list[Check]:
        """Lean's word on each tactic block, in order, for a text or `FILE[:LINE]` with one hole."""
        texts = [candidates] if isinstance(candidates, str) else list(candidates)
        settings, merged = without_models(self._options | options)
        host = self.host("prover", merged.jobs)
        with Deadline(merged.time_limit).enforced("nothing is checked"):
            answer = host.ask(check_order(target, texts, settings, merged), CandidatesChecked)
        return checks_of(texts, answer)

    def verify(
        self,
        original: TextOrPath,
        candidate: TextOrPath,
        *,
        unsafe_no_sandbox: bool = False,
        **options: Unpack[Options],
    ) -> Verification:
        """Whether a whole file or text proves all that the original states. It needs no team."""
        settings, merged = without_models(self._options | options)
        with Deadline(merged.time_limit).enforced("nothing is verified"):
            sandbox = Sandbox.required(unsafe=unsafe_no_sandbox)
            return verify(original, candidate, sandbox, settings, merged)

    def data_call(self) -> "DataCall":
        """For proofhive's own front ends, and not public."""
        from proofhive.client.data_calls import DataCall

        self._check_open()
        return DataCall(self.start, self._options)

    def analyze(
        self, question: str, data: Data = (), **options: Unpack[AnalysisOptions]
    ) -> "Analysis":
        """Answer a question about files or DataFrames, with a value that code computed."""
        return self.data_call().analyze(question, data, options)

    def describe(self, data: Data, *, reading: Mapping[str, Any] | None = None) -> "Descriptions":
        """The tables, columns and types of each file or DataFrame. It needs no team."""
        from proofhive.client.data_calls import describe

        return describe(data, reading)

    def notebook(
        self, task: str = "", data: Data = (), **options: Unpack[NotebookOptions]
    ) -> "Notebook":
        """Write a notebook for a task, or repair the one in `source`."""
        return self.data_call().notebook(task, data, options)

    def sweep(
        self,
        spec: str | os.PathLike[str] | Mapping[str, Any],
        *,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Comparison:
        """Run a sweep, from a spec's file or from the same as a dict, and return its verdict."""
        from proofhive.sweeps.job import SweepJob
        from proofhive.sweeps.request import SweepRequest

        request = SweepRequest.read(spec, self._options | options)
        self._check_open()
        problems: list[str] = []
        job = SweepJob.create(request, problems.append, out=_folder(out))
        for notice in self.start(job):
            if isinstance(notice, Complaint):
                problems.append(notice.message)
        if not (found := job.comparison()):
            raise ProofhiveError(" ".join(problems))
        return found.model_copy(update={"remarks": (*problems, *found.remarks)})


@functools.cache
def _shared() -> Client:
    return Client()


def prove(
    targets: Targets, *, write: bool = False, out: Folder = None, **options: Unpack[Options]
) -> Results:
    """`Client.prove`, on a team that stays until Python exits."""
    return _shared().prove(targets, write=write, out=out, **options)


def analyze(question: str, data: Data = (), **options: Unpack[AnalysisOptions]) -> "Analysis":
    """`Client.analyze`, on a team that stays until Python exits."""
    return _shared().analyze(question, data, **options)


def describe(data: Data, *, reading: Mapping[str, Any] | None = None) -> "Descriptions":
    """`Client.describe`."""
    return _shared().describe(data, reading=reading)


def notebook(task: str = "", data: Data = (), **options: Unpack[NotebookOptions]) -> "Notebook":
    """`Client.notebook`, on a team that stays until Python exits."""
    return _shared().notebook(task, data, **options)
