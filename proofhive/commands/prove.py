"""`proofhive prove`."""

import argparse
import contextlib
import signal
import time
from collections.abc import Iterator
from typing import Any

from messages import jobs
from messages.base import ProofhiveError
from messages.providers import ADDRESSES
from proofhive import edits, report
from proofhive.config import configure
from proofhive.link import Call, Link
from proofhive.options import Options, read_layers
from proofhive.store import JobFolder
from proofhive.targets import targets, wanted_files
from proofhive.terminal import say, show


def _role(text: str) -> tuple[str, dict[str, str]]:
    role, equals, model = text.partition("=")
    provider, colon, rest = model.partition(":")
    if not equals or not model:
        raise ProofhiveError(f"--role {text} is not of the form ROLE=[PROVIDER:]ID.")
    if model == "none" or (colon and provider.lower() in ADDRESSES):
        return role, {"provider": provider, "model": rest}
    return role, {"model": model}


def _options(flags: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name, value in vars(flags).items() if name in Options.model_fields}
    return given | {"roles": dict(map(_role, flags.roles)) if flags.roles else None}


def _paths(flags: argparse.Namespace) -> list[str]:
    paths = [*flags.paths, *([flags.file] if flags.file else [])]
    if not paths:
        raise ProofhiveError("Name a file or a folder: proofhive prove PATH[:LINE].")
    if flags.line is not None:
        if not flags.file and len(paths) > 1:
            raise ProofhiveError("--line needs --file, or a single PATH.")
        paths[-1] += f":{flags.line}"
    return paths


class Printer:
    """Takes a job's notices as they come."""

    def __init__(self, flags: argparse.Namespace) -> None:
        self._json, self._write = flags.json, flags.write
        self._started = time.monotonic()
        self._found = self._ended = 0
        self._unwritten = False
        self.tally = report.Tally()
        self.complained = self.interrupted = False

    def complain(self, message: str) -> None:
        self.complained = True
        say(message)

    def take(self, notice: jobs.Notice, folder: JobFolder) -> None:
        match notice:
            case jobs.Complaint():
                self.complain(notice.message)
            case jobs.FileOpened():
                self._found += len(notice.holes)
            case jobs.RunEnded():
                self._ended += 1
                say(f"[{self._ended}/{self._found}] {report.headline(notice.result)}")
            case jobs.FileSettled():
                self._settled(notice, folder)
            case _:
                raise TypeError(f"a job does not send {notice.kind}")

    def _settled(self, settled: jobs.FileSettled, folder: JobFolder) -> None:
        written = False
        if self._write:
            try:
                edits.write(settled)
                written = True
            except ProofhiveError as error:
                self.complain(str(error))
        self._unwritten |= bool(settled.patched) and not written
        for result in settled.results:
            self.tally.add(result)
            show(result.model_dump_json() if self._json else report.describe(result))
        if settled.patched and not self._json:
            show("\n" + edits.diff(settled))
        folder.save(settled)

    def finish(self, folder: JobFolder | None) -> int:
        if self.tally.statuses or not (self.complained or self.interrupted):
            say(self.tally.summary(time.monotonic() - self._started))
        if folder and self.tally.statuses:
            hint = "" if self._write else "; --write puts the proofs in"
            say(f"Job {folder.id}. " + (f"The patch is {folder.patch}{hint}." * self._unwritten))
        if self.interrupted:
            return 130
        return 2 if self.complained else 0 if self.tally.all_solved else 1


@contextlib.contextmanager
def _interruptible(call: Call, printer: Printer) -> Iterator[None]:
    """The first Ctrl-C keeps what is proved. The second leaves at once."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        printer.interrupted = True
        call.interrupt()

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def run(flags: argparse.Namespace) -> int:
    printer = Printer(flags)
    config = configure(read_layers(_options(flags)), trust=flags.trust_base_url)
    files = wanted_files(_paths(flags), printer.complain)
    if not files:
        return printer.finish(None)
    folder = JobFolder.create(flags.out)
    with Link.open(config.checkers) as link:
        if folder.save_targets(targets(files, printer.complain)):
            order = jobs.Prove(
                job=folder.id,
                folder=str(folder.path),
                settings=config.settings,
                checkers=config.checkers,
                keys=config.keys,
            )
            call = link.call(order)
            with _interruptible(call, printer):
                for notice in call:
                    printer.take(notice, folder)
    return printer.finish(folder)
