"""Follows a job of any kind on the command line, and gives its exit status."""

import contextlib
import signal
import time
from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from actors.system.announce import announce
from messages.base import ProofhiveError
from messages.notices import Complaint, JobEnded, Notice, Remark, Tick
from proofhive.cli.details import Details
from proofhive.cli.progress import progress_for
from proofhive.cli.terminal import discard_stdout, print_to_stderr
from proofhive.client.runner import JobRunner
from proofhive.jobs.base import ClientJob
from proofhive.jobs.folder import JobLocation
from proofhive.jobs.single import SingleRunJob
from proofhive.render.results import count

JobT = TypeVar("JobT", bound=ClientJob)


@contextlib.contextmanager
def _on_first_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """The second Ctrl-C leaves at once."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        action()

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


class JobPrinter:
    def __init__(self, flags: Namespace) -> None:
        self.format = "json" if flags.json else getattr(flags, "format", "text")
        self.json, self._address = self.format == "json", flags.address
        self._allows_failure = getattr(flags, "exit_zero", False)
        self.started = time.monotonic()
        self.interrupted = self.complained = self._has_no_reader = False
        self._is_verbose = flags.verbose
        self.progress = progress_for("github" if self.format == "github" else flags.log_format)

    def complain(self, message: str) -> None:
        self.complained = True
        announce(message)

    def _take(self, notice: Notice) -> None:
        match notice:
            case Complaint():
                self.complain(notice.message)
            case Remark():
                announce(notice.message)
            case Tick():
                self.progress.tick(notice)
            case JobEnded() if self._address:
                for node, checks in notice.checks.items():
                    announce(f"Node {node} answered {count(checks, 'check')}.")

    def _show(self, view: "JobView[JobT]", notice: Notice) -> None:
        """When no one reads the results, as after `head`, a job that writes files goes on."""
        try:
            view.take(notice)
        except BrokenPipeError:
            discard_stdout()
            self._has_no_reader = True
            if not view.job.record.write:
                view.job.stop()

    def follow(self, job: JobT, view_type: "type[JobView[JobT]]") -> int:
        def interrupt() -> None:
            self.interrupted = True
            job.stop()

        view, folder = view_type(self, job), job.folder
        details = Details(folder, job.record.team) if self._is_verbose else None
        self.progress.job, self.progress.noun = folder.id, view.noun
        if job.record.in_ray_job:
            announce(f"Job {folder.id} is kept in {folder.path}")
            print_to_stderr(JobLocation(job=folder.id, folder=str(folder.path)).model_dump_json())
        with self.progress.shown(), JobRunner(self._address) as runner:
            notices = runner.start(job)
            self.progress.targets = job.record.targets or 0
            try:
                with _on_first_interrupt(interrupt):
                    for notice in notices:
                        self._take(notice)
                        self._show(view, notice)
                        for line in details.new_lines() if details else ():
                            announce(line)
            except ProofhiveError as error:
                self.complain(str(error))
        succeeded = view.conclude()
        if job.is_out_of_time:
            announce("The time limit was reached (--time-limit).")
        if not job.record.finished:
            announce(f"The job is unfinished; `proofhive resume {folder.id}` goes on.")
        if self.interrupted or self._has_no_reader:
            return 130 if self.interrupted else 141
        if self.complained:
            return 2
        return 0 if self._allows_failure or (succeeded and job.record.finished) else 1


class JobView(ABC, Generic[JobT]):
    """How one kind of job is shown."""

    job_type: type[JobT]
    noun: str
    """What its progress is counted in."""

    def __init__(self, printer: JobPrinter, job: JobT) -> None:
        self.printer, self.job = printer, job

    @abstractmethod
    def take(self, notice: Notice) -> None: ...

    @abstractmethod
    def conclude(self) -> bool:
        """Show the outcome, and return whether it is a success."""


class SingleRunView(JobView[SingleRunJob]):
    job_type, noun = SingleRunJob, "task"

    def take(self, notice: Notice) -> None:
        for role, text in self.job.new_summaries():
            self.printer.progress.step("turn", f"{role}: {text}", {"role": role, "text": text})
