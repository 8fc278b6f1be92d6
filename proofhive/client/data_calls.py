"""The client's calls to the analyst and the notebook team. `Client` documents them."""

import os
import re
import tempfile
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from messages.analyst.tables import ReadOptions
from messages.base import ProofhiveError
from messages.kernel import without_journals
from messages.notices import Complaint, Notice
from proofhive.client.data_options import split
from proofhive.client.data_results import Analysis, Description, Descriptions, Notebook
from proofhive.jobs import analysis, notebook
from proofhive.jobs.base import ClientJob
from proofhive.jobs.single import SingleRunJob
from proofhive.targets.data_files import gather_inputs, need_extra


def _files_and_frames(data: Any) -> tuple[list[str], dict[str, Any]]:
    is_one = isinstance(data, str | os.PathLike) or hasattr(data, "to_parquet")
    listed: Iterable[Any] = [data] if is_one else data
    named = data.items() if isinstance(data, Mapping) else (("", each) for each in listed)
    files, frames = [], dict[str, Any]()
    for name, each in named:
        if isinstance(each, str | os.PathLike):
            files.append(os.fspath(each))
        elif hasattr(each, "to_parquet"):
            usual = f"data_{len(frames) + 1}" if frames else "data"
            frames[re.sub(r"\W", "_", str(name)) or usual] = each
        else:
            raise ProofhiveError(f"A {type(each).__name__} is neither a path nor a DataFrame.")
    return files, frames


def _spelling(reading: Mapping[str, Any] | None) -> ReadOptions:
    if unknown := set(reading or ()) - ReadOptions.model_fields.keys():
        raise ProofhiveError(f"{min(unknown)} is not one of {', '.join(ReadOptions.model_fields)}.")
    try:
        return ReadOptions(**reading or {})
    except ValidationError as error:
        first = error.errors()[0]
        raise ProofhiveError(f"{first['loc'][0]} in `reading`: {first['msg']}.") from error


def describe(data: Any, reading: Mapping[str, Any] | None) -> Descriptions:
    need_extra()
    from actors.analyst.inputs import describe

    files, frames = _files_and_frames(data)
    with tempfile.TemporaryDirectory() as folder:
        inputs = (*gather_inputs(files), *analysis.saved_frames(frames, Path(folder)))
        own = without_journals(inputs)
        found = (describe(Path(each.path), each.name, _spelling(reading)) for each in own)
        return Descriptions(Description(**dict(each)) for each in found)


@dataclass
class DataCall:
    """One call, which another thread may stop. `on_turn` hears each role's line."""

    start: Callable[[ClientJob], Generator[Notice, None, None]]
    options: Mapping[str, Any]
    on_turn: Callable[[str, str], object] = lambda _role, _text: None
    _problems: list[str] = field(default_factory=list)
    _job: SingleRunJob | None = None
    _is_stopped: bool = False

    def stop(self) -> None:
        self._is_stopped = True
        if self._job:
            self._job.stop()

    def _run(self, job: SingleRunJob) -> SingleRunJob:
        self._job = job
        if self._is_stopped:
            job.stop()
        try:
            for notice in self.start(job):
                self._problems += [notice.message] if isinstance(notice, Complaint) else []
                for role, text in job.new_summaries():
                    self.on_turn(role, text)
        finally:
            job.stop()
        if not job.state:
            raise ProofhiveError(" ".join(self._problems) or "It was stopped before it began.")
        return job

    def _checked(self, found: Any) -> dict[str, Any]:
        if self._problems:
            raise ProofhiveError(" ".join(self._problems))
        return dict(found)

    def analyze(self, question: str, data: Any, given: Mapping[str, Any]) -> Analysis:
        (options, own), (files, frames) = split(given, "analyst"), _files_and_frames(data)
        after = own.get("after")
        job = analysis.create(
            question,
            files,
            {**self.options, **options},
            self._problems.append,
            spelling=_spelling(own.get("reading")),
            frames=frames,
            after=after.job if isinstance(after, Analysis) else _path(after),
            python=own.get("python"),
            unsafe=own.get("unsafe_no_sandbox", False),
            report=own.get("report", False),
            answer_format=own.get("answer_format"),
            **_places(own),
        )
        return Analysis(**self._checked(analysis.conclude(self._run(job))))

    def notebook(self, task: str, data: Any, given: Mapping[str, Any]) -> Notebook:
        (options, own), (files, frames) = split(given, "notebook"), _files_and_frames(data)
        start = task.strip(), _path(own.pop("source", None)), _path(own.pop("template", None))
        if frames or not any(start[:2]):
            raise ProofhiveError("A notebook needs a task or a `source`, and takes files as data.")
        places, options = _places(own), {**self.options, **options}
        own["root"] = _path(own.get("root"))
        place = notebook.Place(files, **{k: v for k, v in own.items() if k not in places})
        job = notebook.create(*start, place, options, self._problems.append, **places)
        return Notebook(**self._checked(notebook.conclude(self._run(job))))


def _path(given: Any) -> str | None:
    return os.fspath(given) if given else None


def _places(own: Mapping[str, Any]) -> dict[str, Any]:
    paths = {name: _path(own.get(name)) for name in ("output", "out")}
    return {**paths, "overwrite": own.get("overwrite", False)}
