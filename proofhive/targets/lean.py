"""Makes targets of files, rows and texts: each with the way that its project compiles it."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from actors.runtime.cluster import cores
from actors.system.deadline import threads
from lean_pool.project.folders import project_of
from lean_pool.project.lake import LakeError, Setup
from lean_pool.project.sandbox import Sandbox
from lean_pool.project.sources import Projects, check_text, is_usable
from lean_pool.repair.projects import StubbingProjects
from lean_pool.text.header import header_of
from messages.base import ProofhiveError
from messages.lean import Source
from messages.settings import BackendChoice
from messages.targets import Row, Target
from proofhive.targets import datasets
from proofhive.targets.files import SourceFile
from proofhive.targets.selection import Complain, Selection, is_data_set

TEXT = "<text>"
MAX_LAKES = 8


def is_saved(source: Source) -> bool:
    with contextlib.suppress(OSError):
        return Path(source.path).read_bytes() == source.text.encode()
    return False


def projects_for(backend: BackendChoice, *, pin: bool, sandbox: Sandbox | None = None) -> Projects:
    """A file to be verified must have the very imports that its project builds."""
    if sandbox:
        return Projects(backend, pin=pin, sandbox=sandbox)
    return StubbingProjects(backend, pin=pin)


def _refuse(message: str) -> None:
    raise ProofhiveError(message)


class TargetFinder:
    """Makes targets. That may install Lean, compile the worker, and build a project's imports."""

    def __init__(
        self,
        selection: Selection,
        backend: BackendChoice,
        complain: Complain = _refuse,
        *,
        pin: bool = True,
        sandbox: Sandbox | None = None,
    ) -> None:
        self._selection, self._complain = selection, complain
        self._projects = projects_for(backend, pin=pin, sandbox=sandbox)
        self._headers: dict[tuple[Path, str], Setup | ProofhiveError] = {}
        self._said: set[str] = set()
        self.left_out = 0
        """The rows of data sets that could not be made targets."""

    def _say_once(self, error: ProofhiveError) -> None:
        if str(error) not in self._said:
            self._said.add(str(error))
            self._complain(str(error))

    def _setup(self, file: SourceFile) -> Setup | ProofhiveError:
        try:
            return self._projects.setup_of(file.path, file.text)
        except ProofhiveError as error:
            return error

    def _of_files(self, files: Sequence[SourceFile]) -> Iterator[Target]:
        """Each file comes after those that it imports."""
        setups = [self._setup(file) for file in files[:1]]  # It may install and compile.
        with threads(min(cores(), MAX_LAKES)) as workers:
            setups += workers.map(self._setup, files[1:])
        found: list[tuple[SourceFile, Source, Setup]] = []
        for file, setup in zip(files, setups, strict=True):
            if isinstance(setup, ProofhiveError):
                self._say_once(setup)
            else:
                found.append((file, setup.source(str(file.path.resolve()), file.text), setup))
        modules = Counter(source.module for _, source, _ in found)
        built = {
            source.module: source.workspace.folder
            for _, source, _ in found
            if modules[source.module] == 1 and is_saved(source)
        }
        for file, source, setup in sorted(found, key=lambda each: len(each[2].imports)):
            imports = setup.imports.items()
            after = tuple(
                m for m, at in imports if m in built and at.resolve().is_relative_to(built[m])
            )
            yield Target(file=str(file.path), source=source, after=after, **dict(file.choice))

    def _loose(self, label: str, folder: Path, text: str) -> Source:
        """For text that is no module. Lake is asked once for each header."""
        key = folder, header_of(text)
        if key not in self._headers:
            try:
                self._headers[key] = self._projects.setup(label, *key)
            except ProofhiveError as error:
                self._headers[key] = error
        setup = self._headers[key]
        if isinstance(setup, LakeError):
            raise LakeError(label, setup.reason)
        if isinstance(setup, ProofhiveError):
            raise setup
        return setup.source(label, text)

    def _home(self, *folders: Path) -> Path:
        """`--project`, or else the first of these folders that is in a Lake project."""
        if self._selection.project:
            return Path(self._selection.project).resolve()
        return next((folder for folder in folders if project_of(folder)), folders[0])

    def _attempts(self, target: Target) -> Iterator[Target]:
        assert target.row
        for attempt in range(1, self._selection.attempts + 1):
            source = target.source.model_copy(update={"instance": str(attempt)})
            row = target.row.model_copy(update={"attempt": attempt})
            yield target.model_copy(update={"source": source, "row": row})

    def _leave_out(self, message: str) -> None:
        self.left_out += 1
        self._complain(message)

    def _of_rows(self, file: SourceFile) -> Iterator[Target]:
        selection, unseen = self._selection, set(file.choice.lines)
        folder = self._home(file.path.resolve().parent, Path.cwd())
        for row, text, posed in datasets.problems(
            file.path, selection.header, selection.split, self._complain, self._leave_out
        ):
            unseen.discard(row.number)
            try:
                if not file.choice.lines or row.number in file.choice.lines:
                    source = self._loose(f"{file.path}:{row.number}", folder, text)
                    target = Target(file=str(file.path), source=source, row=row, posed=posed)
                    yield from self._attempts(target)
            except ProofhiveError as error:
                self.left_out += 1
                self._say_once(error)
        for number in sorted(unseen):
            self._complain(f"{file.path} has no row {number} to run.")

    def of_text(self, number: int, text: str) -> Source:
        label = f"{TEXT}:{number}"
        return self._loose(label, self._home(Path.cwd()), check_text(label, text))

    def targets(
        self, files: Sequence[SourceFile], texts: Iterable[tuple[int, str]] = ()
    ) -> Iterator[Target]:
        yield from self._of_files([file for file in files if not is_data_set(file.path)])
        for file in files:
            try:
                yield from self._of_rows(file) if is_data_set(file.path) else ()
            except ProofhiveError as error:
                self._complain(str(error))
        for number, text in texts:
            try:
                row, source = Row(number=number, whole=True), self.of_text(number, text)
                yield from self._attempts(Target(file=TEXT, source=source, row=row))
            except ProofhiveError as error:
                self._say_once(error)

    def renewed(self, target: Target, *, trusted: bool) -> Target:
        """A stored target, set up again if its worker or imports are gone, or it is another's."""
        old = target.source
        if trusted and is_usable(old.workspace):
            return target
        if not Path(old.workspace.folder if target.row else old.path).exists():
            raise ProofhiveError(f"{target.label} is no longer at hand, so the job cannot go on.")
        if target.row:
            new = self._loose(old.path, Path(old.workspace.folder), old.text)
        else:
            new = self._projects.source(Path(old.path), old.text)
        source = old.model_copy(update={"workspace": new.workspace})
        return target.model_copy(update={"source": source, "after": ()})
