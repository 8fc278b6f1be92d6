"""The notebook that repeats an analysis, or each part of a report. Pure."""

from collections.abc import Sequence
from typing import Any

from actors.analyst.script import loading_cells, used
from messages.analyst.events import Executed
from messages.analyst.report import ReportState
from messages.analyst.state import State
from messages.kernel import CellRun
from messages.notebook.events import NotebookCell
from proofhive.notebooks.document import BLANK, as_text, assembled
from supervisors.analyst.outcome import AnalysisResult

OK = CellRun(status="ok")

Cell = tuple[str, str, CellRun | None]
"""Its id, its source and, if it is code, its run."""


def _notebook(cells: Sequence[Cell]) -> dict[str, Any]:
    whole = [
        NotebookCell(id=name, type="code" if run else "markdown", source=source)
        for name, source, run in cells
    ]
    return assembled(BLANK, whole, {name: run for name, _, run in cells if run})


def _start(state: State, text: str, loading: str) -> list[Cell]:
    assert state.described
    files = as_text(", ".join(file.file for file in state.described.files))
    intro = f"# {as_text(state.task.question)}\n\nRun this in a folder with {files}.\n\n{text}"
    return [("question", intro, None), ("loading", loading, OK)]


def _work(code: str, executed: Executed, answer: Any, suffix: str = "") -> list[Cell]:
    value = {"output_type": "execute_result", "data": {"text/plain": repr(answer)}, "metadata": {}}
    shown = (f"answer{suffix}", "answer", CellRun(status="ok", outputs=(value,)))
    return [(f"analysis{suffix}", code, executed.run), *([] if answer is None else [shown])]


def _closing(found: AnalysisResult) -> Cell:
    said = (found.sentence, *found.checked, *found.judged, *found.notes)
    lines = said if found.status == "answered" else (f"No answer: {found.reason}",)
    return "conclusion", "\n\n".join(map(as_text, filter(None, lines))), None


def analysis_notebook(state: State, found: AnalysisResult) -> dict[str, Any]:
    assert state.described and state.executed
    loading, data = loading_cells(used(state.described.files, state.code))
    steps = "\n".join(f"{n}. {as_text(step)}" for n, step in enumerate(found.plan, 1))
    work = _work(state.code, state.executed, found.answer)
    return _notebook([*_start(state, steps, loading), ("data", data, OK), *work, _closing(found)])


def report_notebook(state: ReportState, found: AnalysisResult) -> dict[str, Any]:
    """Each part loads its data anew, since the one before may have changed it."""
    assert state.described
    lines = (
        f"#{line[:2]}{as_text(line[2:])}" if line.startswith("# ") else as_text(line)
        for line in state.draft.splitlines()
    )
    cells = _start(state, "\n\n".join(lines), loading_cells(())[0])
    for number, part in enumerate(state.parts, 1):
        title = as_text(f"[{number}] {part.question}")
        lack = f"\n\nNo answer: {as_text(part.reason)}" if part.reason else ""
        cells.append((f"part-{number}", f"## {title}{lack}", None))
        if part.executed:
            _, data = loading_cells(used(state.described.files, part.code))
            cells += [(f"data-{number}", data, OK)]
            cells += _work(part.code, part.executed, part.answer, f"-{number}")
    return _notebook([*cells, _closing(found)])
