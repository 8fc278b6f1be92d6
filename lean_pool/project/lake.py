"""Asks Lake how a project compiles a file, and pins the imports that it built for it."""

import contextlib
import hashlib
import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from actors.runtime.folders import cache_folder
from actors.runtime.install import tell
from lean_pool.project import import_cache
from lean_pool.project.toolchain import lean_environment
from messages.base import ProofhiveError
from messages.lean import UNNAMED, Source, Workspace

LAKEFILES = ("lakefile.toml", "lakefile.lean")
SEARCH_PATHS = ("LEAN_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
QUIET_S = 5.0


@dataclass(frozen=True)
class Setup:
    workspace: Workspace
    module: str = UNNAMED
    imports: dict[str, Path] = field(default_factory=dict)
    """The project's own modules that the file imports, directly or not, and their `.olean`s."""

    def source(self, path: str, text: str) -> Source:
        return Source(path=path, module=self.module, text=text, workspace=self.workspace)


def _option(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _olean(artifacts: Any) -> Path:
    return Path(artifacts) if isinstance(artifacts, str) else _olean(artifacts[0])


@contextlib.contextmanager
def _said_if_slow(text: str) -> Iterator[None]:
    timer = threading.Timer(QUIET_S, tell, [text])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


class Lake:
    """One project."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._paths: dict[str, str] = {}

    def _run(self, file: str, *arguments: str) -> str:
        """Lake may fetch dependencies, so it gets the user's own environment."""
        root = Path(self._workspace.toolchain.root)
        try:
            run = subprocess.run(
                [root / "bin" / "lake", *arguments],
                cwd=self._workspace.folder,
                env=os.environ | lean_environment(root),
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        except OSError as error:
            raise ProofhiveError(f"{file} needs `lake`, which cannot be run: {error}.") from error
        if run.returncode:
            lines = (run.stderr + run.stdout).decode(errors="replace").split("\n")
            errors = " ".join(([line.strip() for line in lines if "error" in line] or lines)[:2])
            raise ProofhiveError(f"{file}: Lake could not build its imports: {errors}")
        return run.stdout.decode()

    def _ask(self, file: str, subject: Path | str) -> Any:
        """A text in place of a path is a file that is no module of the project."""
        if isinstance(subject, Path):
            return json.loads(self._run(file, "setup-file", str(subject)).strip().split("\n")[-1])
        with tempfile.NamedTemporaryFile("w", suffix=".lean", encoding="utf-8") as scratch:
            print(subject, file=scratch, flush=True)
            return self._ask(file, Path(scratch.name))

    def _own(self, answer: Any) -> dict[str, Path]:
        """Fetched dependencies are left out: they are large, and no edit rebuilds them."""
        oleans = {name: _olean(found) for name, found in answer.get("importArts", {}).items()}
        return {name: path for name, path in oleans.items() if "/.lake/packages/" not in str(path)}

    def _pinned(self, oleans: dict[str, Path]) -> str:
        """A search path on which a later `lake build` changes nothing that the file imports."""
        path = self._paths.get("LEAN_PATH", "")
        files: dict[str, Path] = {}
        for olean in oleans.values():
            root = next((d for d in path.split(os.pathsep) if olean.is_relative_to(d)), None)
            for part in (olean.with_suffix(suffix) for suffix in import_cache.SUFFIXES):
                if root and part.exists():
                    files[str(part.relative_to(root))] = part
        manifest = {name: import_cache.content_hash(part) for name, part in files.items()}
        folder = import_cache.store(
            manifest, lambda name, copy: import_cache.link(files[name], copy)
        )
        covered = {str(part)[: -len(name) - 1] for name, part in files.items()}
        return os.pathsep.join(
            [str(folder), *(d for d in path.split(os.pathsep) if d not in covered)]
        )

    def setup(self, file: str, subject: Path | str, *, pin: bool) -> Setup:
        """This builds the imports that are stale. Two Lakes at once would spoil each other's."""
        from filelock import FileLock

        key = hashlib.sha256(os.fsencode(self._workspace.folder)).hexdigest()[:24]
        lock = FileLock(cache_folder() / "locks" / key)
        with _said_if_slow(f"Waiting for Lake to build the imports of {file}."), lock:
            if not self._paths:
                given = dict(x.partition("=")[::2] for x in self._run(file, "env").split("\n"))
                self._paths = {name: given[name] for name in SEARCH_PATHS if given.get(name)}
            answer = self._ask(file, subject)
            own = self._own(answer)
            if pin and own and answer.get("isModule"):  # Lake left out their private imports.
                own = self._own(self._ask(file, "\n".join(f"import {name}" for name in own)))
            paths = self._paths | ({"LEAN_PATH": self._pinned(own)} if pin and own else {})
        plugins = answer.get("plugins", ())
        changes = {
            "environment": self._workspace.environment | paths,
            "options": tuple((k, _option(v)) for k, v in answer.get("options", {}).items()),
            "dynlibs": tuple(answer.get("dynlibs", ())),
            "plugins": tuple(each if isinstance(each, str) else each["path"] for each in plugins),
        }
        module = answer["name"] if answer.get("name", "_unknown") != "_unknown" else UNNAMED
        return Setup(self._workspace.model_copy(update=changes), module, own)
