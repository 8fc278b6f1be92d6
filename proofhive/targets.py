"""Finds the files and lines that a user's paths stand for."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lean_pool.project import Projects, lean_files, read_text
from messages.base import ProofhiveError
from messages.jobs import Target

Complain = Callable[[str], None]


@dataclass(frozen=True)
class Wanted:
    path: Path
    text: str
    lines: tuple[int, ...]


def split_line(argument: str) -> tuple[Path, int | None]:
    """`File.lean:42`, or `File.lean:42:7` as editors give it."""
    found = re.fullmatch(r"(.+?):(\d+)(?::\d+)?:?", argument, re.DOTALL)
    if found and not os.path.lexists(argument):
        return Path(found[1]), int(found[2])
    return Path(argument), None


def _files(argument: str) -> list[tuple[Path, int | None]]:
    path, line = split_line(argument)
    if not path.exists():
        raise ProofhiveError(f"{path} does not exist.")
    if not path.is_dir():
        if path.suffix != ".lean":
            raise ProofhiveError(f"{path} is not a .lean file.")
        return [(path, line)]
    if line is not None:
        raise ProofhiveError(f"{path} is a folder, so it has no line {line}.")
    files = list(lean_files(path))
    if not files:
        raise ProofhiveError(f"{path} holds no .lean file.")
    return [(file, None) for file in files]


def wanted_files(arguments: Iterable[str], complain: Complain) -> list[Wanted]:
    """Each file once, leaving out those that cannot hold a hole."""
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
            text = read_text(path)
        except ProofhiveError as error:
            complain(str(error))
            continue
        chosen = () if None in lines else tuple(sorted({n for n in lines if n is not None}))
        if "sorry" in text or "admit" in text:
            wanted.append(Wanted(path, text, chosen))
        elif chosen:
            complain(f"{path}:{chosen[0]} has no `sorry`; nor does any other line.")
    return wanted


def targets(files: Iterable[Wanted], complain: Complain) -> Iterator[Target]:
    """This may install Lean, compile the worker, and build a project's imports."""
    projects, said = Projects(), set()
    for file in files:
        try:
            source = projects.source(file.path, file.text)
        except ProofhiveError as error:
            if str(error) not in said:
                complain(str(error))
            said.add(str(error))
        else:
            yield Target(file=str(file.path), source=source, lines=file.lines)
