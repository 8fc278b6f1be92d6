"""The process that owns Ray and the actors, and serves clients over a Unix socket.

A client writes one order as a JSON line, and reads notices until `done`. If it stops writing,
its job stops. The command line and the Python client never import Ray themselves.
"""

import argparse
import asyncio
import contextlib
import functools
import os
import shutil
import signal
import socket
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

from pydantic import TypeAdapter

from actors.runtime import cluster
from actors.system.cache import trim_cache_if_due
from actors.system.faults import failure_message
from actors.system.folders import state_folder
from actors.system.processes import end_session
from messages.base import ProofhiveError
from messages.notices import Complaint, Done, Ready
from messages.orders import Order, Ping, Start
from supervisors.host.actors import HostActors
from supervisors.host.hosting import hosting_of
from supervisors.host.job import HostJob, Work
from supervisors.host.lean_pool import LeanPool
from supervisors.host.outbox import Outbox
from supervisors.host.sweep import run_sweep
from supervisors.prover.queries import answer

MAX_ORDER_BYTES = 2**28


class Host:
    def __init__(self, actors: HostActors, idle_s: float | None) -> None:
        self._actors, self._idle_s = actors, idle_s
        self._orders: TypeAdapter[Order] = TypeAdapter(Order)
        self._clients = 0
        self._used_at = time.monotonic()

    async def serve(self, listener: socket.socket) -> None:
        await asyncio.start_unix_server(self._client, sock=listener, limit=MAX_ORDER_BYTES)
        watch = asyncio.create_task(self._actors.watch())
        while not self._is_idle():
            await asyncio.wait([watch], timeout=1)
            if watch.done():
                watch.result()

    def _is_idle(self) -> bool:
        unused = time.monotonic() - self._used_at
        return self._idle_s is not None and not self._clients and unused > self._idle_s

    async def _client(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        notify = Outbox(writer)
        self._clients += 1
        order = None
        try:
            if line := await reader.readline():
                order = self._orders.validate_json(line)
                # Beside the work, since a client's own host ends with its last answer.
                threading.Thread(target=trim_cache_if_due, daemon=True).start()
                await self._obey(order, reader, notify)
        except ProofhiveError as error:
            notify(Complaint(message=str(error)))
        except Exception as error:  # One job's fault must not end the others.
            folder = Path(order.folder) if isinstance(order, Start) else state_folder()
            notify(Complaint(message=failure_message(folder, error)))
        finally:
            notify(Done())
            writer.close()
            self._clients -= 1
            self._used_at = time.monotonic()

    async def _obey(self, order: Order, reader: asyncio.StreamReader, notify: Outbox) -> None:
        match order:
            case Start():
                job = HostJob(self._actors, order, notify)
                running = asyncio.create_task(job.run(_work_of(order)))
                if await _hangs_up(reader, running):
                    await job.stop()
                await running
            case Ping():
                await self._actors.ready()
                notify(Ready())
            case _:
                asking = asyncio.create_task(answer(self._actors.pool(LeanPool), order))
                if await _hangs_up(reader, asking):
                    asking.cancel()
                else:
                    notify(await asking)


def _work_of(order: Start) -> Work:
    hosting = hosting_of(order.team)
    if not order.is_sweep:
        return hosting.work
    assert hosting.cells
    return functools.partial(run_sweep, hosting.cells)


async def _hangs_up(reader: asyncio.StreamReader, work: asyncio.Task[Any]) -> bool:
    """Whether the client stops writing before the work is done."""

    async def listen() -> None:
        with contextlib.suppress(OSError):
            await reader.read()

    listening = asyncio.create_task(listen())
    await asyncio.wait((work, listening), return_when=asyncio.FIRST_COMPLETED)
    return not listening.cancel()


async def _serve(options: argparse.Namespace, listener: socket.socket) -> None:
    # Ray reads its environment on import, so it is not imported before that has been set.
    from actors.runtime.actor import RayRuntime

    actors = HostActors(
        RayRuntime(), hosting_of, options.checkers, on_cluster=bool(options.address)
    )
    actors.team(options.team)
    await Host(actors, options.idle).serve(listener)


def _leave(folder: Path, status: int) -> NoReturn:
    """Nothing is held in memory alone, so there is no need for Ray's slow shutdown."""
    end_session(os.getsid(0))
    if not status:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(status)


def _leave_with_client(folder: Path) -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    _leave(folder, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--socket", type=int, required=True, help="a listening descriptor")
    parser.add_argument("--checkers", type=int, help="without this, by cores and memory")
    parser.add_argument("--team", required=True, help="the one to start at once")
    parser.add_argument("--address", help="of a cluster to join")
    parser.add_argument("--idle", type=float, help="without this, it ends when stdin closes")
    options = parser.parse_args()
    folder = Path.cwd()
    if os.getsid(0) != os.getpid():
        parser.error("the host must lead a session of its own")
    listener = socket.socket(fileno=options.socket)
    listener.set_inheritable(False)
    if options.idle is None:
        threading.Thread(target=_leave_with_client, args=(folder,), daemon=True).start()
    try:
        if options.address:
            cluster.attach(options.address)
        else:
            hosting_of(options.team)  # What is imported by now, no actor has to import again.
            cluster.start_private(folder)
        signal.signal(signal.SIGTERM, lambda *_: _leave(folder, 0))
        asyncio.run(_serve(options, listener))
    except ProofhiveError as error:
        print(error, file=sys.stderr, flush=True)
        _leave(folder, 1)
    except BaseException:
        traceback.print_exc()
        _leave(folder, 1)
    _leave(folder, 0)


if __name__ == "__main__":
    main()
