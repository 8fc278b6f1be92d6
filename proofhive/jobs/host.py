"""Starts a host, or finds the one that `proofhive up` left running, and talks to it."""

import contextlib
import functools
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Self, TypeVar

from pydantic import TypeAdapter

from actors.runtime.cluster import JOB_CONFIG, PACKAGES, ROOT
from actors.system.deadline import Deadline, check_deadline
from actors.system.faults import keep_fault
from actors.system.folders import cache_folder, state_folder
from actors.system.hashes import hash_of
from messages.base import ProofhiveError
from messages.notices import Complaint, Done, Notice, Ready
from messages.orders import Order, Ping, Start

# Keys travel with each order. In the environment they would reach every process of Ray's.
SECRET = re.compile(r"^(OPENAI|ANTHROPIC)_|^(?!RAY_).*(KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL)")
SOCKET, OUTPUT = "host.sock", "host.log"

AnswerT = TypeVar("AnswerT")


def python_path() -> str:
    """For a child that runs our code: the folder of the user's script is left out."""
    inherited = [path for path in sys.path[1:] if Path(path).is_absolute()]
    return os.pathsep.join([str(ROOT), *inherited])


def _fingerprint() -> str:
    """A host that runs other code than this client's must not serve it."""
    walks = (step for name in PACKAGES for step in os.walk(ROOT / name))
    paths = (Path(at, name) for at, _, names in walks if "__pycache__" not in at for name in names)
    return hash_of(sorted((str(path), path.lstat().st_mtime_ns) for path in paths))


def in_ray_job() -> bool:
    return JOB_CONFIG in os.environ


def record_path() -> Path:
    return state_folder() / "host.json"


@functools.cache
def _notices() -> TypeAdapter[Notice]:
    return TypeAdapter(Notice)


def _lost(folder: Path, faults: Path) -> ProofhiveError:
    said = ""
    with contextlib.suppress(OSError):
        said = (folder / OUTPUT).read_text(errors="replace").strip()
    why = ": " + said.rpartition("\n")[2].rstrip(".") if said else ""
    why += keep_fault(faults, said) if "Traceback" in said else ""
    return ProofhiveError(f"The team stopped before it was done{why}.")


def _as_answer(notice: Notice, kind: type[AnswerT]) -> AnswerT:
    if isinstance(notice, Complaint):
        check_deadline()
        raise ProofhiveError(notice.message)
    assert isinstance(notice, kind)
    return notice


class HostRequest:
    """One order, and the notices that answer it."""

    def __init__(self, folder: Path, order: Order) -> None:
        self._folder = folder
        self._faults = Path(order.folder) if isinstance(order, Start) else state_folder()
        self._has_news = self._is_abandoned = False
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.connect(str(folder / SOCKET))
            self._socket.sendall(order.model_dump_json().encode() + b"\n")
        except OSError:
            raise self._lost() from None

    def _lost(self) -> ProofhiveError:
        self._socket.close()
        return _lost(self._folder, self._faults)

    def interrupt(self) -> None:
        """Ask for the job to stop. The notices go on until what is proved has been reported.

        A host that has said nothing yet is still starting, and is not waited for.
        """
        self._is_abandoned = not self._has_news
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR if self._is_abandoned else socket.SHUT_WR)

    def __iter__(self) -> Iterator[Notice]:
        with (
            self._socket,
            self._socket.makefile("rb") as lines,
            contextlib.suppress(ConnectionError),
        ):
            for line in lines:
                if line.endswith(b"\n"):
                    notice = _notices().validate_json(line)
                    if isinstance(notice, Done):
                        return
                    self._has_news = True
                    yield notice
        if not self._is_abandoned:
            raise self._lost()

    def answer(self, kind: type[AnswerT]) -> AnswerT:
        """For an order that has one notice for its answer."""
        notice = next(iter(list(self)), Complaint(message="The request was cancelled."))
        return _as_answer(notice, kind)


