"""A job of any kind, as its client carries it from what was asked to its last notice."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from actors.system.announce import announce
from actors.system.deadline import Deadline, OutOfTimeError
from messages.base import ProofhiveError
from messages.chat import Network
from messages.notices import Complaint, JobEnded, Notice
from messages.orders import Start
from messages.settings import LogLevel, Model, Provider
from proofhive.jobs.folder import JobFolder, JobRecord
from proofhive.jobs.host import HostConnection, HostRequest, in_ray_job
from proofhive.jobs.storage import trim_jobs
from proofhive.settings.layers import read_layers
from proofhive.settings.providers import keys_for, workspace_of
from proofhive.settings.resolve import Config, merged
from proofhive.targets.lean import TargetFinder
from proofhive.targets.selection import Complain, Selection
from supervisors.teams import spec_of


def _network(workspace: str) -> Network:
    from actors.llm.network import users_network  # Not at the top: it is slow to import.

    return users_network(workspace)


class ClientJob:
    """Each kind of job says how it is prepared, what it does with a notice, and how it stands.

    `complain` is told of each piece of bad input that the job goes on without.
    """

    def __init__(self, folder: JobFolder, record: JobRecord, complain: Complain) -> None:
        self.folder, self.record, self.complain = folder, record, complain
        self.is_stopped = self.is_out_of_time = False
        self.deadline = Deadline()
        self._keys: Mapping[Provider, str] = {}
        self._workspace = ""
        self._log_level: LogLevel = "info"
        self._request: HostRequest | None = None
        self._complaints: list[str] = []

    @classmethod
    def _create(
        cls,
        config: Config,
        selection: Selection,
        complain: Complain,
        out: str | None,
        earlier: JobFolder | None = None,
        /,
        **record_fields: Any,
    ) -> Self:
        """An `earlier` job's record is replaced only once the new targets are saved."""
        if out and in_ray_job() and Path(out).resolve().is_relative_to(Path.cwd()):
            announce(f"--out {out} would not outlive this Ray job, so the usual folder is used.")
            out = None
        folder = earlier or JobFolder.create(out)
        record = JobRecord(
            job=folder.id,
            team=config.team,
            at=time.time(),
            folder=os.fsencode(Path.cwd()).decode(errors="replace"),
            selection=selection,
            options={k: v for k, v in config.given.items() if k in ("provider", "base_url") and v},
            settings=config.settings,
            checkers=config.options.jobs,
            in_ray_job=in_ray_job(),
            **record_fields,
        )
        if not earlier:
            folder.save_record(record)
            trim_jobs()
        job = cls(folder, record, complain)
        job._keys, job._workspace = config.keys, config.workspace
        job.deadline, job._log_level = Deadline(config.options.time_limit), config.options.log_level
        return job

    @classmethod
    def resumed(
        cls, folder: JobFolder, given: Mapping[str, Any], complain: Complain, *, write: bool
    ) -> Self:
        """Keys are never stored, so they are looked for as they were when the job began."""
        record, is_own = folder.record(), folder.is_own
        if not is_own and not spec_of(record.team).can_resume_from_elsewhere:
            raise ProofhiveError(
                f"Job {record.job} came from elsewhere, and could name any file or program here; "
                "start it afresh."
            )
        budget = {name: given[name] for name in ("max_cost", "max_tokens") if name in given}
        if budget and not (record.is_sweep or record.settings.is_evaluation):
            raise ProofhiveError("Only a sweep or an evaluation can be given a new budget.")
        changes = {
            "write": write or (record.write and is_own),
            "checkers": given.get("jobs") or record.checkers,
            "in_ray_job": record.in_ray_job or in_ray_job(),
            "settings": record.settings.with_calls(**budget),
            "finished": False,
            "is_delivered": False,
        }
        job = cls(folder, record.model_copy(update=changes), complain)
        home = Path(record.folder) if is_own and Path(record.folder).is_dir() else Path.cwd()
        layers = read_layers({**record.options, **given} if is_own else given, home)
        job._keys, job._workspace = keys_for(job._models(), layers), workspace_of(layers)
        job.deadline = Deadline(given.get("time_limit"))
        job._log_level = merged(layers, {}).log_level
        return job

    def _at_deadline(self) -> None:
        if not self.is_stopped:
            self.is_out_of_time = self.deadline.has_run_out
            self.stop()

    def _models(self) -> Iterable[Model]:
        return self.record.settings.models.values()

    def _update_record(self, **changes: Any) -> None:
        self.record = self.record.model_copy(update=changes)
        self.folder.save_record(self.record)

    def _complain_of_input(self, message: str) -> None:
        """The complaint is kept, and made again whenever the job is resumed."""
        self._complaints.append(message)
        self.complain(message)

    def prepare(self) -> None:
        """Make ready what the host will read from the job's folder, unless it is stopped first."""
        try:
            with self.deadline.applied():
                self._prepare()
        except OutOfTimeError:
            self._at_deadline()

    def _prepare(self) -> None:
        if self.record.targets is None:
            count = self._save_targets()
            self._update_record(targets=count, complaints=tuple(self._complaints))
            return
        for message in self.record.complaints:
            self.complain(message)
        if self.folder.has_lean_targets:
            if not self.record.is_sweep:
                self.folder.expect_targets(self.record.targets)
            finder = TargetFinder(self.record.selection, self.record.settings.backend)
            trusted = self.folder.is_own
            self.folder.save_targets(
                finder.renewed(target, trusted=trusted) for target in self.folder.targets()
            )

    def _save_targets(self) -> int:
        """Returns their number."""
        raise ProofhiveError(f"Job {self.record.job} ended before it had targets; start it afresh.")

    def stop(self) -> None:
        """What is found so far is still reported. Any thread may call this."""
        self.is_stopped = True
        self.deadline.end()
        if self._request:
            self._request.interrupt()

    def _is_delivered(self) -> bool:
        """Once the notices have ended."""
        return False

    def _begin(self) -> None:
        """Called before the first notice."""

    def _take(self, notice: Notice) -> Iterable[str]:
        """Keep what a notice brings. Yields what went wrong."""
        return ()

    def _end(self) -> tuple[bool, dict[str, int]]:
        """Whether no run is left for `resume`, and the count of each status."""
        raise NotImplementedError

    def _stop_for(self, error: ProofhiveError) -> list[str]:
        """For results that cannot be saved. Returns the complaint, if it is the first."""
        complaints = [] if self.is_stopped else [str(error)]
        self.stop()
        return complaints

    def order(self) -> Start:
        record = self.record
        first = next(self.folder.targets(), None) if self.folder.has_lean_targets else None
        return Start(
            job=record.job,
            team=record.team,
            is_sweep=record.is_sweep,
            versions={"lean": first.source.workspace.toolchain.version} if first else {},
            folder=str(self.folder.path),
            settings=record.settings,
            checkers=record.checkers,
            log_level=self._log_level,
            keys=dict(self._keys),
            network=_network(self._workspace) if self._keys else Network(),
        )

    def notices(self, host: HostConnection) -> Iterator[Notice]:
        has_ended = self.record.targets == 0
        if self.record.targets and not self.is_stopped:
            with contextlib.suppress(ProofhiveError):
                self._update_record(is_delivered=False)
            self._begin()
            self._request = host.request(self.order())
            if self.is_stopped:
                self.stop()
            with self.deadline.watched(self._at_deadline):
                for notice in self._request:
                    yield from (Complaint(message=message) for message in self._take(notice))
                    has_ended |= isinstance(notice, JobEnded) and not notice.stopped
                    yield notice
        is_whole, statuses = self._end()
        with contextlib.suppress(ProofhiveError):  # A full disk has been reported already.
            ending = {"finished": has_ended and is_whole, "is_delivered": self._is_delivered()}
            self._update_record(statuses=statuses, **ending)
