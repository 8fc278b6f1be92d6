"""What a search for lemmas can see: all that is above a hole, a file, or a whole project."""

import itertools
import re
from pathlib import Path

from lean_pool.project import modules
from lean_pool.project.sources import Projects, lean_files, read_text
from lean_pool.text.commands import commands, up_to_exit
from messages.settings import BackendChoice
from messages.targets import Choice, Target
from proofhive.targets.files import one_file

LAST_HOLE = "\nexample : True := sorry\n"
LABEL = "The project"
# Two programs cannot be imported together.
PROGRAM = re.compile(r"(?m)^(\w+ )*def main\b")


def _project(projects: Projects, folder: Path) -> Target:
    """Outside a Lake project, that is Lean's own library."""
    header = ""
    if lake := projects.lake(folder):
        roots = lake.own_roots(LABEL, without_packages=True)
        files = (file for root in roots for file in lean_files(Path(root)))
        found = (modules.name_of(f, roots) for f in files if not PROGRAM.search(read_text(f)))
        names = set(filter(None, found))
        header = "".join(f"import {name}\n" for name in sorted(names))
        built = projects.setup(LABEL, folder, header).imports
        header = "".join(f"import {name}\n" for name in sorted(names & built.keys()))
    source = projects.setup(LABEL, folder, header).source(LABEL, header + LAST_HOLE)
    return Target(file=LABEL, source=source)


def _end_of_last_scope(text: str) -> int:
    """Before the `end`s that close the file, where its last declarations have their short names."""
    text = up_to_exit(text)
    closing = list(itertools.takewhile(lambda each: each.keyword == "end", commands(text)[::-1]))
    return closing[-1].start if closing else len(text)


def search_scope(at: str, backend: BackendChoice, *, needs_goal: bool) -> Target:
    """A file with no line stands for its end, unless the goal of its first hole is needed."""
    projects = Projects(backend)
    if Path(at).is_dir():
        return _project(projects, Path(at).resolve())
    file = one_file(at, needs_hole=True)
    text, choice = file.text, file.choice
    if not choice.is_partial and not needs_goal:
        end = _end_of_last_scope(text)
        choice = Choice(lines=((text[:end] + LAST_HOLE).count("\n"),))
        text = text[:end] + LAST_HOLE + text[end:]
    return Target(file=str(file.path), source=projects.source(file.path, text), **dict(choice))
