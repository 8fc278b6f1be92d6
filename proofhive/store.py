"""A job's folder: its targets, log, results and patch."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lean_pool.folders import state_folder
from messages.base import ProofhiveError
from messages.jobs import TARGETS_NAME, FileSettled, Target
from proofhive.edits import diff
from supervisors.eventlog import LOG_NAME, read_header


@dataclass(frozen=True)
class JobFolder:
    id: str
    path: Path

    @property
    def log(self) -> Path:
        return self.path / LOG_NAME

    @property
    def patch(self) -> Path:
        return self.path / "patch.diff"

    @classmethod
    def create(cls, out: str | None) -> Self:
        job = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        listed = state_folder() / "jobs" / job
        folder = cls(job, Path(out).absolute() if out else listed)
        for name in (LOG_NAME, "results.jsonl", folder.patch.name):
            if (folder.path / name).exists():
                raise ProofhiveError(f"{out} already holds a job's {name}; choose another --out.")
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
        for path in (Path(job), state_folder() / "jobs" / job, Path(job).parent):
            if (path / LOG_NAME).is_file() and (path != Path(job).parent or job.endswith(LOG_NAME)):
                return cls(read_header(path / LOG_NAME).job, path.resolve())
        raise ProofhiveError(f"{job} is neither a job's id nor a folder with {LOG_NAME} in it.")

    def save_targets(self, targets: Iterable[Target]) -> int:
        count = 0
        with (self.path / TARGETS_NAME).open("w", encoding="utf-8") as file:
            for target in targets:
                file.write(target.model_dump_json() + "\n")
                count += 1
        return count

    def save(self, settled: FileSettled) -> None:
        with (self.path / "results.jsonl").open("a", encoding="utf-8") as file:
            file.writelines(result.model_dump_json() + "\n" for result in settled.results)
        with self.patch.open("a", encoding="utf-8", newline="") as file:
            file.write(diff(settled))
