"""What the notebook team's models are shown. docs/notebooks.md describes the variables."""

from pathlib import Path
from typing import Any

from actors.kernel.outputs import in_words, missing_package
from actors.llm.templates import BYTES_PER_TOKEN, Templates, shortened
from messages.notebook.checks import KEY, digest, faults, left_gaps, removed
from messages.notebook.events import NotebookCell, Ran
from messages.notebook.state import State

VARIABLES = (
    "role",
    "task",
    "stage",
    "notebook",
    "files",
    "network",
    "faults",
    "refusal",
    "remark",
    "removed",
    "plan",
)
HIDDEN_KEY = "(a key)"
TEMPLATES = Templates(Path(__file__).with_name("templates"), VARIABLES)


def latest_run(state: State) -> Ran | None:
    now = digest(state.cells)
    return next((ran for ran in (state.review, state.trial) if ran and ran.digest == now), None)


def shown(cell: NotebookCell, ran: Ran | None, length: int) -> str:
    lines = [f"[{cell.id}] {cell.type}{', locked' * cell.locked}", shortened(cell.source, length)]
    if ran and (run := ran.runs.get(cell.id)):
        lines += [f"-> {run.status}", in_words(run.outputs, length // 2)]
        lines += (f"It {flaw.message}." for flaw in ran.flaws if flaw.cell == cell.id)
        if package := missing_package(run.error):
            lines.append(f"The package {package} is missing, and cannot be installed.")
    return KEY.sub(HIDDEN_KEY, "\n".join(filter(None, lines)))


def listing(state: State, ran: Ran | None, room: int) -> str:
    """Long cells and outputs are shortened alike until the whole fits."""
    length = room
    while True:
        text = "\n\n".join(shown(cell, ran, length) for cell in state.cells)
        if len(text) <= room or length < 100:
            made = f"\n\nIt made: {', '.join(ran.files[:30])}" if ran and ran.files else ""
            return shortened(text, room) + made
        length = length * 2 // 3


def values(state: State, role: str, tokens: int) -> dict[str, Any]:
    ran = latest_run(state)
    left, lost = left_gaps(state.cells), "\n".join(removed(state.task.cells, state.cells))
    return {
        "role": role,
        "task": state.task.task,
        "stage": state.stage,
        "notebook": listing(state, ran, tokens * BYTES_PER_TOKEN * 3 // 4),
        "files": [each.name for each in state.task.inputs][:50],
        "network": state.task.confinement.network,
        "faults": (faults(state.cells, ran) if ran else left)[:20],
        "removed": KEY.sub(HIDDEN_KEY, shortened(lost, 4000)),
        "plan": [dict(step) for step in state.plan],
        "refusal": state.refusal[:2000],
        "remark": state.remark[:2000],
    }
