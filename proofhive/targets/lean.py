"""Finds the files, lines and rows that a user's paths stand for."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from actors.runtime.cluster import cores
from actors.system.files import nearest
from lean_pool.project.lake import LAKEFILES, LakeError, Setup
from lean_pool.project.sources import Projects, check_text, is_usable, lean_files, read_text
from lean_pool.text.header import header_of
from messages.base import ProofhiveError
from messages.lean import Source
from messages.settings import BackendChoice
from messages.targets import Row, Target, no_hole_at
from proofhive.targets import datasets
from proofhive.targets.selection import Complain, Selection, is_data_set, split_line

TEXT = "<text>"
MAX_LAKES = 8


@dataclass(frozen=True)
class SourceFile:
    path: Path
    text: str
    lines: tuple[int, ...]

    @property
    def may_have_holes(self) -> bool:
        return "sorry" in self.text or "admit" in self.text or is_data_set(self.path)


def _files(argument: str) -> list[tuple[Path, int | None]]:
    path, line = split_line(argument)
    if not path.exists():
        raise ProofhiveError(f"{path} does not exist.")
    if not path.is_dir():
        if path.suffix != ".lean" and not is_data_set(path):
            raise ProofhiveError(f"{path} is neither a .lean file nor a .jsonl data set.")
        if not path.is_file():
            raise ProofhiveError(f"{path} is not a regular file.")
        return [(path, line)]
    if line is not None:
        raise ProofhiveError(f"{path} is a folder, so it has no line {line}.")
    files = list(lean_files(path))
    if not files:
        raise ProofhiveError(f"{path} holds no .lean file.")
    return [(file, None) for file in files]


def all_files(arguments: Iterable[str], complain: Complain) -> list[SourceFile]:
    """Each file once. Data sets are not read yet."""
    named: dict[Path, tuple[Path, list[int | None]]] = {}
    for argument in arguments:
        try:
            for path, line in _files(argument):
                named.setdefault(path.resolve(), (path, []))[1].append(line)
        except ProofhiveError as error:
            complain(str(error))
    wanted = []
    for resolved, (path, lines) in named.items():
        try:
            if re.search("[\ud800-\udfff]", f"{path}{resolved}"):
                raise ProofhiveError(f"{path} has a name that is not UTF-8; rename it.")
            text = "" if is_data_set(path) else read_text(path)
        except ProofhiveError as error:
            complain(str(error))
            continue
        chosen = () if None in lines else tuple(sorted({n for n in lines if n is not None}))
        wanted.append(SourceFile(path, text, chosen))
    return wanted


def source_files(arguments: Iterable[str], complain: Complain) -> list[SourceFile]:
    """Leaves out those that cannot hold a hole."""
    files = all_files(arguments, complain)
    for file in files:
        if file.lines and not file.may_have_holes:
            complain(no_hole_at(str(file.path), file.lines[0]))
    return [file for file in files if file.may_have_holes]


def _is_unchanged(source: Source) -> bool:
    with contextlib.suppress(OSError):
        return Path(source.path).read_bytes() == source.text.encode()
    return False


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
    ) -> None:
        self._selection, self._complain = selection, complain
        self._projects = Projects(backend, pin=pin)
        self._headers: dict[tuple[Path, str], Setup | ProofhiveError] = {}
        self._said: set[str] = set()

    def _say_once(self, error: ProofhiveError) -> None:
        if str(error) not in self._said:
            self._said.add(str(error))
            self._complain(str(error))

    def _setup(self, file: SourceFile) -> Setup | ProofhiveError:
        path = file.path.resolve()
        try:
            return self._projects.setup(str(file.path), path.parent, path)
        except ProofhiveError as error:
            return error

    def _of_files(self, files: Sequence[SourceFile]) -> Iterator[Target]:
        """Each file comes after those that it imports."""
        setups = [self._setup(file) for file in files[:1]]  # It may install and compile.
        threads = ThreadPoolExecutor(min(cores(), MAX_LAKES))
        try:
            setups += threads.map(self._setup, files[1:])
        finally:
            threads.shutdown(cancel_futures=True)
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
            if modules[source.module] == 1 and _is_unchanged(source)
        }
        for file, source, setup in sorted(found, key=lambda each: len(each[2].imports)):
            imports = setup.imports.items()
            after = tuple(
                m for m, at in imports if m in built and at.resolve().is_relative_to(built[m])
            )
            yield Target(file=str(file.path), source=source, lines=file.lines, after=after)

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
        return next((folder for folder in folders if nearest(folder, *LAKEFILES)), folders[0])

    def _attempts(self, file: str, row: Row, source: Source) -> Iterator[Target]:
        for attempt in range(1, self._selection.attempts + 1):
            copy = source.model_copy(update={"instance": str(attempt)})
            yield Target(file=file, source=copy, row=row.model_copy(update={"attempt": attempt}))

    def _of_rows(self, file: SourceFile) -> Iterator[Target]:
        selection, unseen = self._selection, set(file.lines)
        folder = self._home(file.path.resolve().parent, Path.cwd())
        for row, text in datasets.problems(
            file.path, selection.header, selection.split, self._complain
        ):
            unseen.discard(row.number)
            try:
                if not file.lines or row.number in file.lines:
                    source = self._loose(f"{file.path}:{row.number}", folder, text)
                    yield from self._attempts(str(file.path), row, source)
            except ProofhiveError as error:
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
                row = Row(number=number, whole=True)
                yield from self._attempts(TEXT, row, self.of_text(number, text))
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
