"""The portable back end behind the common protocol, and the trial of what a toolchain allows."""

import contextlib
import functools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from actors.system.announce import announce
from lean_pool.backend.gate import sandbox
from lean_pool.backend.process import Kills
from lean_pool.backend.protocol import Prepared, UnsupportedError
from lean_pool.backend.residents import Residents
from lean_pool.portable.draft import Draft
from lean_pool.portable.examiner import (
    LEANCHECKER,
    REPLAY,
    SUMMARY,
    WHOLE_TERMS,
    Examiner,
    compile_scripts,
    scratch_folder,
)
from lean_pool.portable.gate import PortableGate
from lean_pool.portable.runner import OWN_OPTIONS, SERVER_OPTIONS, LeanRunner, Server
from lean_pool.portable.screen import PortableScreen
from lean_pool.portable.session import SERVER, STATEMENTS_STAND_ALONE, Session
from lean_pool.portable.survey import Surveyed, survey
from lean_pool.project.toolchain import lean_environment
from lean_pool.text.patcher import as_lean_reads
from messages.lean import GATE_CHECKS, UNNAMED, GateCheck, Source, Toolchain, Workspace
from messages.pool import LeanError, Request

TRIAL_SECONDS = 300
OPTIONS = OWN_OPTIONS | SERVER_OPTIONS | WHOLE_TERMS
WITH_AXIOM = "axiom given : False\ntheorem t : False := given\n"


@functools.cache
def _sandbox() -> tuple[str, ...]:
    return sandbox()


def _wrapper(source: Source) -> tuple[str, ...]:
    """The ban on running code goes by words here, so Lean is confined wherever it can be."""
    scratch = str(scratch_folder(source))
    if not _sandbox():
        return ()
    return *_sandbox(), "--bind", scratch, scratch, "--setenv", "TMPDIR", scratch


def _runner(
    toolchain: Toolchain, folder: Path, lacks: Sequence[str], kind: type[LeanRunner]
) -> LeanRunner:
    workspace = Workspace(
        toolchain=toolchain,
        backend="portable",
        lacks=tuple(lacks),
        worker=(),
        folder=str(folder),
        cache=str(folder),
        environment=lean_environment(Path(toolchain.root)),
    )
    source = Source(path="Trial.lean", module=UNNAMED, text="", workspace=workspace)
    return kind(source, Kills(), _wrapper(source))


def _lacking_options(runner: LeanRunner) -> Iterator[str]:
    draft = Draft()
    spans = {name: draft.line(f"set_option {name} {value}") for name, value in OPTIONS.items()}
    stands_alone = draft.line("variable (h : False)\ntheorem t : False := h")
    try:
        answer = runner.elaborate(str(draft), TRIAL_SECONDS)
    except LeanError as error:
        raise UnsupportedError(f"`lean --json` does not run ({error})") from error
    if not answer.complete:
        why = answer.errors[0].text if answer.errors else "it printed nothing"
        raise UnsupportedError(f"`lean --json` does not work ({why})")
    yield from (name for name, span in spans.items() if answer.within(span))
    if not any(message.is_error for message in answer.within(stands_alone)):
        yield STATEMENTS_STAND_ALONE


def _works(trial: Callable[[], object]) -> bool:
    try:
        return bool(trial())
    except (LeanError, ValueError, KeyError):
        return False


def _lacking_tools(runner: LeanRunner, server: LeanRunner) -> Iterator[str]:
    examiner = Examiner(runner, TRIAL_SECONDS)

    def replays(scratch: str, tool: str) -> bool:
        return examiner.replay(scratch, tool) is None

    with tempfile.TemporaryDirectory(dir=scratch_folder(runner.source)) as scratch:
        examiner.compile(WITH_AXIOM, scratch)
        if not _works(lambda: (examiner.summary(scratch) or {})["t"].axioms == {"given"}):
            yield SUMMARY
        yield from (
            t for t in (LEANCHECKER, REPLAY) if not _works(functools.partial(replays, scratch, t))
        )
    with contextlib.closing(server):
        if not _works(lambda: all(server.elaborate(t, 60).complete for t in ("", WITH_AXIOM))):
            yield SERVER


class Portable:
    def __init__(self, kills: Kills) -> None:
        self._kills = kills
        self._sessions = Residents(lambda source: Session(source, kills, _wrapper(source)))

    @staticmethod
    def prepare(toolchain: Toolchain, folder: Path) -> Sequence[Prepared]:
        """With all that works, and then with less, down to `lean --json` alone."""
        announce(
            f"Trying out Lean {toolchain.version} with the portable back end. This is done once."
        )
        lacks = list(_lacking_options(_runner(toolchain, folder, list(OPTIONS), LeanRunner)))
        compile_scripts(toolchain, folder)
        lacks += _lacking_tools(
            *(_runner(toolchain, folder, lacks, k) for k in (LeanRunner, Server))
        )
        dropped = ((), (SERVER,), (SERVER, SUMMARY), (SERVER, SUMMARY, REPLAY, LEANCHECKER))
        ways = dict.fromkeys(tuple(sorted({*lacks, *each})) for each in dropped)
        return [Prepared(lacks=way) for way in ways]

    @staticmethod
    def checks(workspace: Workspace) -> tuple[GateCheck, ...]:
        lacks = set(workspace.lacks)
        missing = {"statements": SUMMARY in lacks, "kernel": {LEANCHECKER, REPLAY} <= lacks}
        return tuple(check for check in GATE_CHECKS if not missing.get(check))

    @staticmethod
    def describe(workspace: Workspace) -> str:
        if SERVER in workspace.lacks:
            return (
                "each batch of candidates starts a `lean --json`, which is slow with large imports"
            )
        return "candidates run in Lean's server"

    def screen(
        self, source: Source, request: Request, cancelled: Callable[[], bool]
    ) -> PortableScreen:
        session = self._sessions.serving(source, request.job)
        return PortableScreen(session, source, request, cancelled)

    def _surveyed(self, source: Source, runner: LeanRunner) -> Surveyed:
        digest = source.digest()
        for session in self._sessions:
            if digest in session.files and not session.is_stale():
                return session.files[digest].surveyed
        return survey(runner, as_lean_reads(source.text))

    def gate(self, wrapper: Sequence[str] = ()) -> PortableGate:
        """It uses the sandbox whether or not it is given one."""
        return PortableGate(self._kills, _wrapper, self._surveyed)

    def held(self) -> frozenset[str]:
        return frozenset(key for session in self._sessions for key in session.files)

    def close(self) -> None:
        self._sessions.close()
