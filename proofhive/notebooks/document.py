"""Reads a user's notebook, and puts a run's cells and outputs back into it."""

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from actors.kernel.outputs import cleaned
from actors.kernel.syntax import parsed
from actors.system.files import read_unicode
from messages.base import ProofhiveError
from messages.kernel import CellRun, Input
from messages.notebook.events import NotebookCell
from messages.notebook.state import MOST_CELLS
from proofhive.targets.data_files import MAX_FILES, gather_inputs

KERNEL = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}
BLANK = {"nbformat": 4, "nbformat_minor": 5, "metadata": KERNEL, "cells": []}
MAX_BYTES = 256 * 2**20
COPIED_BYTES = 64 * 2**20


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
    given.setdefault("metadata", {})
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
        )
        for cell in notebook["cells"]
    )


def _named(cells: Sequence[NotebookCell]) -> Iterator[str]:
    for node in (n for c in cells if c.type == "code" for n in ast.walk(parsed(c.source))):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield re.split(r"/?[^/]*[*?]", node.value)[0] if "/" in node.value else node.value
        elif isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            for name in [module] if module else [each.name for each in node.names]:
                yield from (name.partition(".")[0] + ending for ending in (".py", "/"))


def _beside(folder: Path, name: Path) -> Iterator[Input]:
    """A name that is not there may be that of an output, whose folder must exist."""
    path = folder / name
    if not path.resolve().is_relative_to(folder):
        return
    if len(name.parts) > 1 and path.parent.is_dir():
        yield Input(name=str(name.parent), path="", copied=True)
    if path.is_dir():
        yield Input(name=str(name), path="", copied=True)
    with contextlib.suppress(ProofhiveError):
        for each in gather_inputs([str(path)]):
            yield each.model_copy(update={"name": str(name.parent / each.name)})


def neighbours(path: Path, cells: Sequence[NotebookCell]) -> tuple[Input, ...]:
    """The files beside a notebook that its own code names. It may overwrite its copies of them."""
    found: dict[str, Input] = {}
    folder, room = path.resolve().parent, COPIED_BYTES
    for name in map(Path, dict.fromkeys(_named(cells))):
        plain = str(name).isprintable() and len(bytes(name)) < 200 and not name.is_absolute()
        if plain and name.parts and not any(part.startswith(".") for part in name.parts):
            for each in _beside(folder, name):
                size = Path(each.path).stat().st_size if each.path else 0
                room -= size * (fits := size <= room)
                found.setdefault(each.name, each.model_copy(update={"copied": fits}))
    return tuple(found.values())[:MAX_FILES]


def assembled(
    start: Mapping[str, Any], cells: Sequence[NotebookCell], runs: Mapping[str, CellRun]
) -> dict[str, Any]:
    """All that the first notebook had beside text and outputs is kept."""
    before = {cell["id"]: cell for cell in start["cells"]}
    whole, count = [], 0
    for cell in cells:
        old = before.get(cell.id, {"id": cell.id, "cell_type": cell.type, "metadata": {}})
        new = old | {"source": cell.source.splitlines(keepends=True)}
        run = runs.get(cell.id)
        if cell.type == "code" and (runs or old.get("source") != cell.source):
            count += bool(has_run := run and run.status != "not_run")
            number = {"execution_count": count if has_run else None}
            outputs = cleaned(run.outputs) if run else []
            marked = [x | number if x["output_type"] == "execute_result" else x for x in outputs]
            new |= number | {"outputs": marked}
        whole.append(new)
    return {**start, "cells": whole}
