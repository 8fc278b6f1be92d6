"""What the analyst's models are shown. docs/analyst.md describes the variables."""

import json
from pathlib import Path
from typing import Any

from actors.analyst import script
from actors.kernel.outputs import in_words
from actors.llm.templates import BYTES_PER_TOKEN, Templates, shortened
from messages.analyst.state import State
from messages.analyst.tables import Column

VARIABLES = (
    "role", "tools", "question", "data", "steps", "dropped", "code", "output", "answer", "advice",
    "earlier",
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


def schema(state: State, length: int, only: str = "") -> str:
    """Where the whole would be too long, just the notes and the columns' names."""
    named = list(script.variables(state.described.files if state.described else ()))
    alias, full, brief = script.only_table(named), [], []
    for name, file, table in (each for each in named if only in ("", each[0], each[1].file)):
        if table:
            also = " (also `df`)" if name == alias else ""
            head = f"`{name}`{also}: a DataFrame of {table.rows} rows, from {file.file}"
            full.append("\n".join([head, *map(_column, table.columns), *file.notes]))
            names = ", ".join(repr(column.name) for column in table.columns)
            brief.append("\n".join([head, *file.notes, f"  {names}"]))
        else:
            brief.append(f"`{name}`: a str, the text of {file.file}")
            full.append(f"{brief[-1]}, which begins:\n{file.excerpt}")
    return shortened("\n".join(full if len("".join(full)) <= length else brief), length)


def values(state: State, role: str, tokens: int) -> dict[str, Any]:
    room, executed = tokens * BYTES_PER_TOKEN, state.executed
    is_set = executed and executed.is_set
    answer = json.dumps(executed.answer, ensure_ascii=False) if executed and is_set else ""
    return {
        "role": role,
        "tools": state.settings.calls.tools,
        "question": state.task.question,
        "data": schema(state, room * 2 // 5),
        "steps": state.steps,
        "dropped": state.dropped[-5:],
        "code": state.code,
        "output": in_words(executed.run.outputs, room // 4) if executed else "",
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
