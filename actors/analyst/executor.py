"""Executor: runs the code in a fresh kernel, and confirms an answer. It has no model."""

import asyncio
import json
from collections.abc import Sequence

from actors.analyst import provenance, script
from actors.analyst.provenance import Trial
from actors.analyst.values import leaves, same
from actors.kernel.context import KernelContext
from actors.kernel.outputs import in_words
from messages.analyst import events as e
from messages.analyst.state import State
from messages.analyst.tables import Doubt
from messages.events import Halted
from messages.kernel import CellRun

# Each costs a run of the code.
MOST_DOUBTS_TRIED_ALONE = 8


def _reported(probe: CellRun) -> Trial:
    """The code could have forged it."""
    found = [each for output in probe.outputs if (each := output.get("data", {}).get(script.MIME))]
    try:
        drawn, opened = tuple(map(float, found[-1]["drawn"])), tuple(map(str, found[-1]["opened"]))
        text = json.dumps(json.loads(found[-1].get("answer", "null")), ensure_ascii=False)
        answer = json.loads(text.encode(errors="replace"))
        return Trial("answer" in found[-1] or bool(drawn), answer, drawn, opened)
    except (ValueError, LookupError, TypeError):
        return Trial()


async def _run(
    context: KernelContext[State],
    named: Sequence[script.Variable] | None,
    *,
    is_altered: bool = False,
    keep_in: str | None = None,
) -> tuple[Trial, e.Executed]:
    """With None for the variables, the code gets no file either."""
    code, task = context.state.code, context.state.task
    inputs = () if named is None else task.inputs
    altered = named if named and is_altered else ()
    prepare = script.preparing_cell(code, [each.name for each in inputs], altered)
    own = script.without_data_cell(code) if named is None else code
    cells = (*script.loading_cells(named or ()), prepare, own, script.answer_cell())
    place = {"inputs": inputs, "confinement": task.confinement, "keep_in": keep_in}
    execution = await context.execute(cells, **place)
    *loads, run, probe = execution.cells
    if failed := next((cell for cell in loads[:2] if cell.status == "error"), None):
        message = f"the data cannot be loaded: {in_words(failed.outputs, 500)}"
        context.record(Halted(cause="kernel", message=message))
    if run.status == "ok" and probe.status != "ok":
        run = run.model_copy(update={"status": "error", "outputs": run.outputs + probe.outputs})
    trial = _reported(probe) if run.status == "ok" else Trial()
    found = {"is_set": trial.is_set, "answer": trial.answer, "drawn": trial.drawn}
    return trial, e.Executed(run=run, files=execution.files, **found)


def _has_no_data(named: Sequence[script.Variable], first: e.Executed) -> bool:
    """The answer is no value at all, or every table that the code uses is empty."""
    parts = [leaf for _, leaf in leaves(first.value)]
    is_void = bool(parts) and all(leaf is None for leaf in parts)
    return bool(named) and (is_void or all(each.table and not each.table.rows for each in named))


async def _decisive(
    context: KernelContext[State], named: Sequence[script.Variable], first: e.Executed
) -> tuple[str, ...]:
    """The doubts under whose other reading the answer differs."""

    async def differs(doubts: Sequence[Doubt]) -> bool:
        for number in range(max(1, *(len(doubt.kinds) for doubt in doubts))):
            _, other = await _run(context, [script.reread(each, doubts, number) for each in named])
            if not other.is_set and all(doubt.changes_type for doubt in doubts):
                return len(doubts) > 1
            if not other.is_set or not same(first.value, other.value):
                return True
        return False

    doubts = [(each.file, doubt) for each in named if each.table for doubt in each.table.doubts]
    if not doubts or not await differs([doubt for _, doubt in doubts]):
        return ()
    if 1 < len(doubts) <= MOST_DOUBTS_TRIED_ALONE:
        alone = await asyncio.gather(*(differs([doubt]) for _, doubt in doubts))
        if any(alone) or any(doubt.changes_type for _, doubt in doubts):
            doubts = [each for each, is_decisive in zip(doubts, alone, strict=True) if is_decisive]
    return tuple(f"{file}: {doubt.text}" for file, doubt in doubts)


async def _confirm(context: KernelContext[State]) -> e.Confirmed:
    state, first = context.state, context.state.executed
    assert first and state.described
    files = state.described.files
    if not first.is_set:
        return e.Confirmed(fault="the code does not set `answer`")
    if _has_no_data(named := script.used(files, state.code), first):
        return e.Confirmed(no_data=True)
    (again, _), (altered, _), (withheld, _) = await asyncio.gather(
        _run(context, named), _run(context, named, is_altered=True), _run(context, None)
    )
    own = Trial(first.is_set, first.answer, first.drawn)
    tables = [each.table for each in named if each.table]
    labels = {text for table in tables for column in table.columns for text in column.samples}
    asked = f"{state.task.asked} {state.task.answer_format}"
    trials = again, altered, withheld
    fault = None if first.is_chart else provenance.fault(state.code, asked, labels, own, trials)
    fault = fault or provenance.chart_fault(own, withheld)
    for each in script.variables(files):
        if each.file in again.opened and each.table and each.table.doubts:
            why = f"the code reads {each.file} by itself, which can be read in two ways"
            fault = fault or f"{why}; use `{each.name}`"
    doubts = () if fault else await _decisive(context, named, first)
    return e.Confirmed(fault=fault, moved=provenance.has_moved(own, altered), doubts=doubts)


async def execute(context: KernelContext[State]) -> str:
    state = context.state
    assert state.described
    event: e.Confirmed | e.Executed
    if state.phase == "confirm":
        event = await _confirm(context)
    else:
        named = script.used(state.described.files, state.code)
        _, event = await _run(context, named, keep_in=state.kept_in)
    if context.state.halt:
        return context.state.halt.message
    context.record(event)
    if isinstance(event, e.Confirmed):
        return event.fault or " ".join(event.doubts) or "confirmed the answer"
    return f"the code raised {event.run.error['ename']}" if event.run.error else "the code ran"
