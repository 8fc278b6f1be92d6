"""Carries a job of any kind from what was asked to its last notice."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from messages.base import ProofhiveError
from messages.notices import Complaint, JobEnded, Notice
from messages.orders import Start
from messages.settings import Model
from proofhive.jobs.folder import JobFolder, JobRecord
from proofhive.jobs.host import HostConnection, HostRequest, in_ray_job
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import Config, keys_for
from proofhive.targets.lean import Complain, Selection


class ClientJob:
    """Each kind of job says what it does with a notice, and how it stands at the end."""

    def __init__(self, folder: JobFolder, record: JobRecord, keys: Mapping[str, str]) -> None:
        self.folder, self.record = folder, record
        self.is_stopped = False
        self._keys = dict(keys)
        self._call: HostRequest | None = None

    @classmethod
    def begin(
        cls,
        selection: Selection,
        options: Mapping[str, Any],
        config: Config,
        *,
        out: str | None,
        **fields: Any,
    ) -> Self:
        """`fields` are the record's."""
        folder = JobFolder.create(out)
        record = JobRecord(
            job=folder.id,
            at=time.time(),
            folder=os.fsencode(Path.cwd()).decode(errors="replace"),
            selection=selection,
            options={k: v for k, v in options.items() if k in ("provider", "base_url") and v},
            settings=config.settings,
            checkers=config.checkers,
            in_ray_job=in_ray_job(),
            **fields,
        )
        folder.save_record(record)
        return cls(folder, record, config.keys)

    @classmethod
    def again(cls, folder: JobFolder, *, trust: bool) -> Self:
        """Keys are never stored, so they are looked for as they were when the job began."""
        record, own = folder.record(), folder.is_own
        if not own and record.team != "prover":
            raise ProofhiveError(
                f"Job {record.job} came from elsewhere, and could name any file or program here; "
                "start it afresh."
            )
        home = Path(record.folder) if own and Path(record.folder).is_dir() else Path.cwd()
        layers = read_layers(record.options if own else {}, folder=home)
        work = cls(folder, record.model_copy(update={"write": record.write and own}), {})
        work._keys = keys_for(work.models(), layers, trust=trust)
        return work

    def models(self) -> Iterable[Model]:
        return self.record.settings.models.values()

    def keep(self, **changes: Any) -> None:
        self.record = self.record.model_copy(update=changes)
        self.folder.save_record(self.record)

    def prepare_again(self, complain: Complain) -> None:
        if self.record.targets is None:
            raise ProofhiveError(
                f"Job {self.record.job} ended before it had targets; start it afresh."
            )
        for message in self.record.complaints:
            complain(message)

    def stop(self) -> None:
        """What is found so far is still reported. Any thread may call this."""
        self.is_stopped = True
        if self._call:
            self._call.interrupt()

    def _open(self) -> None:
        """Called before the first notice."""

    def _take(self, notice: Notice) -> Iterable[str]:
        """Keep what a notice brings. Yields what went wrong."""
        return ()

    def _close(self) -> tuple[bool, dict[str, int]]:
        """Whether no run is left for `resume`, and the count of each status."""
        raise NotImplementedError

    def _order(self) -> Start:
        record = self.record
        first = next(self.folder.targets()) if record.team == "prover" else None
        return Start(
            job=record.job,
            team=record.team,
            is_sweep=record.is_sweep,
            versions={"lean": first.source.workspace.toolchain.version} if first else {},
            folder=str(self.folder.path),
            settings=record.settings,
            checkers=record.checkers,
            keys=self._keys,
        )

    def notices(self, link: HostConnection) -> Iterator[Notice]:
        ended = not self.record.targets
        if self.record.targets and not self.is_stopped:
            self._open()
            self._call = link.call(self._order())
            if self.is_stopped:
                self.stop()
            for notice in self._call:
                yield from (Complaint(message=message) for message in self._take(notice))
                ended |= isinstance(notice, JobEnded) and not notice.stopped
                yield notice
        is_whole, statuses = self._close()
        with contextlib.suppress(ProofhiveError):  # A full disk has been reported already.
            self.keep(finished=ended and is_whole, statuses=statuses)
