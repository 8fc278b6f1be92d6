"""Reads a user's notebook, and puts a run's cells and outputs back into it."""

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from actors.kernel.outputs import cleaned
from actors.system.files import read_unicode
from messages.base import ProofhiveError
from messages.kernel import CellRun
from messages.notebook.events import NotebookCell
from messages.notebook.state import MOST_CELLS

KERNEL = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}
BLANK = {"nbformat": 4, "nbformat_minor": 5, "metadata": KERNEL, "cells": []}
MAX_BYTES = 256 * 2**20


def as_text(text: str) -> str:
    """For Markdown: none of it becomes a tag, a link, an image or a formula."""
    return re.sub(r"([\\`*_\[\]$|#{~])", r"\\\1", text).replace("&", "&amp;").replace("<", "&lt;")


def _upgraded(text: str) -> dict[str, Any]:
    import nbformat

    api = cast(Any, nbformat)
    given = json.loads(text)
    if not isinstance(given, dict) or given.get("nbformat") not in (3, 4):
        raise ValueError("it has no `nbformat` of 3 or 4")
    given |= {name: int(given.get(name) or 0) for name in ("nbformat", "nbformat_minor")}
    # Tools that write notebooks often leave these out.
    if isinstance(kernel := given.setdefault("metadata", {}).get("kernelspec"), dict):
        kernel.setdefault("display_name", kernel.setdefault("name", "python3"))
    for cell in given.get("cells", ()):
        cell.setdefault("metadata", {})
        if cell.get("cell_type") == "code":
            cell.update({"outputs": [], "execution_count": None} | cell)
    with warnings.catch_warnings(action="ignore"):
        notebook = api.convert(api.reader.reads(json.dumps(given)), 4)
        # nbformat would make up random ids, and two readings must give the same.
        old = [] if given["nbformat"] == 3 else [cell.get("id") for cell in given["cells"]]
        for number, cell in enumerate(notebook.cells):
            own = old[number] if old else None
            is_fit = isinstance(own, str) and re.fullmatch(r"[\w-]{1,64}", own, re.ASCII)
            name = own if is_fit and own not in old[:number] else f"cell-{number + 1}"
            while name != own and name in old:
                name = f"{name}x"
            cell["id"] = name
        notebook.nbformat_minor = max(5, notebook.get("nbformat_minor") or 0)
        for name in ("orig_nbformat", "orig_nbformat_minor"):
            notebook.metadata.pop(name, None)
        api.validate(notebook, relax_add_props=True)
    return cast(dict[str, Any], json.loads(json.dumps(notebook, ensure_ascii=False).encode()))


def read_notebook(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ProofhiveError(f"{path} is not a file.")
    if path.stat().st_size > MAX_BYTES:
        raise ProofhiveError(f"{path} is over the limit of {MAX_BYTES >> 20} MB.")
    text = read_unicode(path)
    try:
        notebook = _upgraded(text)
    except json.JSONDecodeError as error:
        why = "it has a merge conflict" if "\n<<<<<<< " in text else f"it is not JSON ({error})"
        raise ProofhiveError(f"{path} is not a notebook: {why}.") from error
    except Exception as error:  # nbformat's errors share no base class.
        said = str(error).strip().partition("\n")[0][:200]
        raise ProofhiveError(f"{path} is not a valid notebook: {said}.") from error
    about = notebook["metadata"]
    language = about.get("kernelspec", {}).get("language") or about.get("language_info", {}).get(
        "name"
    )
    if language and "python" not in str(language).lower():
        raise ProofhiveError(f"{path} is written in {language}; only Python can be run.")
    if len(notebook["cells"]) > MOST_CELLS:
        raise ProofhiveError(f"{path} is over the limit of {MOST_CELLS} cells.")
    return notebook


def cells_of(notebook: Mapping[str, Any]) -> tuple[NotebookCell, ...]:
    return tuple(
        NotebookCell(
            id=cell["id"],
            type=cell["cell_type"] if cell["cell_type"] in ("code", "markdown") else "raw",
            source=cell["source"],
            locked=cell["metadata"].get("editable") is False
            or "locked" in cell["metadata"].get("tags", ()),
            deletable=cell["metadata"].get("deletable") is not False,
            tags=tuple(cell["metadata"].get("tags", ())),
        )
        for cell in notebook["cells"]
    )


def assembled(
    start: Mapping[str, Any],
    cells: Sequence[NotebookCell],
    runs: Mapping[str, CellRun],
    widgets: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """All that the first notebook had beside text and outputs is kept."""
    before = {cell["id"]: cell for cell in start["cells"]}
    whole, count = [], 0
    for cell in cells:
        old = before.get(cell.id, {"id": cell.id, "cell_type": cell.type, "metadata": {}})
        new = old | {"source": cell.source.splitlines(keepends=True)}
        run = runs.get(cell.id)
        is_skipped = run and run.status == "skipped" and "outputs" in old
        if cell.type == "code" and not is_skipped and (runs or old.get("source") != cell.source):
            count += bool(
                has_run := run and run.status in ("ok", "error") and bool(cell.source.strip())
            )
            number = {"execution_count": count if has_run else None}
            outputs = cleaned(run.outputs) if run else []
            marked = [x | number if x["output_type"] == "execute_result" else x for x in outputs]
            new |= number | {"outputs": marked}
        whole.append(new)
    # The old widgets' views have gone with the old outputs.
    metadata = {key: v for key, v in start["metadata"].items() if key != "widgets" or not runs}
    return {
        **start,
        "cells": whole,
        "metadata": metadata | ({"widgets": widgets} if widgets else {}),
    }
