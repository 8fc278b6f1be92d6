"""Builds and runs the summary program, which reads compiled modules and runs none of their code."""

import contextlib
import json
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from actors.system.folders import cache_folder
from actors.system.hashes import hash_of
from actors.system.install import make_once
from lean_pool.backend.build import SUMMARY, UnsupportedError, build
from lean_pool.backend.process import Kills, Process
from lean_pool.project.sandbox import Sandbox
from lean_pool.project.toolchain import lean_environment, run_tool
from lean_pool.summary.facts import Facts, Locate, Reference, read_facts
from lean_pool.text.header import module_parts
from messages.lean import Toolchain
from messages.pool import LeanError
from messages.settings import MEMORY_MB

REPORT = "report.json"
SILENCE_S = 1800.0
TRIAL = "def Claim := False\naxiom given : Claim\ntheorem t : Claim := given\n"


@dataclass(frozen=True)
class Part:
    """A compiled module. `Modules.lean` explains the fields."""

    name: str
    file: str
    imports: Sequence[str] = ()
    checked: bool = True


@dataclass
class Summary:
    facts: dict[str, Facts] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)
    """The kernel's, by module."""
    trouble: str = ""
    """Why the other modules were not read."""


class SummaryProcess:
    """It loads the imports at once, so it can start while the modules are still being compiled."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        imports: Sequence[str],
        kills: Kills,
        memory_mb: int = MEMORY_MB,
    ) -> None:
        self._process = Process(command, "/", environment, kills)
        self._process.memory_mb = memory_mb
        self._imports = [module_parts(name) for name in imports]
        with contextlib.suppress(LeanError):  # The next write meets that again.
            self._process.write(json.dumps(self._imports, ensure_ascii=False).encode() + b"\n")

    def close(self) -> None:
        self._process.close()

    def _output(self, request: object) -> tuple[bytes, str]:
        with contextlib.closing(self._process) as process:
            process.write(json.dumps(request, ensure_ascii=False).encode() + b"\n", last=True)
            chunks: list[bytes] = []
            while chunk := process.read(time.monotonic() + SILENCE_S, SILENCE_S):
                chunks.append(chunk)
                if b"".join(chunks[-2:]).endswith(b'\n{"done":true}\n'):
                    return b"".join(chunks), ""
            return b"", str(process.crashed())

    def read(self, parts: Sequence[Part], locate: Locate, *, exact: bool) -> Summary:
        """Silence is never success: with no end to the output, nothing has been read."""
        try:
            output, trouble = self._output({"parts": list(map(asdict, parts)), "exact": exact})
        except LeanError as error:
            output, trouble = b"", str(error)
        objects = [json.loads(line) for line in output.split(b"\n") if line]
        refusals = {each["refused"]: each["why"] for each in objects if "refused" in each}
        trouble = trouble or "it declares a name that one of its imports has"
        return Summary(read_facts(objects, locate), refusals, trouble)


def _works(toolchain: Toolchain, command: Sequence[str], scratch: Path) -> bool:
    environment = lean_environment(Path(toolchain.root))
    process = SummaryProcess(command, environment, ["Init"], Kills())
    part = Part("Trial", str(scratch / "Trial.olean"))
    summary = process.read([part], lambda _, line, __: line, exact=True)
    if not (fact := summary.facts.get("Trial", {}).get("t")):
        return False
    is_placed = bool(fact.extent and fact.extent.start == 3)
    return is_placed and fact.is_claim and fact.axioms == {Reference("given", "Trial")}


def _try(toolchain: Toolchain, folder: Path) -> dict[str, object]:
    try:
        commands = build(toolchain, SUMMARY, folder)
    except UnsupportedError as error:
        return {"failure": str(error)}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "Trial.lean").write_text(TRIAL)
        run_tool(toolchain, "lean", ["-o", "Trial.olean", "Trial.lean"], Path(scratch))
        for command in commands:
            if _works(toolchain, command, Path(scratch)):
                return {"command": command}
    return {"failure": "the summary program failed its self-test"}


def summary_folder(toolchain: Toolchain) -> Path:
    key = hash_of(toolchain.root, toolchain.version, toolchain.build, SUMMARY.hashes())
    return cache_folder() / "workers" / f"summary-{key[:16]}"


def summary_command(toolchain: Toolchain, sandbox: Sandbox) -> tuple[str, ...]:
    """The first time, this builds the program. Raises UnsupportedError."""

    def make(folder: Path) -> None:
        (folder / REPORT).write_text(json.dumps(_try(toolchain, folder)))

    report = json.loads((make_once(summary_folder(toolchain), make) / REPORT).read_bytes())
    if "failure" in report:
        raise UnsupportedError(report["failure"])
    return *sandbox.prefix(Path("/")), *report["command"]
