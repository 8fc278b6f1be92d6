"""What a job is about, as the user said it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from lean_pool.project.folders import project_of
from messages.base import ProofhiveError
from proofhive.settings.options import RowOptions
from proofhive.targets import datasets
from proofhive.targets.spots import spot_of

Complain = Callable[[str], None]


def is_data_set(path: Path) -> bool:
    return path.suffix.lower() in datasets.SUFFIXES and not path.is_dir()


class Selection(RowOptions):
    """It is stored with the job."""

    paths: tuple[str, ...] = ()
    attempts: int = 1
    changed_since: str | None = None
    completions: str | None = None
    takes_all: bool = False
    """Each row has as many attempts as it has completions."""

    @classmethod
    def of(cls, paths: Sequence[str], rows: RowOptions, attempts: int = 1) -> Self:
        files = [path for path in paths if not is_data_set(spot_of(path).path)]
        if attempts > 1 and files:
            raise ProofhiveError(f"--attempts is for data sets, and {files[0]} is not one.")
        if rows.project and not Path(rows.project).is_dir():
            raise ProofhiveError(f"--project {rows.project} is not a folder.")
        if rows.project and not project_of(Path(rows.project).resolve()):
            raise ProofhiveError(f"--project {rows.project} has no lakefile.toml or .lean.")
        return cls(
            paths=tuple(os.fsencode(path).decode(errors="replace") for path in paths),
            attempts=attempts,
            **{name: getattr(rows, name) for name in RowOptions.model_fields},
        )
