"""The Python client. Ray runs in a process of its own, so the caller's Ray is never touched."""

import atexit
import contextlib
import functools
import os
import re
import textwrap
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, Unpack

from lean_pool.project.sources import Projects, check_text, read_text
from messages import targets
from messages.base import ProofhiveError
from messages.notices import CandidatesChecked, Complaint, Finished, Notice
from messages.orders import CheckCandidates
from messages.settings import BackendChoice
from proofhive.client.arguments import Options, Target, located, settled, sorted_out, split_options
from proofhive.client.job import Job, public
from proofhive.client.results import Check, Result, Results, Verification
from proofhive.jobs import verify as verification
from proofhive.jobs.base import ClientJob
from proofhive.jobs.host import HostConnection
from proofhive.jobs.prove import ProveJob
from proofhive.sweeps.comparison import Comparison
from proofhive.targets.lean import TEXT, Selection, TargetFinder, wanted_files

ProofhiveError.__module__ = "proofhive"

Folder = str | os.PathLike[str] | None


def _tactics(candidate: str) -> str:
    """A candidate may be indented, and may start with `by`."""
    text = candidate.replace("\r\n", "\n").encode(errors="replace").decode()
    bare = re.sub(r"\A\s*by(?=\s)", lambda found: re.sub(r"\S", " ", found[0]), text)
    return textwrap.dedent(bare).strip()


def _one(
    target: Target, selection: Selection, backend: BackendChoice, *, pin: bool
) -> targets.Target:
    path, line = located(target)
    if path is None:
        source = TargetFinder(selection, backend, pin=pin).of_text(1, str(target))
        return targets.Target(file=TEXT, source=source)
    source = Projects(backend, pin=pin).source(path, read_text(path))
    return targets.Target(file=str(path), source=source, lines=() if line is None else (line,))


