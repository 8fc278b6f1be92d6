"""What one argument points at: a file or a folder, and perhaps a line, a column or a name."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lean_pool.project import modules
from lean_pool.project.folders import project_of
from lean_pool.project.sources import lean_files
from lean_pool.text.commands import commands
from lean_pool.text.lexer import HOLE_WORDS
from messages.base import ProofhiveError
from messages.targets import Choice


class Spot(NamedTuple):
    path: Path
    line: int | None = None
    column: int | None = None
    name: str | None = None


def _file_of(module: str) -> Path:
    """In the Lake project that the current folder is in."""
    project = project_of(Path.cwd())
    root, ending = project or Path.cwd(), modules.relative_path(module, ".lean")
    found = [root / ending] if (root / ending).is_file() else []
    if project and not found:  # Its library may have a `srcDir`.
        found = [file for file in lean_files(root) if str(file).endswith(f"/{ending}")]
    if len(found) != 1:
        count = "several files" if found else "no file"
        raise ProofhiveError(f"{module} is no file, and {root} has {count} for such a module.")
    return Path(os.path.relpath(found[0]))


def spot_of(argument: str, *, finds_module: bool = False) -> Spot:
    """`File.lean:42`, `File.lean:42:7`, `File.lean:theorem_name` or `Module:theorem_name`."""
    if os.path.lexists(argument):
        return Spot(Path(argument))
    if found := re.fullmatch(r"(.+?):(\d+)(?::(\d+))?:?", argument, re.DOTALL):
        spot = Spot(Path(found[1]), int(found[2]), int(found[3]) if found[3] else None)
    elif found := re.fullmatch(r"(.+):((?:«[^»]*»|[^\s:/])+)", argument, re.DOTALL):
        if found[2].endswith((".lean", ".jsonl")):
            return Spot(Path(argument))
        spot = Spot(Path(found[1]), name=found[2])
    else:
        return Spot(Path(argument))
    is_module = spot.path.suffix not in (".lean", ".jsonl", ".json") and "/" not in found[1]
    if finds_module and is_module and not spot.path.is_file():
        return spot._replace(path=_file_of(found[1]))
    return spot


def declaration_spans(text: str) -> list[tuple[str | None, tuple[int, int], bool]]:
    """For each declaration: its name, its first and last lines, and whether it has a hole."""
    found, line, at = [], 1, 0
    for declaration in (each for command in commands(text) for each in command.declarations):
        start, stop = declaration.tokens[0].start, declaration.tokens[-1].stop
        line, at = line + text.count("\n", at, start), start
        has_hole = any(token.text in HOLE_WORDS for token in declaration.tokens)
        found.append((declaration.name, (line, line + text.count("\n", start, stop)), has_hole))
    return found


def _span_of(spot: Spot, text: str, *, needs_hole: bool) -> tuple[int, int]:
    """A name may be given without its namespaces, if that leaves no doubt."""
    known = [(name, span, has_hole) for name, span, has_hole in declaration_spans(text) if name]
    found = [each for each in known if each[0] == spot.name]
    found = found or [each for each in known if each[0].endswith(f".{spot.name}")]
    if not found:
        raise ProofhiveError(f"{spot.path} declares no {spot.name}.")
    if len(found) > 1:
        names = ", ".join(name for name, _, _ in found[:8])
        raise ProofhiveError(
            f"{spot.name} in {spot.path} could be any of {names}; give one in full."
        )
    if needs_hole and not found[0][2]:
        raise ProofhiveError(f"{found[0][0]} in {spot.path} has no `sorry`.")
    return found[0][1]


def choice_of(spots: Sequence[Spot], text: str, *, needs_hole: bool) -> Choice:
    """Of all the spots in one file."""
    if any(spot.line is None and spot.name is None for spot in spots):
        return Choice()
    lines = {spot.line for spot in spots if spot.line is not None}
    whole = {spot.line for spot in spots if spot.column is None}
    columns = {(s.line, s.column) for s in spots if s.line and s.column is not None}
    return Choice(
        lines=tuple(sorted(lines)),
        columns=tuple(sorted(each for each in columns if each[0] not in whole)),
        spans=tuple(_span_of(s, text, needs_hole=needs_hole) for s in spots if s.name),
    )
