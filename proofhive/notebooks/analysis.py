"""The notebook that repeats an analysis. Pure."""

from typing import Any

from actors.analyst.script import loading_cells
from messages.analyst.state import State
from messages.kernel import CellRun
from messages.notebook.events import NotebookCell
from proofhive.notebooks.document import BLANK, as_text, assembled
from supervisors.analyst.outcome import AnalysisResult


def analysis_notebook(state: State, found: AnalysisResult) -> dict[str, Any]:
    assert state.described and state.executed
    files = ", ".join(file.file for file in state.described.files)
    steps = "\n".join(f"{n}. {as_text(step)}" for n, step in enumerate(found.plan, 1))
    intro = f"# {as_text(found.question)}\n\nRun this in a folder with {as_text(files)}.\n\n{steps}"
    closing = "\n\n".join(map(as_text, (found.sentence, *found.checked, *found.judged)))
    loading, data = loading_cells(state.described.files)
    ok, last = CellRun(status="ok"), f"No answer: {as_text(found.reason)}"
    code = {
        "loading": (loading, ok),
        "data": (data, ok),
        "analysis": (state.code, state.executed.run),
    }
    if found.status == "answered" and found.answer is None:
        last = closing.strip()
    elif found.status == "answered":
        value = {"data": {"text/plain": repr(found.answer)}, "metadata": {}}
        shown = CellRun(status="ok", outputs=({"output_type": "execute_result", **value},))
        code["answer"], last = ("answer", shown), closing.strip()
    cells = [
        NotebookCell(id="question", type="markdown", source=intro),
        *(NotebookCell(id=name, type="code", source=source) for name, (source, _) in code.items()),
        NotebookCell(id="conclusion", type="markdown", source=last),
    ]
    return assembled(BLANK, cells, {name: run for name, (_, run) in code.items()})
