"""`proofhive doctor`. It downloads nothing, and contacts a provider only if one is named."""

import os
import platform
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from actors.runtime.cluster import cores
from actors.system.bubblewrap import bubblewrap
from actors.system.folders import cache_folder, state_folder
from lean_pool import backends
from lean_pool.backend.self_test import TACTIC_USES
from lean_pool.project.toolchain import NoLeanError, find_toolchain, kernel_warning
from messages.base import ProofhiveError
from messages.lean import GATE_CHECKS
from messages.settings import BackendChoice, Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_setting_flags, given_options
from proofhive.cli.terminal import show
from proofhive.jobs.host import HostConnection
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import configure, without_models

Finding = tuple[str, str, str]
"""`ok`, `warn` or `FAIL`, what it is about, and what was found."""


def _python() -> str:
    return f"{platform.python_version()} on {platform.system()}, {cores()} cores"


def _ray() -> str:
    try:
        return version("ray")
    except PackageNotFoundError:
        raise ProofhiveError("Ray is not installed; install proofhive again with pip.") from None


def _lean(choice: BackendChoice) -> Iterator[Finding]:
    """On first meeting a toolchain, this builds and tests the back ends that it needs."""
    try:
        toolchain = find_toolchain(Path.cwd(), download=False)
    except NoLeanError as error:
        yield "ok", "Lean", str(error)
        return
    through = f", which elan calls {toolchain.elan_name}" if toolchain.elan_name else ""
    yield "ok", "Lean", f"{toolchain.version} in {toolchain.root}{through}"
    if warning := kernel_warning(toolchain):
        yield "warn", "Kernel", f"{warning}; this matters most for `verify`"
    workspace = backends.plain_workspace(toolchain, Path.cwd(), choice)
    if choice == "auto" and (failure := backends.report_on(toolchain, "native").failure):
        again = f"to try again, delete {backends.folder_of(toolchain, 'native')}"
        yield "warn", "Backend", f"native is not used, since {failure}; {again}"
    backend = backends.backend_class(workspace.backend)
    yield (
        "ok",
        "Backend",
        f"{workspace.backend} passed the self-test; {backend.describe(workspace)}",
    )
    yield "ok", "Checks", ", ".join(GATE_CHECKS)
    if lacking := [name for name in workspace.lacks if name in TACTIC_USES]:
        yield "ok", "Tactics", f"not offered, since they do not work here: {', '.join(lacking)}"


def _folders() -> str:
    for folder, name in ((cache_folder(), "PROOFHIVE_CACHE"), (state_folder(), "PROOFHIVE_HOME")):
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise ProofhiveError(f"{folder} cannot be written; set {name} to a folder that can.")
    return f"the cache is {cache_folder()}, and jobs are in {state_folder()}"


def _sandbox() -> Iterator[Finding]:
    try:
        yield "ok", "Sandbox", bubblewrap(may_install=False)
    except ProofhiveError as error:
        if "is not installed" in str(error):
            yield "ok", "Sandbox", "none yet; the first `verify` installs bubblewrap in the cache"
        else:
            yield "warn", "Sandbox", f"`verify`, `analyze` and `notebook` need one. {error}"


def _trials(flags: Namespace) -> Iterator[Finding]:
    from proofhive.settings.probe import forget_sdk_variables, trial

    config = configure(read_layers(given_options(flags)), "prover")
    forget_sdk_variables()
    for model in dict.fromkeys(config.settings.models.values()):
        yield from trial(config, model)


def _models(flags: Namespace) -> str:
    models = configure(read_layers(given_options(flags)), "prover").settings.models
    named = dict.fromkeys(f"{m.id} from {m.provider} at {m.base_url}" for m in models.values())
    return ", ".join(named) or "none, so only the symbolic search runs; --provider adds one"


def _team() -> str:
    host = HostConnection.warm()
    if host and not host.is_current:
        return "up, but from another version, so it is not used; `proofhive up` replaces it"
    return (
        f"up, as process {host.pid}" if host else "down; `proofhive up` makes `prove` start faster"
    )


def add_flags(parser: ArgumentParser) -> None:
    add_setting_flags(parser, "backend", Group.PROVIDER, "model", "reasoning", "temperature")


def run(flags: Namespace) -> int:
    def single(name: str, check: Callable[[], str]) -> tuple[str, Callable[[], Iterable[Finding]]]:
        return name, lambda: [("ok", name, check())]

    checks = (
        single("Python", _python),
        single("Ray", _ray),
        ("Lean", lambda: _lean(without_models(given_options(flags))[0].backend)),
        single("Folders", _folders),
        ("Sandbox", _sandbox),
        single("Model", lambda: _models(flags)),
        single("Team", _team),
        ("Reply", lambda: _trials(flags) if flags.provider or flags.model else ()),
    )
    status = 0
    for name, check in checks:
        try:
            for mark, subject, text in check():
                show(f"{mark:5} {subject:8} {text}")
                status = 2 if mark == "FAIL" else status
        except (ProofhiveError, OSError) as error:
            show(f"FAIL  {name:8} {error}")
            status = 2
    return status


SUMMARY = "Show what was found, and how to mend what was not."
EXAMPLES = """\
proofhive doctor
proofhive doctor --provider anthropic --model ID   # make a trial tool call too"""
COMMAND = Command(Topic.SETUP, SUMMARY, EXAMPLES, add_flags, run)
