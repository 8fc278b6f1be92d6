"""The report on a notebook and one run of it. Pure."""

import ast
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from actors.kernel.outputs import missing_package
from actors.kernel.syntax import parsed
from messages.base import Message
from messages.kernel import CellRun
from messages.notebook.checks import KEY, PATH, failure, gaps, leaks
from messages.notebook.events import Flaw, NotebookCell
from proofhive.render.results import count
from proofhive.render.tables import table

BRANCHES = (
    ast.If, ast.IfExp, ast.For, ast.While, ast.ExceptHandler, ast.comprehension, ast.match_case,
    ast.Assert, ast.BoolOp,
)  # fmt: skip


class CellReport(Message):
    index: int
    id: str
    type: str
    status: str
    seconds: float
    lines: int
    output_bytes: int
    complexity: int
    """One, and one more for each branch."""


class NotebookReport(Message):
    ok: bool
    notebook: str
    cells: tuple[CellReport, ...]
    problems: tuple[Flaw, ...]
    warnings: tuple[Flaw, ...] = ()
    """These do not stop a notebook from running."""
    missing_packages: tuple[str, ...]

    def __str__(self) -> str:
        rows = (
            (c.index, c.id, c.status, f"{c.seconds:.2f}", c.lines, c.output_bytes, c.complexity)
            for c in self.cells
            if c.type == "code"
        )
        lines = [table(rows, ("#", "cell", "status", "seconds", "lines", "output", "complexity"))]
        lines += (f"Cell {each.cell} {each.message}." for each in self.problems)
        lines += (f"Warning: cell {each.cell} {each.message}." for each in self.warnings)
        lines += (f"The package {name} is missing." for name in self.missing_packages)
        verdict = "all is well" if self.ok else count(len(self.problems), "problem")
        return "\n".join([*lines, f"{self.notebook}: {verdict}."])


def _stored_leaks(outputs: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    parts = (
        part
        for each in outputs
        for part in (
            each.get("text"),
            each.get("data", {}).get("text/plain"),
            each.get("traceback"),
        )
    )
    text = "\n".join("".join(part) for part in parts if part)
    if found := PATH.search(text):
        yield "path", f"shows the absolute path {found[0][:80]} in its output"
    if KEY.search(text):
        yield "key", "shows what looks like a key in its output"


def _faults(run: CellRun | None) -> Iterator[tuple[str, str]]:
    for kind, said in failure(run):
        is_above = "FileNotFoundError" in said and "../" in said
        hint = (
            "; name the project's folder with `--root DIR` to let it read that" if is_above else ""
        )
        yield kind, said.rstrip(".") + hint


def report(
    name: str,
    notebook: Mapping[str, Any],
    cells: Sequence[NotebookCell],
    runs: Mapping[str, CellRun],
    flaws: Sequence[Flaw],
) -> NotebookReport:
    rows, problems, warnings = [], list[Flaw](), list[Flaw]()
    for index, (cell, stored) in enumerate(zip(cells, notebook["cells"], strict=True), 1):
        run, is_code = runs.get(cell.id), cell.type == "code"
        shown = list(_stored_leaks(stored.get("outputs", ())))
        found = [
            *(_faults(run) if is_code else ()),
            *leaks(cell),
            *(x for x in shown if x[0] == "key"),
        ]
        problems += (Flaw(cell=cell.id, kind=kind, message=said) for kind, said in found)
        problems += (flaw for flaw in flaws if flaw.cell == cell.id)
        doubts = (*gaps(cell), *(each for each in shown if each[0] == "path"))
        warnings += (Flaw(cell=cell.id, kind=kind, message=said) for kind, said in doubts)
        nodes = ast.walk(parsed(cell.source)) if is_code else ()
        rows.append(
            CellReport(
                index=index,
                id=cell.id,
                type=cell.type,
                status=run.status if run else "not_run" if is_code else "text",
                seconds=run.seconds if run else 0,
                lines=len(cell.source.splitlines()),
                output_bytes=len(json.dumps(run.outputs)) if run and run.outputs else 0,
                complexity=is_code + sum(isinstance(node, BRANCHES) for node in nodes),
            )
        )
    missing = dict.fromkeys(filter(None, (missing_package(run.error) for run in runs.values())))
    return NotebookReport(
        ok=not problems,
        notebook=name,
        cells=tuple(rows),
        problems=tuple(problems),
        warnings=tuple(warnings),
        missing_packages=tuple(missing),
    )
