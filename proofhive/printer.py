"""Follows a job on the command line, and gives its exit status."""

import argparse
import contextlib
import signal
import time
from collections.abc import Callable, Iterator

from messages import jobs
from messages.base import ProofhiveError
from proofhive import edits, report
from proofhive.link import Link
from proofhive.progress import progress_for
from proofhive.store import PROOFS
from proofhive.terminal import say, show
from proofhive.work import Work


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


class Printer:
    def __init__(self, flags: argparse.Namespace) -> None:
        self._json, self._address = flags.json, flags.address
        self._started = time.monotonic()
        self._interrupted = False
        self.progress = progress_for(flags.log_format)
        self.complained = False

    def complain(self, message: str) -> None:
        self.complained = True
        say(message)

    def _show(self, text: str) -> None:
        with self.progress.aside():
            show(text)

    def _take(self, notice: jobs.Notice, work: Work) -> None:
        match notice:
            case jobs.Complaint():
                self.complain(notice.message)
            case jobs.Remark():
                say(notice.message)
            case jobs.RunEnded() | jobs.Tick():
                self.progress.take(notice)
            case jobs.Finished():
                for result in notice.results:
                    self._show(result.model_dump_json() if self._json else report.describe(result))
            case jobs.FileSettled():
                if notice.patched and not notice.row and not self._json:
                    self._show("\n" + edits.diff(notice, work.record.folder))
            case jobs.JobEnded():
                for node, checks in notice.checks.items() if self._address else ():
                    say(f"Node {node} answered {report.count(checks, 'check')}.")
            case _:
                raise TypeError(f"a job does not send {notice.kind}")

    def follow(self, work: Work, prepare: Callable[[], None]) -> int:
        """The team starts while `prepare` saves the targets."""

        def interrupt() -> None:
            self._interrupted = True
            work.stop()

        self.progress.job = work.folder.id
        if work.record.in_ray_job:
            say(f"Job {work.folder.id} is kept in {work.folder.path}")
        with work.folder.claimed(), Link.open(work.record.checkers, self._address) as link:
            prepare()
            self.progress.targets = work.record.targets or 0
            try:
                with on_first_interrupt(interrupt):
                    for notice in work.notices(link):
                        self._take(notice, work)
            except ProofhiveError as error:
                self.complain(str(error))
        return self._finish(work)

    def _finish(self, work: Work) -> int:
        tally, folder, record = work.tally, work.folder, work.record
        if tally.statuses or not (self.complained or self._interrupted):
            say(tally.summary(time.monotonic() - self._started))
        parts = [f"Job {folder.id}."]
        if work.has_unwritten and not record.in_ray_job:
            parts.append(f"The patch is {folder.patch}; `proofhive apply {folder.id}` puts it in.")
        if record.in_ray_job:
            parts.append(f"At home, `proofhive apply {folder.id} --from ADDRESS` fetches it.")
        if (folder.path / PROOFS).exists():
            parts.append(f"The rows' proofs are in {folder.path / PROOFS}.")
        if not record.finished:
            parts.append(f"It is unfinished; `proofhive resume {folder.id}` goes on.")
        if tally.statuses or not record.finished:
            say(" ".join(parts))
        if self._interrupted:
            return 130
        return 2 if self.complained else 0 if tally.all_solved and record.finished else 1


def printed(flags: argparse.Namespace, job: Callable[[Printer], int]) -> int:
    printer = Printer(flags)
    with printer.progress.shown():
        try:
            return job(printer)
        except ProofhiveError as error:
            say(str(error))
            return 2