class HostConnection:
    """With a `process`, the host is this client's own, and ends with it."""

    def __init__(
        self,
        folder: Path,
        pid: int,
        address: str | None,
        process: subprocess.Popen[bytes] | None = None,
    ) -> None:
        self.folder, self.pid, self.address, self._process = folder, pid, address, process
        self.is_current = True

    @classmethod
    def start(
        cls, team: str, checkers: int | None, address: str | None, idle_s: float | None = None
    ) -> Self:
        """Returns at once: orders wait in the socket until the host is ready."""
        # Ray adds 70 characters to this path for its sockets, and the limit is 103.
        short = len(os.fsencode(tempfile.gettempdir())) <= 16
        folder = Path(tempfile.mkdtemp(prefix="hive-", dir=None if short else "/tmp"))
        environment = {k: v for k, v in os.environ.items() if not SECRET.search(k.upper())}
        environment["PYTHONPATH"] = python_path()
        # A private Ray gets another HOME, which these folders would otherwise follow.
        environment["PROOFHIVE_CACHE"] = str(cache_folder())
        environment["PROOFHIVE_HOME"] = str(state_folder())
        with socket.socket(socket.AF_UNIX) as listener, (folder / OUTPUT).open("wb") as output:
            listener.bind(str(folder / SOCKET))
            listener.listen(1024)
            flags = [f"--socket={listener.fileno()}", f"--team={team}"]
            given = {"checkers": checkers, "idle": idle_s, "address": address}
            flags += [f"--{name}={value}" for name, value in given.items() if value]
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "supervisors.host.server", *flags],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE if idle_s is None else subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        return cls(folder, process.pid, address, process)

    @classmethod
    def warm(cls) -> Self | None:
        try:
            record = json.loads(record_path().read_text())
            host = cls(Path(record["folder"]), record["pid"], record["address"])
            # Once the host is gone, another user could make a folder of that name.
            if host.folder.stat().st_uid != os.getuid():
                return None
            host.is_current = record["code"] == _fingerprint()
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return host if host.answers() else None

    @classmethod
    def open(cls, team: str, checkers: int | None, address: str | None) -> Self:
        """A Ray job has a team of its own, which ends with it."""
        warm = None if in_ray_job() else cls.warm()
        if warm and warm.is_current and address in (None, warm.address):
            return warm
        return cls.start(team, checkers, address)

    @classmethod
    def bring_up(
        cls, checkers: int | None, address: str | None, idle_s: float, *, replace: bool
    ) -> bool:
        """Leave a team running, and return whether that took a new one.

        With `replace`, one that runs other code or is on another cluster gives way.
        """
        from filelock import FileLock

        record_path().parent.mkdir(parents=True, exist_ok=True)
        with FileLock(record_path().with_suffix(".lock")):
            if warm := cls.warm():
                if not replace or (warm.is_current and warm.address == address):
                    return False
                warm.stop_warm()
            with cls.start("prover", checkers, address, idle_s) as host:
                host.ask(Ping(), Ready)
                host.leave_running()
        return True

    def answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.folder / SOCKET)) == 0

    def leave_running(self) -> None:
        record = {"folder": str(self.folder), "pid": self.pid, "address": self.address}
        record_path().write_text(json.dumps(record | {"code": _fingerprint()}))
        self._process = None

    def stop_warm(self) -> None:
        """Its socket has just answered, so the session is still that host's."""
        self._end()
        record_path().unlink(missing_ok=True)

    def _end(self) -> None:
        from actors.system.processes import end_session

        end_session(self.pid)
        shutil.rmtree(self.folder, ignore_errors=True)

    def request(self, order: Order) -> HostRequest:
        return HostRequest(self.folder, order)

    def ask(self, order: Order, answer: type[AnswerT]) -> AnswerT:
        request = self.request(order)
        with Deadline().watched(request.interrupt):
            return request.answer(answer)

    async def ask_async(self, order: Order, answer: type[AnswerT]) -> AnswerT:
        """Cancelling the task ends the work."""
        import asyncio  # The command line starts sooner without it.

        with contextlib.suppress(OSError, EOFError):
            reader, writer = await asyncio.open_unix_connection(self.folder / SOCKET, limit=2**32)
            with contextlib.closing(writer):
                writer.write(order.model_dump_json().encode() + b"\n")
                return _as_answer(_notices().validate_json(await reader.readuntil()), answer)
        raise _lost(self.folder, state_folder())

    def close(self) -> None:
        if self._process:
            self._end()
            self._process.communicate()
            self._process = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
