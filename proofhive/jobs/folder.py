"""A job's folder: what was asked, its targets, log, results and patch."""

import contextlib
import fcntl
import os
import secrets
import time
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, JsonValue, ValidationError

from actors.system.files import write_lines, writing
from actors.system.folders import state_folder
from messages.base import Message, ProofhiveError
from messages.log import FORMAT
from messages.notices import FileSettled
from messages.settings import Settings
from messages.targets import TARGETS_NAME, Action, Target
from proofhive.jobs.patches import diff
from proofhive.targets.selection import Selection
from supervisors.eventlog import LOG_NAME, read_header, read_lines
from supervisors.teams import spec_of

RECORD, RESULTS, PATCH, PROOFS = "job.json", "results.jsonl", "patch.diff", "proofs.jsonl"
SCORES, FETCHED = "scores.json", "fetched"


class JobRecord(Message):
    """All that it takes to go on with a job. It holds no key."""

    format: int = FORMAT
    job: str
    at: float
    folder: str
    """Where the command ran."""
    selection: Selection
    team: str = "prover"
    is_sweep: bool = False
    output: str | None = None
    """Where the user wants the notebook."""
    overwrite: bool = False
    options: dict[str, JsonValue]
    """As the command gave them."""
    settings: Settings
    checkers: int | None = None
    write: bool = False
    is_repair: bool = False
    shortens: bool = False
    keeps_partial: bool = False
    in_ray_job: bool = False
    is_delivered: bool = False
    """Its proofs or its notebook have reached the user's files, or the program that asked."""
    patch_folder: str | None = None
    """Where the patch applies, if some file is not below `folder`."""
    targets: int | None = None
    """None until they have all been saved."""
    complaints: tuple[str, ...] = ()
    left_out: int = 0
    """The rows of data sets that could not be made targets."""
    finished: bool = False
    statuses: dict[str, int] = Field(default_factory=dict)

    @property
    def action(self) -> Action:
        """In a job of the prover's."""
        if self.settings.is_evaluation:
            return "evaluate"
        return "repair" if self.is_repair else "shorten" if self.shortens else "prove"

    @property
    def command(self) -> str:
        if self.is_sweep:
            return "sweep"
        return self.action if self.action != "prove" else spec_of(self.team).command


class JobLocation(Message):
    """A job on a cluster prints this line, since its log is all that `fetch` can ask Ray for."""

    event: Literal["job_location"] = "job_location"
    job: str
    folder: str


class Proof(Message):
    """A line of proofs.jsonl."""

    file: str
    row: int
    name: str
    attempt: int
    solved: bool
    lean4_code: str


def jobs_folder() -> Path:
    return state_folder() / "jobs"


@dataclass(frozen=True)
class JobFolder:
    id: str
    path: Path

    @property
    def log(self) -> Path:
        return self.path / LOG_NAME

    @property
    def patch(self) -> Path:
        return self.path / PATCH

    @property
    def is_own(self) -> bool:
        """Another's job may name any program as Lean, and any address as the model's."""
        return os.path.lexists(jobs_folder() / self.id) and not (self.path / FETCHED).exists()

    @classmethod
    def create(cls, out: str | None) -> Self:
        job = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        listed = jobs_folder() / job
        folder = cls(job, Path(out).absolute() if out else listed)
        for name in (LOG_NAME, RESULTS, PATCH, PROOFS, RECORD, TARGETS_NAME):
            if (folder.path / name).exists():
                raise ProofhiveError(
                    f"{out} already holds a job's {name}; choose another --out, "
                    f"or go on with `proofhive resume {out}`."
                )
        try:
            listed.parent.mkdir(parents=True, exist_ok=True)
            folder.path.mkdir(parents=True, exist_ok=True)
            if out:
                listed.symlink_to(folder.path)
        except OSError as error:
            raise ProofhiveError(f"{error.filename} cannot be made: {error.strerror}.") from error
        return folder

    @classmethod
    def find(cls, job: str) -> Self:
        given = Path(job).parent if job.endswith(LOG_NAME) else Path(job)
        for path in (given, jobs_folder() / job):
            if (path / RECORD).is_file():
                return cls(cls("", path).record().job, path.resolve())
            if (path / LOG_NAME).is_file():
                return cls(read_header(path / LOG_NAME).job, path.resolve())
        raise ProofhiveError(f"{job} is neither a job's id nor a folder with {LOG_NAME} in it.")

    def record(self) -> JobRecord:
        path = self.path / RECORD
        try:
            record = JobRecord.model_validate_json(path.read_bytes())
        except OSError as error:
            raise ProofhiveError(f"{path} cannot be read: {error.strerror}.") from error
        except ValidationError as error:
            raise ProofhiveError(f"{path} is damaged, or needs a newer proofhive.") from error
        if record.format > FORMAT:
            raise ProofhiveError(f"{path} has format {record.format}; it needs a newer proofhive.")
        return record

    def save_record(self, record: JobRecord) -> None:
        write_lines(self.path / RECORD, [record.model_dump_json(indent=1)])

    @contextlib.contextmanager
    def _locked(self, how: int) -> Iterator[bool]:
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, how | fcntl.LOCK_NB)
            except BlockingIOError:
                yield False
            else:
                yield True
        finally:
            os.close(descriptor)

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """One client at a time works on a job."""
        with self._locked(fcntl.LOCK_EX) as held:
            if not held:
                raise ProofhiveError(f"Job {self.id} is running; stop it before you resume it.")
            yield

    def is_running(self) -> bool:
        with self._locked(fcntl.LOCK_SH) as held:
            return not held

    @property
    def has_lean_targets(self) -> bool:
        return (self.path / TARGETS_NAME).exists()

    def save_targets(self, targets: Iterable[Target]) -> int:
        return write_lines(self.path / TARGETS_NAME, (each.model_dump_json() for each in targets))

    def targets(self) -> Iterator[Target]:
        path = self.path / TARGETS_NAME
        for number, (_, line) in enumerate(read_lines(path), 1):
            try:
                yield Target.model_validate_json(line)
            except ValidationError as error:
                raise ProofhiveError(f"{path} is damaged at line {number}.") from error

    def unsettled(self, settled: Collection[int]) -> Iterator[Target]:
        """The targets whose numbers are not among these."""
        lines = read_lines(self.path / TARGETS_NAME) if self.has_lean_targets else ()
        others = (line for number, (_, line) in enumerate(lines) if number not in settled)
        return map(Target.model_validate_json, others)

    def expect_targets(self, count: int) -> None:
        path = self.path / TARGETS_NAME
        if (found := sum(1 for _ in read_lines(path))) != count:
            raise ProofhiveError(f"{path} is damaged: it has {found} of its {count} targets.")

    def clear_results(self) -> None:
        """The log has them all, and a job that goes on reports them again."""
        for name in (RESULTS, PATCH, PROOFS):
            (self.path / name).unlink(missing_ok=True)

    def _append(self, name: str, text: str) -> None:
        path = self.path / name
        with writing(path), path.open("a", encoding="utf-8", newline="") as file:
            file.write(text)

    def save(self, settled: FileSettled, folder: str) -> None:
        """The patch is for applying in `folder`."""
        self._append(RESULTS, "".join(each.model_dump_json() + "\n" for each in settled.results))
        if not settled.row:
            self._append(PATCH, diff(settled, folder))
        elif settled.patched:
            proof = Proof(
                file=settled.file,
                row=settled.row.number,
                name=settled.row.name,
                attempt=settled.row.attempt,
                solved=settled.is_solved,
                lean4_code=settled.patched,
            )
            self._append(PROOFS, proof.model_dump_json() + "\n")
