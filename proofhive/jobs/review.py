"""Verifies a branch: what it changed in meaning, and which axioms and `sorry`s it added."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lean_pool.backend.process import Kills
from lean_pool.project.sources import Projects, check_text, read_text
from lean_pool.text.header import header_end, header_of
from messages.base import Message, ProofhiveError
from messages.settings import Settings
from messages.targets import Target
from proofhive.jobs.verify import verify
from proofhive.targets.changes import Branch, branch_since
from proofhive.targets.spots import declaration_spans


class Finding(Message):
    file: str
    line: int
    message: str


def _located(file: str, text: str, reason: str) -> Iterator[Finding]:
    """The gate gives a line for each fault, which starts with its line or names a declaration."""
    starts = {name: span[0] for name, span, _ in declaration_spans(text)}
    for fault in re.split(r"\n(?=line \d+: |`|it rests |an example |the kernel )", reason):
        place = re.match(r"line (\d+): ", fault)
        named = (starts[name] for name in re.findall(r"`(.+?)`", fault) if name in starts)
        line = int(place[1]) if place else next(named, 1)
        yield Finding(file=file, line=line, message=fault[place.end() :] if place else fault)


def _of_file(
    path: Path, branch: Branch, projects: Projects, settings: Settings, kills: Kills
) -> Iterator[Finding]:
    file, old = os.path.relpath(path), branch.old_text(path)
    if not path.exists():
        names = (name for name, _, _ in declaration_spans(old) if name)
        yield from (Finding(file=file, line=1, message=f"`{name}` is missing") for name in names)
        return
    new = read_text(path)
    old = check_text(f"The earlier {file}", old) or header_of(new)
    # One search path must serve both versions.
    imports = "\n".join(dict.fromkeys(f"{header_of(new)}\n{header_of(old)}".split("\n")))
    try:
        source = projects.source(path, imports)
    except ProofhiveError:  # The branch has removed a module that the file imported.
        source, old = projects.source(path, new), f"{header_of(new)}\n{old[header_end(old) :]}"
    original = Target(file=file, source=source.model_copy(update={"text": old}))
    verdict = verify(original, new, settings, keeps_holes=True, kills=kills)
    yield from () if verdict.accepted else _located(file, new, verdict.reason)


def review(
    reference: str, within: Sequence[Path], settings: Settings, kills: Kills | None = None
) -> Iterator[tuple[Path, list[Finding] | ProofhiveError]]:
    """Each changed Lean file among these files and folders, with what was found or went wrong."""
    branch, projects = branch_since(reference, within[0]), Projects(settings.backend)
    for path in sorted(branch.origins):
        is_hidden = any(part.startswith(".") for part in path.relative_to(branch.root).parts)
        is_meant = any(path.is_relative_to(each.resolve()) for each in within)
        if is_meant and not is_hidden and path.name != "lakefile.lean":
            try:
                yield path, list(_of_file(path, branch, projects, settings, kills or Kills()))
            except ProofhiveError as error:
                yield path, error
