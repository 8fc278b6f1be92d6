"""SorryDB's list of tasks, and its list of proofs."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from actors.system.announce import announce
from actors.system.files import read_unicode, write_lines
from actors.system.git import git
from lean_pool.project.folders import project_of
from lean_pool.project.sources import read_text
from messages.base import ProofhiveError
from proofhive.jobs.folder import JobFolder
from proofhive.targets.datasets import MAX_ARRAY_BYTES
from supervisors.prover.settled_files import latest_settlements

TASKS, PROOFS = "sorrydb_tasks.jsonl", "sorrydb_proofs.json"


class _Repository(BaseModel):
    remote: str = ""
    commit: str = ""


class _Location(BaseModel):
    path: str
    start_line: int = Field(ge=1)
    start_column: int = Field(ge=0)
    end_line: int
    end_column: int


class _Sorry(BaseModel):
    repo: _Repository
    location: _Location


class Task(BaseModel):
    record: dict[str, Any]
    """As the list has it, since its id is a hash of all of it."""
    path: str
    line: int
    column: int


def _records(path: Path) -> list[Any] | None:
    """None if the file is no such list. What is wrong with it is then said of a data set."""
    if (
        path.suffix.lower() != ".json"
        or not path.is_file()
        or path.stat().st_size > MAX_ARRAY_BYTES
    ):
        return None
    with contextlib.suppress(ProofhiveError, ValueError, RecursionError):
        found = json.loads(read_unicode(path))
        if isinstance(found, dict) and isinstance(records := found.get("sorries"), list):
            return records
    return None


def _checkout(project: str | None) -> tuple[Path, str]:
    """Its folder, and its commit if git knows it."""
    folder = Path(project or project_of(Path.cwd()) or ".").resolve()
    try:
        top, commit = git(folder, "rev-parse", "--show-toplevel", "HEAD").splitlines()
    except ProofhiveError:
        return folder, ""
    return Path(top), commit


def _task(record: Any, sorry: _Sorry, top: Path) -> Task | None:
    """If the checkout has that `sorry`."""
    at, path = sorry.location, (top / sorry.location.path).resolve()
    if not (path.is_relative_to(top) and path.suffix == ".lean" and path.is_file()):
        return None
    line = "".join(read_text(path).split("\n")[at.start_line - 1 : at.start_line])
    if at.end_line != at.start_line or line[at.start_column : at.end_column] not in (
        "sorry",
        "admit",
    ):
        return None
    return Task(record=record, path=str(path), line=at.start_line, column=at.start_column)


def _tasks(path: Path, records: Sequence[Any], project: str | None) -> list[Task]:
    (top, commit), sorries = _checkout(project), []
    for number, record in enumerate(records, 1):
        try:
            sorries.append(_Sorry.model_validate(record))
        except ValidationError as error:
            first = error.errors()[0]
            why = f"{'.'.join(map(str, first['loc']))} {first['msg'].lower()}".strip()
            raise ProofhiveError(f"{path}: task {number} is not SorryDB's: {why}.") from None
    pairs = zip(records, sorries, strict=True)
    ours = [
        (record, sorry)
        for record, sorry in pairs
        if commit.startswith(sorry.repo.commit.lower()) or not commit
    ]
    tasks = [task for record, sorry in ours if (task := _task(record, sorry, top))]
    if not tasks:
        first_task = (
            f"; its first is for {sorries[0].repo.remote} at {sorries[0].repo.commit}"
            if sorries
            else ""
        )
        raise ProofhiveError(f"{path} has no task for the checkout in {top}{first_task}.")
    if len(tasks) < len(records):
        announce(
            f"Of the {len(records)} tasks in {path}, {len(records) - len(ours)} are for another "
            f"commit, and {len(ours) - len(tasks)} are at no `sorry` in {top}; they are left out."
        )
    return tasks


def expanded(paths: Sequence[str], project: str | None) -> tuple[list[str], list[Task]]:
    """With the places of its tasks in this checkout for each list of tasks."""
    places, tasks = list[str](), list[Task]()
    for path in paths:
        if (records := _records(Path(path))) is None:
            places.append(path)
            continue
        tasks += (found := _tasks(Path(path), records, project))
        shown = (Path(task.path) for task in found)
        near = (
            each.relative_to(Path.cwd()) if each.is_relative_to(Path.cwd()) else each
            for each in shown
        )
        places += (f"{file}:{t.line}:{t.column}" for file, t in zip(near, found, strict=True))
    return places, tasks


def keep(folder: Path, tasks: Sequence[Task]) -> None:
    if tasks:
        write_lines(folder / TASKS, (task.model_dump_json() for task in tasks))


def write_proofs(folder: JobFolder) -> None:
    """Each is the exact text for its span, or null."""
    if not (folder.path / TASKS).exists():
        return
    files = latest_settlements(folder.log) if folder.log.exists() else ()
    proofs = {(f.path, r.line, r.column): r.replacement for f in files for r in f.results}
    tasks = map(Task.model_validate_json, (folder.path / TASKS).read_bytes().splitlines())
    listed = [{"sorry": t.record, "proof": proofs.get((t.path, t.line, t.column))} for t in tasks]
    write_lines(folder.path / PROOFS, [json.dumps(listed, indent=1, ensure_ascii=False)])
