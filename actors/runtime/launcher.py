"""Stands in for Python when Ray starts a process: has the fork server run it, and waits for it.

    launcher.py SOCKET [PYTHON'S FLAGS] SCRIPT [ARGUMENTS]

It runs with no site packages, and imports little, since it starts once for every actor.
"""

import marshal
import os
import socket
import sys

STREAMS = (0, 1, 2)
# A private Ray has no nodes to scale, and nobody to show its logs to.
UNUSED = ("monitor.py", "log_monitor.py")


def main() -> None:
    address, *command = sys.argv[1:]
    arguments = [word for word in command if word not in ("-u", "-s", "-S")]
    if os.path.basename(arguments[0]) in UNUSED:  # noqa: PTH119
        return
    with socket.socket(socket.AF_UNIX) as server:
        # With another kind of command, or once the server has been killed, plain Python runs it.
        if not arguments[0].endswith(".py") or server.connect_ex(address):
            os.execv(sys.executable, [sys.executable, *command])
        socket.send_fds(server, [b"."], STREAMS)
        folder = os.getcwd()  # noqa: PTH109
        server.sendall(marshal.dumps((arguments, dict(os.environ), folder, os.getpgrp())))
        server.recv(1)


if __name__ == "__main__":
    main()
