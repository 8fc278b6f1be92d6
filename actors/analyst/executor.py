"""Executor: runs the code in a fresh kernel, and confirms an answer. It has no model."""

import ast
import asyncio
import json
from typing import Any

from actors.analyst import provenance, script
from actors.analyst.values import leaves, same
from actors.kernel.context import KernelContext
from actors.kernel.outputs import in_words
from actors.kernel.syntax import parsed
from messages.analyst import events as e
from messages.analyst.state import State
from messages.events import Halted
from messages.kernel import CellRun


def _reported(probe: CellRun) -> list[Any]:
    found = (output.get("data", {}).get(script.MIME) for output in probe.outputs)
    try:
        texts = [each["answer"] for each in found if each][-1:]
        return [
            json.loads(json.dumps(json.loads(t), ensure_ascii=False).encode(errors="replace"))
            for t in texts
        ]
    except (ValueError, KeyError, TypeError):
        return []


async def _run(context: KernelContext[State], *, altered: bool = False) -> e.Executed:
    state, task = context.state, context.state.task
    assert state.described
    loading = script.loading_cells(state.described.files)
    before = (*loading, script.altering_cell()) if altered else loading
    cells = (*before, state.code, script.answer_cell())
    execution = await context.execute(cells, inputs=task.inputs, confinement=task.confinement)
    *loads, run, probe = execution.cells
    if failed := next((cell for cell in loads[:2] if cell.status == "error"), None):
        message = f"the data cannot be loaded: {in_words(failed.outputs, 500)}"
        context.record(Halted(cause="kernel", message=message))
    if run.status == "ok" and probe.status != "ok":
        run = run.model_copy(update={"status": "error", "outputs": run.outputs + probe.outputs})
    found = _reported(probe) if run.status == "ok" else []
    return e.Executed(run=run, answer=found[0] if found else None, is_set=bool(found))


def _has_no_data(state: State, first: e.Executed) -> bool:
    """The answer is no value at all, or every table that the code uses is empty."""
    assert state.described
    named = list(script.variables(state.described.files))
    nodes = list(ast.walk(parsed(state.code)))
    words = {n.id for n in nodes if isinstance(n, ast.Name)}
    words |= {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    words |= {script.only_table(named) or ""} if "df" in words else set()
    used = [table for name, file, table in named if name in words or file.file in words]
    parts = [leaf for _, leaf in leaves(first.answer)]
    is_void = bool(parts) and all(leaf is None for leaf in parts)
    return bool(used) and (is_void or all(table and not table.rows for table in used))


async def _confirm(context: KernelContext[State]) -> e.Confirmed:
    state, first = context.state, context.state.executed
    assert first and state.described
    if not first.is_set:
        return e.Confirmed(fault="the code does not set `answer`")
    if _has_no_data(state, first):
        return e.Confirmed(no_data=True)
    again, altered = await asyncio.gather(_run(context), _run(context, altered=True))
    if not again.is_set or not same(first.answer, again.answer):
        gave = json.dumps(again.answer)[:200] if again.is_set else "an error"
        return e.Confirmed(fault=f"run again in a fresh kernel, the code gave {gave} instead")
    sources = ["df", *(name for name, _, _ in script.variables(state.described.files))]
    fault, moved = provenance.invented(
        state.code, sources, state.task.question, first.answer, altered.answer
    )
    return e.Confirmed(fault=fault, moved=moved)


async def execute(context: KernelContext[State]) -> str:
    event = await (_confirm(context) if context.state.phase == "confirm" else _run(context))
    if context.state.halt:
        return context.state.halt.message
    context.record(event)
    if isinstance(event, e.Confirmed):
        return event.fault or "confirmed the answer"
    return f"the code raised {event.run.error['ename']}" if event.run.error else "the code ran"
