"""Tells the Lean text that a program passes from a path."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from lean_pool.project.sandbox import Sandbox
from lean_pool.project.sources import read_text
from messages.base import ProofhiveError
from messages.targets import Target
from proofhive.settings.options import CallOptions
from proofhive.targets.files import one_file
from proofhive.targets.lean import TEXT, TargetFinder, projects_for
from proofhive.targets.selection import Selection
from proofhive.targets.spots import spot_of

TextOrPath: TypeAlias = str | os.PathLike[str]
"""Lean text; or a file, a place in one such as `FILE:LINE`, a folder or a data set."""
Problems: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Folder: TypeAlias = str | os.PathLike[str] | None


def as_path(target: TextOrPath) -> str | None:
    """None for Lean text, which always holds white space."""
    if isinstance(target, os.PathLike):
        return os.fspath(target)
    if not isinstance(target, str) or not target.strip():
        raise ProofhiveError(f"{target!r} is neither Lean text nor a path.")
    if "\n" in target or "\0" in target or len(target) > 4096:
        return None
    name = spot_of(target).path
    is_named = name.suffix in (".lean", ".jsonl") and ":=" not in target
    return target if is_named or os.path.lexists(name) or not re.search(r"\s", target) else None


def paths_and_texts(
    targets: TextOrPath | Iterable[TextOrPath],
) -> tuple[list[str], list[tuple[int, str]]]:
    """Each text comes with its place among the targets, from 1."""
    paths, texts = [], []
    listed = [targets] if isinstance(targets, str | os.PathLike) else targets
    for number, target in enumerate(listed, 1):
        if (path := as_path(target)) is None:
            texts.append((number, str(target)))
        else:
            paths.append(path)
    return paths, texts


def single_target(
    given: TextOrPath, options: CallOptions, *, pin: bool, sandbox: Sandbox | None = None
) -> Target:
    """With `pin`, it keeps the imports that it has now, whatever is built later."""
    argument = as_path(given)
    if argument is None:
        finder = TargetFinder(Selection.of((), options), options.backend, pin=pin, sandbox=sandbox)
        return Target(file=TEXT, source=finder.of_text(1, str(given)))
    file = one_file(argument, needs_hole=pin)
    source = projects_for(options.backend, pin=pin, sandbox=sandbox).source(file.path, file.text)
    return Target(file=str(file.path), source=source, **dict(file.choice))


def candidate_text(given: TextOrPath) -> str:
    """A model can say anything, so a string is a path only if it names a Lean file."""
    if isinstance(given, str) and not (re.fullmatch(r"[^\n\0]*\.lean", given) and as_path(given)):
        return given
    return read_text(Path(given))
