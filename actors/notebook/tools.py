"""The tools that the notebook team's models call, and which role has which."""

import asyncio
import contextlib
import itertools
import re
from pathlib import Path
from typing import Any

from pydantic import Field

from actors.kernel.context import KernelContext
from actors.llm.conversation import Arguments, Final
from actors.notebook import prompts
from actors.notebook.flaws import flaws
from messages.notebook import events as e
from messages.notebook.checks import digest
from messages.notebook.state import EDITS, State

ANSWER_LENGTH = 12_000
CELL = Field(min_length=1, description="A cell's id, or a pattern that matches exactly one cell")
SOURCE = Field(max_length=200_000)


class ReadCell(Arguments):
    """See one cell in full, with its latest output."""

    cell: str = CELL


class EditCell(Arguments):
    """Replace a cell's whole text."""

    cell: str = CELL
    source: str = SOURCE


class InsertCell(Arguments):
    """Add a cell after another; without `after`, at the end; with `top`, at the top."""

    source: str = SOURCE
    after: str = ""


class DeleteCell(Arguments):
    """Remove a cell."""

    cell: str = CELL


class RunCells(Arguments):
    """Run the code in a fresh kernel, from the top to a cell or to the end."""

    up_to: str = ""


class Finish(Arguments):
    """Declare your work finished. This ends your turn."""

    remark: str = ""


class SubmitPlan(Arguments):
    """Hand the Coder the steps of the work, each with its reason. This ends your turn."""

    steps: list[e.Step] = Field(min_length=1, max_length=20)


class Approve(Arguments):
    """Accept the notebook as it stands. This ends your turn."""

    remark: str = ""


class Refuse(Arguments):
    """Send the notebook back to the Coder. This ends your turn."""

    reasons: str = Field(min_length=1)


CHANGES = (ReadCell, EditCell, InsertCell, DeleteCell)
TOOLS: dict[str, tuple[type[Arguments], ...]] = {
    "new": (*CHANGES, SubmitPlan, Finish),
    "specified": (*CHANGES, RunCells, Finish),
    "implemented": (ReadCell, Approve, Refuse),
    "tested": (*CHANGES, Approve, Refuse),
}
ANSWERS = (Finish, SubmitPlan, Approve, Refuse)


def find(state: State, pattern: str, kind: str | None = None) -> e.NotebookCell:
    """By id, by text, or by a regular expression. Raises LookupError, which lists the matches."""
    if cell := state.cell(pattern.strip("[]")):
        return cell
    cells = [cell for cell in state.cells if kind in (None, cell.type)]
    found = [cell for cell in cells if pattern in cell.source]
    # A repeat of a repeat can take for ever.
    if not found and len(pattern) < 200 and not re.search(r"\)[*+{]|(\.[*+].*){3}", pattern):
        with contextlib.suppress(re.error):
            found = [cell for cell in cells if re.search(pattern, cell.source, re.MULTILINE)]
    if len(found) == 1:
        return found[0]
    listed = (f"[{cell.id}] {' '.join(cell.source.split())[:60]}" for cell in found or cells)
    count = (
        f"{len(found)} cells match; name one by its id" if found else "No cell matches; there are"
    )
    raise LookupError("\n".join([f"{count}:", *listed]))


async def run(context: KernelContext[State], up_to: str | None = None) -> e.Ran | None:
    state, task = context.state, context.state.task
    end = next((n + 1 for n, cell in enumerate(state.cells) if cell.id == up_to), None)
    code, version = [cell for cell in state.cells[:end] if cell.type == "code"], digest(state.cells)
    keep_in = None if up_to else str(Path(task.folder, version))
    execution = await context.execute(**task.execution(code), keep_in=keep_in)
    if execution.fault:
        return None
    runs = {cell.id: each for cell, each in zip(code, execution.cells, strict=True)}
    made: dict[str, Any] = {"files": execution.files, "widgets": execution.widgets}
    made["flaws"] = await asyncio.to_thread(flaws, runs, code, task.cells, task)
    context.record(ran := e.Ran(by=context.role, digest=version, runs=runs, **made))
    return ran


def _new_cell(state: State, role: str, call: InsertCell) -> e.Inserted:
    """Ids are counted, so a resumed run gives the same ones."""
    taken = {cell.id for cell in (*state.task.cells, *state.cells)}
    names = (f"added-{number}" for number in itertools.count(state.inserted + 1))
    kind = EDITS.get(role, "raw")
    cell = e.NotebookCell(
        id=next(x for x in names if x not in taken), type=kind, source=call.source
    )
    if call.after and (call.after != "top" or state.cell("top")):
        return e.Inserted(by=role, cell=cell, after=find(state, call.after).id)
    last = state.cells[-1].id if state.cells and not call.after else None
    return e.Inserted(by=role, cell=cell, after=last)


def _deed(state: State, role: str, call: Arguments) -> e.Action:
    match call:
        case EditCell():
            cell = find(state, call.cell, EDITS.get(role))
            return e.Edited(by=role, cell=cell.id, source=call.source)
        case InsertCell():
            return _new_cell(state, role, call)
        case DeleteCell():
            return e.Deleted(by=role, cell=find(state, call.cell, EDITS.get(role)).id)
        case Finish() | Approve():
            return e.Passed(by=role, remark=call.remark)
        case SubmitPlan():
            return e.Passed(by=role, plan=tuple(call.steps))
        case Refuse():
            return e.Refused(by=role, reasons=call.reasons)
    raise TypeError(f"no role has the tool {type(call).__name__}")


async def _use(context: KernelContext[State], call: Arguments) -> str | Final:
    state = context.state
    if isinstance(call, ReadCell):
        return prompts.shown(find(state, call.cell), prompts.latest_run(state), ANSWER_LENGTH // 2)
    if isinstance(call, RunCells):
        ran = await run(context, find(state, call.up_to).id if call.up_to else None)
        if not ran:
            return Final("")
        bare = tuple(c.model_copy(update={"source": ""}) for c in state.cells if c.id in ran.runs)
        return prompts.listing(state.model_copy(update={"cells": bare}), ran, ANSWER_LENGTH - 1000)
    if prompts.HIDDEN_KEY in getattr(call, "source", ""):
        return (
            f"Turned down: {prompts.HIDDEN_KEY} stands for text of the user's; edit another cell."
        )
    deed = _deed(state, context.role, call)
    objection = state.objection(deed)
    if objection and isinstance(call, Approve):
        deed = e.Refused(by=context.role, reasons=f"The approval is void: {objection}.")
    elif objection:
        return f"Turned down: {objection}."
    context.record(deed)
    if context.state.stage != state.stage:
        return Final("")
    return f"Added as [{deed.cell.id}]." if isinstance(deed, e.Inserted) else "Done."


async def use(context: KernelContext[State], stage: str, call: Arguments) -> str | Final:
    """`stage` is that at which the turn began. Once it has moved, the turn is over."""
    if context.state.stage != stage or context.state.halt:
        return Final("")
    try:
        return await _use(context, call)
    except LookupError as error:
        return str(error)
