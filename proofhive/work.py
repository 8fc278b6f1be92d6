"""Carries a job from what was asked to its last notice, for the command line and the client."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from messages import jobs
from messages.base import ProofhiveError
from proofhive import edits
from proofhive.config import Config, keys_for
from proofhive.link import Call, Link, in_ray_job
from proofhive.options import read_layers
from proofhive.report import Tally
from proofhive.store import JobFolder, Record
from proofhive.targets import Complain, Finder, Selection, Wanted, wanted_files
from supervisors.prover.notes import settlements


class Work:
    def __init__(self, folder: JobFolder, record: Record, keys: Mapping[str, str]) -> None:
        self.folder, self.record = folder, record
        self.tally = Tally()
        self.has_unwritten = self.is_stopped = False
        self._keys = dict(keys)
        self._call: Call | None = None

    @classmethod
    def begin(
        cls,
        selection: Selection,
        options: Mapping[str, Any],
        config: Config,
        *,
        out: str | None,
        write: bool,
    ) -> Self:
        folder = JobFolder.create(out)
        record = Record(
            job=folder.id,
            at=time.time(),
            folder=os.fsencode(Path.cwd()).decode(errors="replace"),
            selection=selection,
            options={k: v for k, v in options.items() if k in ("provider", "base_url") and v},
            settings=config.settings,
            checkers=config.checkers,
            write=write,
            in_ray_job=in_ray_job(),
        )
        folder.save_record(record)
        return cls(folder, record, config.keys)

    @classmethod
    def again(cls, folder: JobFolder, *, trust: bool) -> Self:
        """Keys are never stored, so they are looked for as they were when the job began."""
        record, own = folder.record(), folder.is_own
        home = Path(record.folder) if own and Path(record.folder).is_dir() else Path.cwd()
        layers = read_layers(record.options if own else {}, folder=home)
        keys = keys_for(record.settings.models.values(), layers, trust=trust)
        return cls(folder, record.model_copy(update={"write": record.write and own}), keys)

    def _keep(self, **changes: Any) -> None:
        self.record = self.record.model_copy(update=changes)
        self.folder.save_record(self.record)

    def prepare(
        self,
        files: Sequence[Wanted],
        texts: Iterable[tuple[int, str]],
        said: Sequence[str],
        complain: Complain,
    ) -> None:
        """Save the targets. `said` holds the complaints so far."""
        complaints = list(said)

        def note(message: str) -> None:
            complaints.append(message)
            complain(message)

        count = self.folder.save_targets(Finder(self.record.selection, note).targets(files, texts))
        self._keep(targets=count, complaints=tuple(complaints))

    def prepare_again(self, complain: Complain) -> None:
        record = self.record
        if record.targets is not None:
            for message in record.complaints:
                complain(message)
            finder, own = Finder(record.selection, complain), self.folder.is_own
            self.folder.save_targets(finder.renewed(t, trusted=own) for t in self.folder.targets())
            return
        if not record.selection.paths or not Path(record.folder).is_dir():
            raise ProofhiveError(f"Job {record.job} ended before it had targets; start it afresh.")
        with contextlib.chdir(record.folder):
            said: list[str] = []
            files = wanted_files(record.selection.paths, said.append)
            for message in said:
                complain(message)
            self.prepare(files, (), said, complain)

    def stop(self) -> None:
        """What is proved is still reported. Any thread may call this."""
        self.is_stopped = True
        if self._call:
            self._call.interrupt()

    def _take(self, settled: jobs.FileSettled, earlier: edits.Versions) -> Iterator[str]:
        """Keep a target's results. Yields what went wrong."""
        yield from settled.complaints
        self.tally.add(settled)
        written = False
        if self.record.write and not settled.row:
            try:
                edits.write(settled, Path(settled.path), earlier)
                written = True
            except ProofhiveError as error:
                yield str(error)
        self.has_unwritten |= bool(settled.patched) and not settled.row and not written
        try:
            self.folder.save(settled, self.record.folder)
        except ProofhiveError as error:
            if not self.is_stopped:
                yield str(error)
            self.stop()

    def notices(self, link: Link) -> Iterator[jobs.Notice]:
        record, ended = self.record, not self.record.targets
        if record.targets and not self.is_stopped:
            earlier = edits.versions(settlements(self.folder.log) if record.write else ())
            self.folder.clear_results()
            order = jobs.Prove(
                job=record.job,
                folder=str(self.folder.path),
                settings=record.settings,
                checkers=record.checkers,
                keys=self._keys,
            )
            self._call = link.call(order)
            if self.is_stopped:
                self.stop()
            for notice in self._call:
                if isinstance(notice, jobs.FileSettled):
                    yield from (jobs.Complaint(message=m) for m in self._take(notice, earlier))
                ended |= isinstance(notice, jobs.JobEnded) and not notice.stopped
                yield notice
        finished = ended and not self.tally.unfinished
        self.record = record.model_copy(update={"finished": finished})
        with contextlib.suppress(ProofhiveError):  # A full disk has been reported already.
            self._keep(statuses=dict(self.tally.statuses))
