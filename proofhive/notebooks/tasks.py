"""The library of tasks, and the notebook that a new one starts from."""

import random
import tomllib
from pathlib import Path
from typing import Any

from messages.base import Message, ProofhiveError
from proofhive.notebooks.document import BLANK, as_text, read_notebook

SLOT = "{{TASK_DESCRIPTION}}"
SECTIONS = {
    "setup": ("Set-up", "imports and settings"),
    "data": ("Data", "load or make the data"),
    "work": ("Work", "carry out the task"),
    "conclusion": ("Conclusion", "check the result, and print what was found"),
}


class Task(Message):
    title: str
    text: str
    network: bool = False


def library() -> dict[str, Task]:
    tasks = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text(encoding="utf-8"))
    return {name: Task(**fields) for name, fields in tasks.items()}


def from_library(name: str | None, *, network: bool) -> str:
    """With no name, any that can run."""
    tasks = library()
    name = name or random.choice([n for n, task in tasks.items() if network or not task.network])
    if name not in tasks:
        raise ProofhiveError(f"There is no task {name!r}; they are {', '.join(tasks)}.")
    if tasks[name].network and not network:
        raise ProofhiveError(f"The task {name} needs the network; pass --allow-network.")
    return f"{tasks[name].title}. {' '.join(tasks[name].text.split())}"


def _template() -> dict[str, Any]:
    cells: list[dict[str, Any]] = [
        {"id": "task", "cell_type": "markdown", "source": f"# Task\n\n{SLOT}"}
    ]
    for name, (title, todo) in SECTIONS.items():
        code: dict[str, Any] = {"cell_type": "code", "outputs": [], "execution_count": None}
        cells.append({"id": f"{name}-text", "cell_type": "markdown", "source": f"## {title}"})
        cells.append({"id": name, "source": f"# TODO: {todo}"} | code)
    whole: list[dict[str, Any]] = [cell | {"metadata": {}} for cell in cells]
    return BLANK | {"cells": whole}


def new_notebook(task: str, template: str | None) -> dict[str, Any]:
    """Only Markdown cells are filled, where the task's text stays text."""
    notebook = read_notebook(Path(template)) if template else _template()
    slots = [c for c in notebook["cells"] if c["cell_type"] == "markdown" and SLOT in c["source"]]
    if not slots:
        raise ProofhiveError(f"{template} has no {SLOT} in a Markdown cell.")
    for cell in slots:
        cell["source"] = cell["source"].replace(SLOT, as_text(task))
    return notebook
