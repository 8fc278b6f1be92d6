"""What the analyst's models are shown. docs/analyst.md describes the variables."""

import json
from pathlib import Path
from typing import Any

from actors.analyst import script
from actors.analyst.analyzer import MOST_DESCRIBED
from actors.kernel.outputs import in_words
from actors.llm.templates import BYTES_PER_TOKEN, Templates, shortened
from messages.analyst.report import ReportState
from messages.analyst.state import State
from messages.analyst.tables import Column, Document, Table

VARIABLES = (
    "role", "tools", "question", "data", "steps", "dropped", "code", "output", "answer", "advice",
    "earlier", "answer_format", "report", "parts", "draft",
)  # fmt: skip
TEMPLATES = Templates(Path(__file__).with_name("templates"), VARIABLES)


def _column(column: Column) -> str:
    span = f"from {column.min} to {column.max}" if column.min is not None else ""
    facts = (
        column.type,
        f"{column.missing} missing" if column.missing else "",
        span or f"{column.distinct} distinct, such as {', '.join(map(repr, column.samples))}",
    )
    return f"  - {column.name!r}: {', '.join(filter(None, facts))}"


def _table(variable: script.Variable, table: Table, detail: int) -> str:
    also = " (also `df`)" if variable.is_df else ""
    head = f"`{variable.name}`{also}: a DataFrame of {table.rows} rows, from {variable.file}"
    names = f"  {', '.join(repr(column.name) for column in table.columns)}"
    return "\n".join([head, *([], [names], map(_column, table.columns))[detail]])


def _document(variable: script.Variable, document: Document, room: int) -> str:
    head = f"`{variable.name}`: a str, the text of {document.name}"
    if document.length <= min(room, len(document.start)):
        return f"{head}:\n<document>\n{document.start}\n</document>"
    rest = f"which has {document.length:,} characters; `read_file` gives the rest. It begins"
    return f"{head}, {rest}:\n<document>\n{document.start[:room]}\n</document>"


def schema(state: State, length: int, only: str = "") -> str:
    """Every file is named, whatever the length. The tables lose detail until they fit."""
    files = state.described.files if state.described else ()
    named = [each for each in script.variables(files) if only in ("", each.name, each.file)]
    notes = {file.file: file.notes for file in files[: None if only else MOST_DESCRIBED]}
    shown = [each for each in named if each.file in notes]
    sizes = sorted(each.content.length for each in shown if isinstance(each.content, Document))
    # A short document leaves its share to the longer ones.
    shares = ((length // 2 - sum(sizes[:at])) // (len(sizes) - at) for at in range(len(sizes)))
    room = max(shares, default=0)
    for detail in (2, 1, 0):
        lines = [
            _table(each, each.content, detail)
            if isinstance(each.content, Table)
            else _document(each, each.content, room)
            for each in shown
        ]
        for name in dict.fromkeys(each.file for each in shown):
            lines += (f"Note on {name}: {note}" for note in notes[name][: 3 + 100 * detail])
        if len("".join(lines)) <= length:
            break
    if rest := [f"`{each.name}` ({each.file})" for each in named if each.file not in notes]:
        lines.append(f"These are there too, and `read_schema` describes them: {', '.join(rest)}")
    empty = (f"{file.file} is empty." for file in files if not (file.tables or file.documents))
    left_out = (*empty, *state.described.left_out) if state.described and not only else ()
    return "\n".join([*lines, *left_out])


def values(state: State, role: str, tokens: int) -> dict[str, Any]:
    room, executed = tokens * BYTES_PER_TOKEN, state.executed
    parts = state.parts if isinstance(state, ReportState) else ()
    is_set = executed and executed.is_set
    answer = json.dumps(executed.answer, ensure_ascii=False) if executed and is_set else ""
    return {
        "role": role,
        "tools": state.settings.calls.tools,
        "question": state.task.question,
        "data": schema(state, room * 3 // 5),
        "answer_format": state.task.answer_format,
        "report": state.task.part_of,
        "parts": [
            {
                "question": part.question,
                "answer": part.is_answered
                and shortened(json.dumps(part.answer, ensure_ascii=False), room // 3 // len(parts)),
                "reason": part.reason,
            }
            for part in parts
        ],
        "draft": state.draft if isinstance(state, ReportState) else "",
        "steps": state.steps,
        "dropped": state.dropped[-5:],
        "code": state.code,
        "output": in_words(executed.run.outputs, room // 5) if executed else "",
        "answer": shortened(answer, room // 10),
        "earlier": [
            {
                "question": each.question,
                "code": shortened(each.code, room // 10),
                "answer": shortened(json.dumps(each.answer, ensure_ascii=False), room // 20),
            }
            for each in state.task.earlier[-3:]
        ],
        "advice": shortened(state.advice, room // 10),
    }
