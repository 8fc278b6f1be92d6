"""Runs in the kernel, before a notebook's cells. It imports nothing of proofhive's.

It notes what a cell's status does not tell: an error that was swallowed, a shell command that
failed, and the files and hosts that the code looked for, which the sandbox may have hidden.
"""

import functools
import glob
import json
import os
import re
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

PATH_MODULES = ("os", "pathlib", "glob", "genericpath", "posixpath", "shutil", __name__)
# `x = !command` does not keep the command's status, so the shell is made to mark a failure.
WITH_STATUS = "(\n{command}\n) || ! : > {path}"


class Watcher:
    def __init__(self, shell: Any, notes: str, top: str) -> None:
        self._shell, self._notes, self._top = shell, notes, top
        self._file = Path(notes).open("a", buffering=1, encoding="utf-8")  # noqa: SIM115
        self._sought: set[str] = set()

    def _note(self, kind: str, text: str) -> None:
        print(json.dumps([kind, text]), file=self._file)

    def _callers(self) -> list[str]:
        """The modules between here and the notebook's own code, innermost first."""
        frame: Any = sys._getframe()
        modules = []
        while frame and frame.f_globals is not self._shell.user_ns:
            if frame.f_code.co_filename.startswith(self._top):
                break
            is_glob = frame.f_code.co_name in ("glob", "rglob")
            modules.append(
                "glob" if is_glob else str(frame.f_globals.get("__name__")).split(".")[0]
            )
            frame = frame.f_back
        return modules

    def _is_direct(self) -> bool:
        return all(module in PATH_MODULES for module in self._callers())

    def _seek(self, path: Any, pattern: str = "", *, anywhere: bool = True) -> None:
        """The pattern starts at `.` for the top of the working folder, or at `~`."""
        whole = os.path.join(Path.cwd(), os.fsdecode(path))  # noqa: PTH118 - keeps each `..`
        for start, name in ((self._top, "."), (os.environ.get("HOME", "/tmp"), "~")):
            whole = name + whole[len(start) :] if f"{whole}/".startswith(f"{start}/") else whole
        is_own = not whole.startswith("/") and not re.search(r"/\.[^./]", whole)
        sought = f"{glob.escape(whole)}/{pattern}" if pattern else glob.escape(whole)
        if (anywhere or is_own) and sought not in self._sought and len(self._sought) < 10_000:
            self._sought.add(sought)
            self._note("sought", sought)

    def _heard(self, event: str, given: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(given[0], str | os.PathLike):
            if not given[2] & os.O_CREAT and not os.access(given[0], os.F_OK):
                self._seek(given[0], anywhere=self._is_direct())
        elif event in ("os.listdir", "os.scandir") and not isinstance(given[0], int):
            if self._is_direct() and "glob" not in self._callers():
                self._seek(given[0] or ".", "*")
        elif event == "glob.glob" and self._is_direct():
            fixed = re.match(r"(?:[^*?[]*/)?", pattern := os.fsdecode(given[0]))
            self._seek(fixed[0] if fixed else "", pattern[fixed.end() if fixed else 0 :])
        elif event in ("pathlib.Path.glob", "pathlib.Path.rglob") and self._is_direct():
            self._seek(given[0], f"**/{given[1]}" if "rglob" in event else str(given[1]))

    def _on_failure(self, owner: Any, name: str, failed: Callable[..., None]) -> None:
        call = getattr(owner, name)

        @functools.wraps(call)
        def watched(*given: Any, **named: Any) -> Any:
            try:
                return call(*given, **named)
            except OSError:
                failed(*given)
                raise

        setattr(owner, name, watched)
        for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            abilities.update([watched] if call in abilities else [])

    def _not_there(self, path: Any = 0, *_: Any) -> None:
        if not isinstance(path, int) and (
            self._is_direct() or Path(os.fsdecode(path)).name == ".env"
        ):
            self._seek(path)

    def _watch_network(self) -> None:
        """A server that the notebook starts may refuse a first try."""
        connect = socket.socket.connect

        def watched(own: socket.socket, address: Any) -> None:
            if isinstance(address, tuple):
                self._note("unreached", str(address[0]))
            connect(own, address)
            if isinstance(address, tuple):
                self._note("reached", str(address[0]))

        setattr(socket.socket, "connect", watched)  # noqa: B010
        self._on_failure(
            socket, "getaddrinfo", lambda host="", *_: self._note("unreached", str(host))
        )

    def _ran(self, command: str, has_failed: bool) -> None:
        if has_failed:
            self._note("failed", command)
        if re.search(r"(^|[;&|] *)(ls|find|tree|du)( +(-\S+|\.))*( -.*)? *($|[;&|])", command):
            self._seek(".", "*")

    def _watch_shell(self) -> None:
        shell, status = self._shell, Path(f"{self._notes}.status")
        system, getoutput, expand = shell.system, shell.getoutput, shell.var_expand

        def run(command: str) -> None:
            # IPython counts frames to find the variables that a command names.
            shell.var_expand = lambda text, depth=0: expand(text, depth + 2)
            try:
                system(command)
            finally:
                shell.var_expand = expand
            self._ran(command, bool(shell.user_ns.get("_exit_code")))

        def capture(command: str, split: bool = True, depth: int = 0) -> Any:
            if command.rstrip().endswith("&"):  # IPython refuses it.
                return getoutput(command)
            found = getoutput(WITH_STATUS.format(command=command, path=status), split, depth + 1)
            self._ran(command, status.exists())
            status.unlink(missing_ok=True)
            return found

        shell.system, shell.getoutput = run, capture

    def _watch_errors(self) -> None:
        """A widget and `%%capture` show an error in this way, and then go on."""
        traceback, usage = self._shell._showtraceback, self._shell.show_usage_error

        def show_traceback(kind: Any, error: Any, lines: Any) -> None:
            self._note("shown", f"{getattr(kind, '__name__', kind)}: {error}")
            traceback(kind, error, lines)

        def show_usage(error: Any) -> None:
            self._note("shown", f"UsageError: {error}")
            usage(error)

        self._shell._showtraceback, self._shell.show_usage_error = show_traceback, show_usage

    def start(self) -> None:
        self._watch_errors()
        self._watch_shell()
        self._watch_network()
        self._on_failure(os, "stat", self._not_there)
        sys.addaudithook(self._heard)
