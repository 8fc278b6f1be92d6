"""Executor: runs the code in a fresh kernel, and confirms an answer. It has no model."""

import ast
import json
from typing import Any

from actors.analyst import script
from actors.analyst.provenance import FAILED, Experiment, Inquiry
from actors.analyst.values import leaves
from actors.kernel.context import KernelContext
from actors.kernel.outputs import in_words
from actors.kernel.syntax import parsed
from messages.analyst import events as e
from messages.analyst.state import State
from messages.events import Halted
from messages.kernel import CellRun


def _reported(probe: CellRun) -> dict[str, Any]:
    """The fields of an Executed. The code could have forged them."""
    found = [each for output in probe.outputs if (each := output.get("data", {}).get(script.MIME))]
    try:
        drawn = tuple(map(float, found[-1]["drawn"]))
        text = json.dumps(json.loads(found[-1].get("answer", "null")), ensure_ascii=False)
        answer = json.loads(text.encode(errors="replace"))
        return {"answer": answer, "is_set": "answer" in found[-1] or bool(drawn), "drawn": drawn}
    except (ValueError, LookupError, TypeError):
        return {}


async def _run(context: KernelContext[State], experiment: Experiment | None = None) -> e.Executed:
    state, task, how = context.state, context.state.task, experiment or Experiment()
    assert state.described
    files = state.described.files
    prepare = script.preparing_cell(state.code, files, how.data, reseeded=how.reseeded)
    cells = (*script.loading_cells(files), prepare, how.code or state.code, script.answer_cell())
    kept = f"{task.folder}/{len(state.codes)}" if task.folder and not experiment else None
    place = {"inputs": task.inputs, "confinement": task.confinement, "keep_in": kept}
    execution = await context.execute(cells, **place)
    *loads, run, probe = execution.cells
    if failed := next((cell for cell in loads[:2] if cell.status == "error"), None):
        message = f"the data cannot be loaded: {in_words(failed.outputs, 500)}"
        context.record(Halted(cause="kernel", message=message))
    if run.status == "ok" and probe.status != "ok":
        run = run.model_copy(update={"status": "error", "outputs": run.outputs + probe.outputs})
    found = _reported(probe) if run.status == "ok" else {}
    return e.Executed(run=run, files=execution.files, **found)


def _has_no_data(state: State, first: e.Executed) -> bool:
    """The answer is no value at all, or every table that the code uses is empty."""
    assert state.described
    named = list(script.variables(state.described.files))
    nodes = list(ast.walk(parsed(state.code)))
    words = {n.id for n in nodes if isinstance(n, ast.Name)}
    words |= {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    words |= {script.only_table(named) or ""} if "df" in words else set()
    used = [table for name, file, table in named if name in words or file.file in words]
    parts = [leaf for _, leaf in leaves(first.value)]
    is_void = bool(parts) and all(leaf is None for leaf in parts)
    return bool(used) and (is_void or all(table and not table.rows for table in used))


async def _confirm(context: KernelContext[State]) -> e.Confirmed:
    state, first = context.state, context.state.executed
    assert first and state.described
    if not first.is_set:
        return e.Confirmed(fault="the code does not set `answer`")
    if _has_no_data(state, first):
        return e.Confirmed(no_data=True)

    async def run(experiment: Experiment) -> Any:
        found = await _run(context, experiment)
        return FAILED if not found.is_set else list(found.drawn) if first.is_chart else found.answer

    asked = " ".join([*(each.question for each in state.task.earlier), state.task.question])
    inquiry = Inquiry(state.code, asked, first.value, run)
    fault = await inquiry.fault()
    if fault and first.is_chart:
        fault = "what the chart shows does not come from the data"
    return e.Confirmed(fault=fault, moved=inquiry.has_moved)


async def execute(context: KernelContext[State]) -> str:
    event = await (_confirm(context) if context.state.phase == "confirm" else _run(context))
    if context.state.halt:
        return context.state.halt.message
    context.record(event)
    if isinstance(event, e.Confirmed):
        return event.fault or "confirmed the answer"
    return f"the code raised {event.run.error['ename']}" if event.run.error else "the code ran"
