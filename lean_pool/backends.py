"""Chooses the back end for a toolchain. What is learned about one is remembered in the cache."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from actors.system.announce import announce
from actors.system.folders import cache_folder
from actors.system.hashes import file_hash, hash_of
from actors.system.install import COMPLETE, make_once
from lean_pool.backend.build import SOURCES, SUMMARY, WORKER, UnsupportedError
from lean_pool.project.toolchain import lean_environment
from messages.base import VERSION, Message, ProofhiveError
from messages.lean import BackendName, Toolchain, Workspace
from messages.settings import BackendChoice

if TYPE_CHECKING:
    from lean_pool.backend.protocol import Backend

SELF_TEST = Path(__file__).with_name("backend") / "self_test.py"
PREFERENCE: tuple[BackendName, ...] = ("native", "portable")
REPORT = "report.json"
PROGRAMS = {"native": WORKER, "portable": SUMMARY}


class BackendReport(Message):
    """How a back end fared on a toolchain. With no `failure`, it passed the self-test."""

    failure: str | None = None
    worker: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()


def backend_class(name: BackendName) -> "type[Backend]":
    """Each is imported on use, which keeps the command line quick to start."""
    if name == "native":
        from lean_pool.native.backend import Native

        return Native
    from lean_pool.portable.backend import Portable

    return Portable


def folder_of(toolchain: Toolchain, name: BackendName) -> Path:
    """It changes with the toolchain, and with the code that is compiled or tested for it."""
    others = SELF_TEST, SOURCES / "guard.json"
    hashes = [*PROGRAMS[name].hashes(), *map(file_hash, others)]
    key = hash_of(toolchain.root, toolchain.version, toolchain.build, VERSION, hashes)
    return cache_folder() / "workers" / f"{name}-{key[:16]}"


def _workspace(
    toolchain: Toolchain, name: BackendName, report: BackendReport, folder: Path
) -> Workspace:
    return Workspace(
        toolchain=toolchain,
        backend=name,
        lacks=report.lacks,
        worker=report.worker,
        folder=str(folder),
        cache=str(folder_of(toolchain, name)),
        environment=lean_environment(Path(toolchain.root)),
    )


def _try(toolchain: Toolchain, name: BackendName, folder: Path) -> BackendReport:
    from lean_pool.backend import self_test

    backend, failure = backend_class(name), None
    try:
        ways = backend.prepare(toolchain, folder)
    except UnsupportedError as error:
        return BackendReport(failure=str(error))
    with tempfile.TemporaryDirectory() as scratch:
        lacks = self_test.lacking_syntax(toolchain, Path(scratch))
        for way in ways:
            report = BackendReport(worker=way.worker, lacks=(*lacks, *way.lacks))
            workspace = _workspace(toolchain, name, report, Path(scratch))
            if not (failure := self_test.failure(backend, workspace)):
                return report
    return BackendReport(failure=f"it failed the self-test ({failure})")


def report_on(toolchain: Toolchain, name: BackendName) -> BackendReport:
    """The first time, this builds the back end and runs its self-test."""

    def make(folder: Path) -> None:
        report = _try(toolchain, name, folder)
        if report.failure:
            announce(
                f"The {name} back end is not used with Lean {toolchain.version}: {report.failure}."
            )
        (folder / REPORT).write_text(report.model_dump_json(), encoding="utf-8")

    folder = make_once(folder_of(toolchain, name), make)
    return BackendReport.model_validate_json((folder / REPORT).read_bytes())


def is_prepared(workspace: Workspace) -> bool:
    folder = folder_of(workspace.toolchain, workspace.backend)
    return workspace.cache == str(folder) and (folder / COMPLETE).exists()


def plain_workspace(toolchain: Toolchain, folder: Path, choice: BackendChoice) -> Workspace:
    """For files outside any Lake project, with the first back end that works."""
    failures = []
    for name in PREFERENCE if choice == "auto" else (choice,):
        report = report_on(toolchain, name)
        if not report.failure:
            return _workspace(toolchain, name, report, folder)
        failures.append(f"the {name} back end cannot be used, since {report.failure}")
    mend = "set PROOFHIVE_LEAN to another Lean" if choice == "auto" else "leave out --backend"
    raise ProofhiveError(f"With Lean {toolchain.version}, {', and '.join(failures)}; {mend}.")
