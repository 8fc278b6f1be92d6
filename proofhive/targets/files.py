"""Finds and reads the files that a user's arguments stand for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from actors.system.deadline import check_deadline
from lean_pool.project.sources import check_text, lean_files, read_text
from lean_pool.text.hidden import MAY_ADMIT, admitting_words
from messages.base import ProofhiveError
from messages.targets import Choice, no_hole_at
from proofhive.targets.selection import Complain, is_data_set
from proofhive.targets.spots import Spot, choice_of, spot_of

Unsaved = Mapping[Path, str]
"""By resolved path, the text that stands in for a file."""


@dataclass(frozen=True)
class SourceFile:
    path: Path
    text: str
    choice: Choice = field(default_factory=Choice)


def _spots(argument: str, unsaved: Unsaved, complain: Complain) -> list[Spot]:
    spot = spot_of(argument, finds_module=True)
    path = spot.path
    if not path.exists() and path.resolve() not in unsaved:
        raise ProofhiveError(f"{path} does not exist.")
    if not path.is_dir():
        if path.suffix != ".lean" and not is_data_set(path):
            raise ProofhiveError(f"{path} is neither a .lean file nor a .jsonl data set.")
        if path.exists() and not path.is_file():
            raise ProofhiveError(f"{path} is not a regular file.")
        return [spot]
    if spot != Spot(path):
        raise ProofhiveError(f"{path} is a folder, so it has no line {spot.line or spot.name}.")
    files = list(lean_files(path, complain))
    if not files:
        raise ProofhiveError(f"{path} holds no .lean file.")
    return list(map(Spot, files))


def _read(spots: list[Spot], unsaved: Unsaved, *, needs_hole: bool) -> SourceFile:
    path = spots[0].path
    if re.search("[\ud800-\udfff]", f"{path}{path.resolve()}"):
        raise ProofhiveError(f"{path} has a name that is not UTF-8; rename it.")
    if path.resolve() in unsaved:
        text = check_text(str(path), unsaved[path.resolve()])
    else:
        text = "" if is_data_set(path) else read_text(path)
    return SourceFile(path, text, choice_of(spots, text, needs_hole=needs_hole))


def all_files(
    arguments: Iterable[str],
    complain: Complain,
    unsaved: Unsaved | None = None,
    *,
    needs_hole: bool = False,
) -> list[SourceFile]:
    """Each file once. Data sets are not read yet."""
    named: dict[Path, list[Spot]] = {}
    for argument in arguments:
        try:
            for spot in _spots(argument, unsaved or {}, complain):
                named.setdefault(spot.path.resolve(), []).append(spot)
        except ProofhiveError as error:
            complain(str(error))
    wanted = []
    for spots in named.values():
        check_deadline()
        try:
            wanted.append(_read(spots, unsaved or {}, needs_hole=needs_hole))
        except ProofhiveError as error:
            complain(str(error))
    return wanted


def source_files(
    arguments: Iterable[str], complain: Complain, unsaved: Unsaved | None = None
) -> list[SourceFile]:
    """Leaves out those that cannot hold a hole."""
    files = all_files(arguments, complain, unsaved, needs_hole=True)
    macros, kept = admitting_words(file.text for file in files), []
    for file in files:
        has_macro = any(word in file.text for word in macros)
        if has_macro or MAY_ADMIT.search(file.text) or is_data_set(file.path):
            kept.append(file)
        elif file.choice.lines:
            complain(no_hole_at(str(file.path), file.choice.lines[0]))
    return kept


def one_file(argument: str, *, needs_hole: bool) -> SourceFile:
    return _read([spot_of(argument, finds_module=True)], {}, needs_hole=needs_hole)
