"""Debugger: turns an error into a hint, from the tables as they were described. It has no model."""

import difflib
import re
from collections.abc import Collection
from typing import Any

from actors.analyst import script
from actors.kernel.context import KernelContext
from actors.kernel.outputs import missing_package
from messages.analyst import events as e
from messages.analyst.state import State

ADVICE = {
    "KernelStopped": "Use less: work on whole columns, and print only summaries.",
    "MemoryError": "Use less: work on whole columns, and avoid joins that multiply rows.",
    "SyntaxError": "Send only Python, in one code block.",
    "PermissionError": "The inputs are read-only; write only to the working folder.",
    "URLError": "There is no network.",
    "ZeroDivisionError": "A selection may be empty; if there is no data for it, set answer = None.",
}


def _nearest(wrong: str, names: Collection[str]) -> str | None:
    folded = {name.casefold(): name for name in names}
    close = difflib.get_close_matches(wrong.casefold(), folded, 1, 0.6)
    close = close or [name for name in folded if len(wrong) > 2 and wrong.casefold() in name]
    return folded[close[0]] if close and wrong not in names else None


def hint(error: dict[str, Any], named: list[script.Variable]) -> str:
    kind, said = error["ename"], error["evalue"]
    columns = [column for each in named if each.table for column in each.table.columns]
    names = list(dict.fromkeys(column.name for column in columns))
    quoted = re.findall(r"Column not found: (.*).$", said) or [
        text for text, of_type in re.findall(r"'([^']+)'( object)?", said) if not of_type
    ]
    tables = ", ".join(f"`{each.name}` ({each.file})" for each in named[:30])
    if package := missing_package(error):
        return f"The package {package} is not installed; use pandas, numpy, scipy or matplotlib."
    if kind in ("KeyError", "AttributeError", "UndefinedVariableError", "ValueError"):
        values = {text for column in columns if column.type == "text" for text in column.samples}
        for noun, known in (("column", names), ("value", values)):
            for wrong in quoted:
                if right := _nearest(wrong, known):
                    return f"There is no {noun} `{wrong}`; the {noun} is `{right}`."
    if kind == "KeyError":
        return f"{said[:200]} is not there. The columns are: {', '.join(names[:80])}."
    if kind in ("NameError", "FileNotFoundError"):
        return f"{said[:200]}. Each run starts afresh, with the data loaded as {tables}."
    if kind in ("TypeError", "ValueError"):
        types = ", ".join(f"{column.name} is {column.type}" for column in columns[:40])
        return f"{kind}: {said[:300]}. Check the types: {types}."
    return f"{kind}: {said[:300].rstrip('.')}. {ADVICE.get(kind, 'Mend the marked line.')}"


async def debug(context: KernelContext[State]) -> str:
    state = context.state
    assert state.described and state.executed
    if state.confirmed:
        text = (
            f"The answer was turned down: {state.confirmed.fault}. Compute every part of `answer` "
            "from the tables, with no labels and with any randomness seeded."
        )
    else:
        error = state.executed.run.error or {"ename": "Error", "evalue": "the code did not finish"}
        text = hint(error, list(script.variables(state.described.files)))
    context.record(e.Hinted(hint=text))
    return text
