"""The files that code in a kernel is given, and the sandbox that it gets them in."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from messages.base import ProofhiveError
from messages.kernel import Confinement, Input

MAX_FILES = 1000
EXTRA = ("pandas", "ipykernel", "nbclient", "chardet", "clevercsv", "python_calamine")


def need_extra() -> None:
    if lacking := [name for name in EXTRA if not find_spec(name)]:
        raise ProofhiveError(
            f"This needs {lacking[0]} and other packages: pip install 'proofhive[data]'."
        )


def confine(*, unsafe: bool, network: bool = False, python: str | None = None) -> Confinement:
    """Refuses, before any work, where no sandbox works or Python cannot run a kernel."""
    from actors.kernel.interpreter import interpreter
    from actors.system.bubblewrap import bubblewrap

    need_extra()
    if not unsafe:
        bubblewrap()
    if python:
        given = Path(python).expanduser()
        found = shutil.which(given / "bin" / "python" if given.is_dir() else given)
        if not found:
            raise ProofhiveError(f"--python {python} is not a program.")
        python = str(Path(found).absolute())
        interpreter(python)
    return Confinement(python=python or sys.executable, network=network, unsafe=unsafe)


def _below(folder: Path) -> Iterator[Path]:
    """Without hidden files, Office's lock files, and links that lead out of the folder."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        for path in (Path(parent, name) for name in sorted(names)):
            inside = path.resolve().is_relative_to(folder.resolve())
            if not path.name.startswith((".", "~$")) and path.is_file() and inside:
                yield path


def gather_inputs(arguments: Sequence[str]) -> tuple[Input, ...]:
    """A file keeps its name, and a folder's files their paths from that folder's name on."""
    named: dict[Path, Path] = {}
    for path in map(Path, arguments):
        if not path.exists():
            raise ProofhiveError(f"{path} does not exist.")
        if not path.is_dir() and not path.is_file():
            raise ProofhiveError(f"{path} is not a regular file.")
        top, before = Path(os.path.abspath(path)).name, len(named)  # noqa: PTH100 - keeps a link's name
        for file in _below(path) if path.is_dir() else [path]:
            named.setdefault(file.resolve(), top / file.relative_to(path))
            if len(named) > MAX_FILES:
                raise ProofhiveError(f"There are more than {MAX_FILES} files; name fewer.")
        if path.is_dir() and len(named) == before and not any(_below(path)):
            raise ProofhiveError(f"{path} holds no file.")
    inputs, seen = [], Counter[Path]()
    for path, name in named.items():
        if not f"{path}{name}".isprintable() or not os.access(path, os.R_OK):
            raise ProofhiveError(f"{path} cannot be read, or has a name that is not plain text.")
        seen[name] += 1
        own = name if seen[name] == 1 else Path(f"{path.parent.name}-{seen[name]}", name)
        inputs.append(Input(name=str(own), path=str(path)))
        # SQLite keeps the latest changes of an open database beside it.
        if (recent := Path(f"{path}-wal")).is_file() and recent not in named:
            inputs.append(Input(name=f"{own}-wal", path=str(recent)))
    return tuple(inputs)
