"""Starts Ray's Python processes as forks of one that has already imported Ray and proofhive.

Each of them would otherwise spend a second on the same imports. Ray starts them with
`sys.executable`, so for that time it names a launcher, which hands its command to this server.
"""

import contextlib
import gc
import marshal
import os
import runpy
import shlex
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from actors.runtime import launcher


def _end_with(connection: socket.socket) -> None:
    """Ray stops a process by killing its launcher."""
    with contextlib.suppress(OSError):
        connection.recv(1)
    os._exit(1)


def _become(connection: socket.socket) -> None:
    """Take over the launcher's streams, environment and command, and run that."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, _, _ = socket.recv_fds(connection, 1, len(launcher.STREAMS))
    for stream, number in zip(streams, launcher.STREAMS, strict=True):
        os.dup2(stream, number)
        os.close(stream)
    sys.argv, environment, folder, group = marshal.load(connection.makefile("rb"))
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    os.setpgid(0, group)
    sys.path.insert(0, str(Path(sys.argv[0]).parent))
    threading.Thread(target=_end_with, args=(connection,), daemon=True).start()
    runpy.run_path(sys.argv[0], run_name="__main__")


def _serve(listener: socket.socket) -> NoReturn:
    """Both the server and its forks end here, so that none runs on in the host's code."""
    try:
        # The host's own socket must close when the host ends.
        os.closerange(len(launcher.STREAMS), listener.fileno())
        os.closerange(listener.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        gc.freeze()  # A collection would write to every page that the forks share.
        while True:
            connection, _ = listener.accept()
            if not os.fork():
                break
            connection.close()
        listener.close()
        _become(connection)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


@contextlib.contextmanager
def forking_python(folder: Path) -> Iterator[None]:
    """While this holds, `sys.executable` runs a script in a fork of this process as it is now.

    That is only on Linux, since macOS's system libraries do not survive a fork, and only if
    programs in `folder` may be run.
    """
    python, program, address = sys.executable, folder / "python", str(folder / "fork.sock")
    command = shlex.join([python, "-I", "-S", launcher.__file__, address])
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n', encoding="utf-8")
    program.chmod(0o700)
    if sys.platform == "linux" and os.access(program, os.X_OK):
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen(socket.SOMAXCONN)
            if not os.fork():
                _serve(listener)
        sys.executable = str(program)
    try:
        yield
    finally:
        sys.executable = python
