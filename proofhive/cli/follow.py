"""Follows a job of any kind on the command line, and gives its exit status."""

import argparse
import contextlib
import signal
import time
from collections.abc import Callable, Iterator
from typing import Protocol

from messages.base import ProofhiveError
from messages.notices import Complaint, JobEnded, Notice, Remark, Tick
from proofhive.cli.progress import progress_for
from proofhive.cli.terminal import say, show
from proofhive.jobs.base import ClientJob
from proofhive.jobs.host import HostConnection
from proofhive.render.results import count


@contextlib.contextmanager
def on_first_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """The second Ctrl-C leaves at once."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        action()

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


class View(Protocol):
    """How one kind of job is shown. Each command that starts a job has one, named `Shown`."""

    @property
    def work(self) -> ClientJob: ...

    def take(self, notice: Notice) -> None: ...

    def conclude(self) -> bool:
        """Show the outcome, and return whether it is a success."""


class Printer:
    def __init__(self, flags: argparse.Namespace) -> None:
        self.json, self._address = flags.json, flags.address
        self.started = time.monotonic()
        self.interrupted = self.complained = False
        self.progress = progress_for(flags.log_format)

    def complain(self, message: str) -> None:
        self.complained = True
        say(message)

    def show(self, text: str) -> None:
        with self.progress.aside():
            show(text)

    def _take(self, notice: Notice) -> None:
        match notice:
            case Complaint():
                self.complain(notice.message)
            case Remark():
                say(notice.message)
            case Tick():
                self.progress.take(notice)
            case JobEnded():
                for node, checks in notice.checks.items() if self._address else ():
                    say(f"Node {node} answered {count(checks, 'check')}.")

    def follow(self, view: View, prepare: Callable[[], None]) -> int:
        """The team starts while `prepare` saves the targets."""
        work = view.work

        def interrupt() -> None:
            self.interrupted = True
            work.stop()

        self.progress.job, record = work.folder.id, work.record
        if record.in_ray_job:
            say(f"Job {work.folder.id} is kept in {work.folder.path}")
        with (
            work.folder.claimed(),
            HostConnection.open(record.checkers, self._address, record.team) as link,
        ):
            prepare()
            self.progress.targets = work.record.targets or 0
            try:
                with on_first_interrupt(interrupt):
                    for notice in work.notices(link):
                        self._take(notice)
                        view.take(notice)
            except ProofhiveError as error:
                self.complain(str(error))
        succeeded = view.conclude()
        if not work.record.finished:
            say(f"The job is unfinished; `proofhive resume {work.folder.id}` goes on.")
        if self.interrupted:
            return 130
        return 2 if self.complained else 0 if succeeded and work.record.finished else 1


def printed(flags: argparse.Namespace, job: Callable[[Printer], int]) -> int:
    printer = Printer(flags)
    with printer.progress.shown():
        try:
            return job(printer)
        except ProofhiveError as error:
            say(str(error))
            return 2
