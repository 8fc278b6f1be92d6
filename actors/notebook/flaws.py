"""What is wrong with a run in which no cell need have raised. It looks at the user's folders."""

import glob
import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from actors.kernel.outputs import cleaned
from messages.kernel import CellRun
from messages.notebook.events import Flaw, NotebookCell, Sandboxed

MOST_MATCHES = 5000
OTHERWISE = "so it would run otherwise outside"


def variables_in(code: str) -> list[str]:
    """Those of the environment that it reads."""
    return re.findall(r"""(?:environ(?:\.get\(|\[)|getenv\()\s*['"](\w+)""", code)


def _shown(task: Sandboxed) -> set[Path]:
    """What the notebook cannot miss: its inputs, their folders, and itself."""
    names = [Path(each.name) for each in task.inputs]
    folders = (parent for name in names for parent in name.parents)
    return {*names, *folders, Path(task.surroundings.notebook)}


def _is_hidden(pattern: str, task: Sandboxed, shown: set[Path], is_users: bool) -> bool:
    """Whether a file of the user's matches, which the sandbox did not show.

    A model hears of the outcome, so its own cells can ask only about the notebook's folders.
    """
    outside = task.surroundings
    start = {".": outside.root, "~": outside.home}.get(pattern[0], "/")
    is_inside = pattern[0] == "." and not os.path.normpath(pattern).startswith("..")
    if not start or not (is_inside or is_users):
        return False
    if pattern[0] != "." and (task.confinement.unsafe or pattern.endswith("*")):
        return False
    matches = glob.iglob(f"{glob.escape(start)}/{pattern[1:]}", recursive=True)  # noqa: PTH207
    found = (Path(os.path.relpath(x, start)) for x in itertools.islice(matches, MOST_MATCHES))
    return any(not is_inside or (x not in shown and "__pycache__" not in x.parts) for x in found)


def _shows(run: CellRun, home: str) -> bool:
    texts = (
        str(text)
        for output in cleaned(run.outputs)
        for text in (output.get("text", ""), *output.get("data", {}).values())
    )
    own = re.compile(rf"(?<![\w.-]){re.escape(home)}(?![\w.-])")
    return len(home) > 1 and any(map(own.search, texts))


def _flaws(
    cell: NotebookCell, run: CellRun, task: Sandboxed, is_users: bool
) -> Iterator[tuple[str, str]]:
    if run.swallowed and "raises-exception" not in cell.tags:
        yield "error", f"raised {run.swallowed}, and went on"
    if run.failed_command:
        yield "shell", f"ran the shell command `{run.failed_command}`, which failed"
    if _shows(run, task.surroundings.home):
        yield "path", "shows a path under the user's home in its output; show a relative one"
    if run.status != "ok":
        return
    shown = _shown(task) if run.sought else set()
    if hidden := next(
        (each for each in run.sought if _is_hidden(each, task, shown, is_users)), None
    ):
        cure = "give it files with --data, or its whole folder with --root"
        why = f"looked for `{os.path.normpath(hidden)}`, and the sandbox hides files that match"
        yield "sandbox", f"{why}, {OTHERWISE}; {cure}"
    if run.unreached and not (task.confinement.network or task.confinement.unsafe):
        yield (
            "sandbox",
            f"could not reach {run.unreached} from the sandbox, {OTHERWISE}; see --allow-network",
        )
    for name in (name for name in variables_in(cell.source) if name in task.surroundings.variables):
        yield "sandbox", f"reads the variable {name}, which the sandbox hides, {OTHERWISE}"


def flaws(
    runs: Mapping[str, CellRun],
    cells: Sequence[NotebookCell],
    users: Sequence[NotebookCell],
    task: Sandboxed,
) -> tuple[Flaw, ...]:
    """`users` are the cells as the user wrote them."""
    return tuple(
        Flaw(cell=cell.id, kind=kind, message=message)
        for cell in cells
        for kind, message in _flaws(cell, runs[cell.id], task, cell in users)
    )
