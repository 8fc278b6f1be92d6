"""What a user's notebook needs round it: the files that its code names, and its own Python."""

import ast
import contextlib
import itertools
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from actors.kernel.syntax import parsed
from actors.notebook.flaws import variables_in
from messages.base import ProofhiveError
from messages.kernel import Input
from messages.notebook.events import Surroundings
from proofhive.notebooks.document import cells_of, read_notebook
from proofhive.targets.data_files import MAX_FILES, gather_inputs

COPIED_BYTES = 64 * 2**20
LISTING = re.compile(r"\b(listdir|scandir|walk|iterdir|r?glob)\(|[!%](ls|find|tree|du)\b")
# The sandbox has its own of these.
USUAL_VARIABLES = ("HOME", "PATH", "USER", "LANG", "TMPDIR")
SHELL_LINE = re.compile(r"(?m)^\s*(?:\w+\s*=\s*)?[!%].*|\A%%(?:bash|sh)\b[\s\S]*")


def _names(code: str) -> Iterator[str]:
    """An f-string stands for a pattern, with `*` for each of its fields."""
    for node in ast.walk(parsed(code)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.JoinedStr):
            parts = (
                str(getattr(p, "value", "")) if isinstance(p, ast.Constant) else "*"
                for p in node.values
            )
            yield re.sub(r"\*+", "*", "".join(parts))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            for name in [module] if module else [each.name for each in node.names]:
                yield from (name.partition(".")[0] + ending for ending in (".py", "/"))
    for line in SHELL_LINE.findall(code):
        for word in re.findall(r"[\w./*?-]+", line):
            yield from (word, f"{word}.py") if "%run" in line else (word,)


def _paths(folder: Path, root: Path, name: str) -> Iterator[Path]:
    """From `root`. A name that is not there may be that of an output, whose folder must exist."""
    is_plain = name.isprintable() and len(name.encode()) < 200 and re.search(r"\w", name)
    if not is_plain or name.startswith("/"):
        return
    named = [folder / name]
    if re.search("[*?]", name):
        with contextlib.suppress(ValueError):
            named += itertools.islice(folder.glob(name), MAX_FILES)
    for path in map(Path, map(os.path.normpath, named)):
        is_inside = path.is_relative_to(root) and path.resolve().is_relative_to(root)
        parts = path.relative_to(root).parts if is_inside else ()
        if parts and not folder.is_relative_to(path) and not any(p.startswith(".") for p in parts):
            yield path


def _inputs(path: Path, root: Path) -> Iterator[Input]:
    name = path.relative_to(root)
    for each in (name.parent, name):
        if each.parts and (root / each).is_dir():
            yield Input(name=str(each), path="", copied=True)
    with contextlib.suppress(ProofhiveError):
        for file in gather_inputs([str(path)]):
            yield file.model_copy(update={"name": str(name.parent / file.name)})


def _code_in(path: Path) -> list[str]:
    with contextlib.suppress(ProofhiveError, OSError):
        if path.suffix == ".ipynb":
            return [cell.source for cell in cells_of(read_notebook(path)) if cell.type == "code"]
        if path.suffix == ".py":
            return [path.read_text(errors="replace")]
    return []


def neighbours(notebook: Path, root: Path, *, may_list: bool) -> tuple[Input, ...]:
    """The files below `root` that a notebook's code names, or the code of those that it runs.

    If it `may_list` its folder, and does, it gets all of that.
    It may overwrite its copies of them.
    """
    found: dict[str, Input] = {}
    folder, room, code = notebook.resolve().parent, COPIED_BYTES, _code_in(notebook)
    seen: set[Path] = set()
    while code and len(found) < MAX_FILES:
        source = code.pop(0)
        paths = {p: None for name in _names(source) for p in _paths(folder, root, name)}
        if may_list and LISTING.search(source):
            paths |= dict.fromkeys(
                p for p in sorted(folder.glob("[!.]*")) if p.resolve().is_relative_to(root)
            )
        for path in (path for path in paths if path not in seen):
            seen.add(path)
            code += _code_in(path)
            for each in (each for each in _inputs(path, root) if each.name not in found):
                size = Path(each.path).stat().st_size if each.path else 0
                room -= size * (fits := size <= room)
                found[each.name] = each.model_copy(update={"copied": fits})
    return tuple(found.values())[:MAX_FILES]


def surroundings(own: str | None, root: Path, notebook: Mapping[str, Any]) -> Surroundings:
    """`own` is the user's file, if there is one."""
    named = {name for cell in cells_of(notebook) for name in variables_in(cell.source)}
    return Surroundings(
        home=str(Path.home()),
        root=str(root) if own else "",
        notebook=str(Path(own).resolve().relative_to(root)) if own else "",
        variables=sorted(named & os.environ.keys() - {*USUAL_VARIABLES}),
    )


def own_python(notebook: Mapping[str, Any]) -> str | None:
    """That of the kernel which the notebook names, if this machine has such a kernel."""
    from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

    name = str(notebook["metadata"].get("kernelspec", {}).get("name", ""))
    try:
        argv = KernelSpecManager(ensure_native_kernel=False).get_kernel_spec(name).argv
    except (NoSuchKernel, ValueError, OSError):
        return None
    is_usable = argv and Path(argv[0]).is_absolute() and any("ipykernel" in word for word in argv)
    return shutil.which(argv[0]) if is_usable else None
