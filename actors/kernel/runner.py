"""Runs cells in a fresh kernel, and watches its time, memory and processes from outside."""

import asyncio
import contextlib
import json
import os
import re
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from actors.kernel import sandbox
from actors.kernel.interpreter import interpreter
from actors.kernel.transcript import KilledError, LimitError, Transcript
from actors.system import logs
from messages.base import ProofhiveError
from messages.kernel import Execute, Execution
from messages.settings import Limits

START_S, WATCH_S = 120.0, 0.1
THREADS_PER_PROCESS = 8
TRIES = 2
RELAY, WATCHER = (Path(__file__).with_name(name) for name in ("relay.py", "watcher.py"))


def _family(pid: int) -> list[psutil.Process]:
    with contextlib.suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def _rlimits(request: Execute) -> dict[str, int]:
    """These stop what would be too quick for the watch."""
    limits = request.limits
    found = {
        "RLIMIT_DATA": (2 * limits.code_memory_mb + 1024) << 20,
        "RLIMIT_FSIZE": limits.code_disk_mb << 20,
        "RLIMIT_CORE": 0,
    }
    # An older Linux, or none of the sandbox's namespaces, would count all of the user's threads.
    release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    if not request.confinement.unsafe and release >= (5, 14):
        found["RLIMIT_NPROC"] = 64 + THREADS_PER_PROCESS * limits.code_processes
    return found


def _overrun(pid: int, limits: Limits) -> str | None:
    family, held = _family(pid), 0
    if len(family) > limits.code_processes + 3:  # The sandbox's own, the relay and the kernel.
        return f"started more than {limits.code_processes} processes"
    for process in family:
        with contextlib.suppress(psutil.Error):
            held += process.memory_info().rss
    if held > limits.code_memory_mb << 20:
        return f"used more than {limits.code_memory_mb} MB of memory"
    return None


async def _watch(pid: int, request: Execute, transcript: Transcript) -> None:
    limits = request.limits
    seconds, deadline = min(limits.code_timeout, request.seconds or 1e9), time.monotonic() + START_S
    while not transcript.is_ready and time.monotonic() < deadline:
        await asyncio.sleep(WATCH_S)
    deadline = time.monotonic() + seconds * transcript.is_ready
    while time.monotonic() < deadline:
        if why := _overrun(pid, limits):
            raise LimitError(why)
        await asyncio.sleep(WATCH_S)
    raise LimitError(f"ran for more than {seconds:.3g} s")


async def _listen(lines: asyncio.StreamReader, transcript: Transcript) -> None:
    while not transcript.is_over:
        try:
            line = await lines.readline()
        except ValueError as error:
            raise LimitError("gave one output that is over the limit") from error
        if not line:
            raise KilledError
        transcript.take(line)
        await asyncio.sleep(0)


def _launch(request: Execute, folder: Path) -> tuple[list[str], dict[str, Any], dict[str, Any]]:
    """The command, how to start it, and the relay's order."""
    unsafe = request.confinement.unsafe
    command = [sys.executable, "-P", "-c", RELAY.read_text(encoding="utf-8")]
    (folder / "scratch").mkdir()
    place = {
        "cwd": folder / "scratch",
        "env": sandbox.environment(request, str(folder) if unsafe else "/tmp"),
    }
    order = request.model_dump(include={"cells", "tags", "cwd", "keep_going"}) | {
        "python": request.confinement.python,
        "user_base": interpreter(request.confinement.python).user_base,
        "rlimits": _rlimits(request),
        "watcher": WATCHER.read_text(encoding="utf-8") if request.is_watched else "",
        "keep": bool(request.keep_in),
        "copies": {
            each.name: each.path if unsafe or not each.path else f"{sandbox.ORIGINALS}/{each.name}"
            for each in request.inputs
            if each.copied or unsafe
        },
    }
    return (command if unsafe else [*sandbox.prefix(request), *command]), place, order


async def _converse(request: Execute, folder: Path, transcript: Transcript) -> str | None:
    """Returns why no kernel started, if none did."""
    command, place, order = await asyncio.to_thread(_launch, request, folder)
    pipe, longest = asyncio.subprocess.PIPE, int(request.limits.code_output_mb * 2**21) + 2**20
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, stderr=pipe, limit=longest, process_group=0, **place
    )
    assert process.stdin and process.stdout and process.stderr
    process.stdin.write(json.dumps(order).encode() + b"\n")
    tasks = [
        asyncio.create_task(_listen(process.stdout, transcript)),
        asyncio.create_task(_watch(process.pid, request, transcript)),
    ]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    except LimitError as error:
        transcript.was_killed = isinstance(error, KilledError)
        if transcript.is_ready:
            transcript.fail(str(error))
    finally:
        for task in tasks:
            task.cancel()
        family = _family(process.pid)
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        for member in family:
            with contextlib.suppress(psutil.Error):
                member.kill()
    said = b""
    with contextlib.suppress(TimeoutError):
        said = (await asyncio.wait_for(process.communicate(), 10))[1]
    last = said.decode(errors="replace").strip().rpartition("\n")[2]
    return (
        None if transcript.is_ready else f"the kernel did not start ({last or 'no reason given'})"
    )


_logger = logs.logger_for("kernel")


class Runner:
    """Each request has a kernel and a scratch folder of its own, so none can spoil the next."""

    async def execute(self, request: Execute) -> Execution:
        """If a kill from outside breaks into it, it is run again, but not for ever."""
        for _ in range(TRIES):
            began, transcript = time.monotonic(), Transcript(request)
            try:
                with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
                    fault = await _converse(request, Path(folder), transcript)
            except (ProofhiveError, OSError) as error:
                fault = str(error)
            if not transcript.was_killed:
                break
        seconds = round(time.monotonic() - began, 3)
        _logger.info("executed", cells=len(request.cells), seconds=seconds, fault=fault)
        return transcript.execution(seconds, fault)
