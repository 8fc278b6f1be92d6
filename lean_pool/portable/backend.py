"""The portable back end behind the common protocol, and the trial of what a toolchain allows."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from actors.system.announce import announce
from lean_pool.backend.build import UnsupportedError
from lean_pool.backend.process import Kills
from lean_pool.backend.protocol import Prepared
from lean_pool.backend.residents import Residents
from lean_pool.portable.draft import Draft
from lean_pool.portable.examiner import scratch_folder
from lean_pool.portable.gate import PortableGate
from lean_pool.portable.runner import OWN_OPTIONS, SERVER_OPTIONS, LeanRunner, Server
from lean_pool.portable.screen import PortableScreen
from lean_pool.portable.session import SERVER, STATEMENTS_STAND_ALONE, Session
from lean_pool.portable.survey import Surveyed, survey
from lean_pool.project.sandbox import Sandbox
from lean_pool.project.toolchain import lean_environment
from lean_pool.summary.process import summary_command
from lean_pool.text.patcher import as_lean_reads
from messages.lean import UNNAMED, Source, Toolchain, Workspace
from messages.pool import LeanError, Request

TRIAL_SECONDS = 300
OPTIONS = OWN_OPTIONS | SERVER_OPTIONS


def _sandbox(source: Source) -> Sandbox:
    """The ban on running code goes by words here, so Lean is confined wherever it can be."""
    return Sandbox.read_only(scratch_folder(source))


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
    return kind(source, Kills(), _sandbox(source))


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


def _serves(server: LeanRunner) -> bool:
    with contextlib.closing(server), contextlib.suppress(LeanError, ValueError, KeyError):
        return all(server.elaborate(text, 60).complete for text in ("", "example := 1\n"))
    return False


class Portable:
    def __init__(self, kills: Kills) -> None:
        self._kills = kills
        self._sessions = Residents(lambda source: Session(source, kills, _sandbox(source)))

    @staticmethod
    def prepare(toolchain: Toolchain, folder: Path) -> Sequence[Prepared]:
        """With Lean's server, and then with `lean --json` alone."""
        announce(
            f"Trying out Lean {toolchain.version} with the portable back end. This is done once."
        )
        lacks = list(_lacking_options(_runner(toolchain, folder, list(OPTIONS), LeanRunner)))
        summary_command(toolchain, Sandbox())
        ways = [Prepared(lacks=tuple(lacks)), Prepared(lacks=(*lacks, SERVER))]
        return ways if _serves(_runner(toolchain, folder, lacks, Server)) else ways[1:]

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

    def gate(self, sandbox: Sandbox | None = None) -> PortableGate:
        confined = sandbox.with_source if sandbox else _sandbox
        return PortableGate(self._kills, confined, self._surveyed)

    def held(self) -> frozenset[str]:
        return frozenset(key for session in self._sessions for key in session.files)

    def close(self) -> None:
        self._sessions.close()