class Client:
    """Starts a team on first use, or uses the one that `proofhive up` left running.

    `address` is that of a Ray cluster which this machine is a node of. `options` hold for every
    call that does not give its own.
    """

    def __init__(self, address: str | None = None, **options: Unpack[Options]) -> None:
        self._address, self._options = address, options
        self._link: HostConnection | None = None
        self._lock = threading.Lock()
        self._jobs: weakref.WeakSet[Job] = weakref.WeakSet()
        self._sweeps: weakref.WeakSet[ClientJob] = weakref.WeakSet()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancel this client's jobs, keep what they proved, and end the team if it is its own."""
        for sweep in list(self._sweeps):
            sweep.stop()
        running = list(self._jobs)
        for job in running:
            job.cancel()
        try:
            for job in running:
                with contextlib.suppress(ProofhiveError):
                    job.result()
        finally:
            with self._lock:
                self._is_closed = True
                atexit.unregister(self._let_go)
                self._let_go()

    def _let_go(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def _team(self, checkers: int | None) -> HostConnection:
        with self._lock:
            if self._is_closed:
                raise ProofhiveError("This client is closed.")
            if not self._link or not self._link.answers():
                self._let_go()
                self._link = HostConnection.open(checkers, self._address)
                atexit.register(self._let_go)
            return self._link

    def _begin(
        self, targets: Target | Iterable[Target], given: Mapping[str, Any], write: bool, out: Folder
    ) -> tuple[ProveJob, Generator[Notice, None, None]]:
        options, (paths, texts) = {**self._options, **given}, sorted_out(targets)
        config, selection = settled(options, paths)
        said: list[str] = []
        files = wanted_files(paths, said.append)
        if said and not files and not texts:
            raise ProofhiveError(" ".join(said))
        link = self._team(config.checkers)
        work = ProveJob.begin(
            selection, options, config, out=os.fspath(out) if out else None, write=write
        )
        work.prepare(files, texts, said, lambda _: None)

        def notices() -> Generator[Notice, None, None]:
            yield from (Complaint(message=message) for message in work.record.complaints)
            with work.folder.claimed():
                yield from work.notices(link)

        return work, notices()

    def submit(
        self,
        targets: Target | Iterable[Target],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Job:
        """Start a job. This returns once the targets are read and their imports built."""
        job = Job(*self._begin(targets, options, write, out))
        self._jobs.add(job)
        return job

    def prove(
        self,
        targets: Target | Iterable[Target],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Results:
        """Close the holes of Lean text, files, folders or data sets."""
        job = self.submit(targets, write=write, out=out, **options)
        try:
            return job.result()
        finally:
            job.cancel()

    def prove_many(
        self,
        targets: Iterable[Target],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Iterator[Result]:
        """Each hole's result as it becomes final. None is kept in memory.

        A text's `row` is its place among the targets, from 1. If some input was bad,
        ProofhiveError is raised after the last result. Leaving the loop stops the job.
        """
        problems = []
        with contextlib.closing(self._begin(targets, options, write, out)[1]) as notices:
            for notice in notices:
                if isinstance(notice, Finished):
                    yield from map(public, notice.results)
                elif isinstance(notice, Complaint):
                    problems.append(notice.message)
        if problems:
            raise ProofhiveError(" ".join(problems))

    def check(
        self, target: Target, candidates: Iterable[str], **options: Unpack[Options]
    ) -> list[Check]:
        """Lean's word on each tactic block, in order, for a text or `FILE[:LINE]` with one hole."""
        texts = [candidates] if isinstance(candidates, str) else list(candidates)
        config, selection = settled({**self._options, **options, "provider": "none"})
        link, unique = self._team(config.checkers), tuple(dict.fromkeys(map(_tactics, texts)))
        order = CheckCandidates(
            target=_one(target, selection, config.settings.backend, pin=True),
            candidates=unique,
            settings=config.settings,
            checkers=config.checkers,
        )
        (judged,) = link.ask(order)
        assert isinstance(judged, CandidatesChecked)
        found = dict(zip(unique, judged.judgements, strict=True))
        return [Check(**dict(found[_tactics(text)]) | {"candidate": text}) for text in texts]

    def verify(
        self, original: Target, candidate: Target, **options: Unpack[Options]
    ) -> Verification:
        """Whether a whole file or text proves all that the original states. It needs no team."""
        config, selection = settled({**self._options, **options, "provider": "none"})
        path = located(candidate)[0]
        text = read_text(path) if path else check_text("The candidate", str(candidate))
        target = _one(original, selection, config.settings.backend, pin=False)
        return verification.verify(target.file, target.source, text, config.settings)

    def sweep(
        self,
        spec: str | os.PathLike[str] | Mapping[str, Any],
        *,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Comparison:
        """Run a sweep, from a spec's file or from the same as a dict, and return its verdict."""
        from proofhive.sweeps import arms
        from proofhive.sweeps import job as work
        from proofhive.sweeps.spec import parse_spec, read_spec

        given, about, trust = split_options({**self._options, **options})
        is_users = isinstance(spec, Mapping)
        if isinstance(spec, Mapping):
            parsed = parse_spec({**spec, **about}, "The spec")
        else:
            parsed = read_spec(Path(spec), about)
        lineup = arms.line_up(parsed, given, trust=trust, is_users=is_users)
        link, problems = self._team(lineup.config.checkers), list[str]()
        sweep = work.SweepJob.begin(
            work.selection_of(parsed), given, lineup.config, out=os.fspath(out) if out else None,
            team=lineup.team, is_sweep=True,
        )  # fmt: skip
        self._sweeps.add(sweep)
        with sweep.folder.claimed():
            sweep.prepare(parsed, lineup, problems.append)
            problems += (n.message for n in sweep.notices(link) if isinstance(n, Complaint))
        if not (found := sweep.comparison()):
            raise ProofhiveError(" ".join(problems))
        return found.model_copy(update={"remarks": (*problems, *found.remarks)})


@functools.cache
def _shared() -> Client:
    return Client()


def prove(
    targets: Target | Iterable[Target],
    *,
    write: bool = False,
    out: Folder = None,
    **options: Unpack[Options],
) -> Results:
    """`Client.prove`, on a team that stays until Python exits."""
    return _shared().prove(targets, write=write, out=out, **options)
