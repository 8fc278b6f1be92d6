"""What the two home-made parts of the runtime buy, each against Ray without it."""

import argparse
import asyncio
import contextlib
import functools
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from bench_scheduling import Results, job_of, prepared

from actors.runtime import cluster, fork_server
from actors.system.processes import end_session
from supervisors.host.actors import HostActors
from supervisors.host.hosting import hosting_of
from supervisors.host.job import HostJob

VARIANTS = ("as it is", "plain Ray calls", "no fork server")


def use_plain_calls() -> None:
    """One Ray task for each call, with Ray's own retries and cancellation."""
    import ray

    from actors.runtime import actor

    async def take(self: Any, call: bytes) -> bytes:
        method, arguments, named = pickle.loads(call)
        return pickle.dumps(await getattr(self._inboxes._hosted, method)(*arguments, **named))

    async def call(name: str, method: str, *arguments: Any, **named: Any) -> Any:
        task = actor._handle(name).take.remote(pickle.dumps((method, arguments, named)))
        try:
            return pickle.loads(await task)
        except asyncio.CancelledError:
            ray.cancel(task)
            raise

    class Proxy:
        def __init__(self, name: str) -> None:
            self._name = name

        def __getattr__(self, method: str) -> Any:
            return functools.partial(call, self._name, method)

    cast(Any, actor.Actor).take, cast(Any, actor)._Proxy = take, Proxy


def vary(variant: str) -> None:
    """Ray must not be imported before `start_private`, so the change is made from inside that."""
    forking = fork_server.forking_python

    @contextlib.contextmanager
    def changed(folder: Path) -> Iterator[None]:
        if variant == "plain Ray calls":
            use_plain_calls()
        with contextlib.nullcontext() if variant == "no fork server" else forking(folder):
            yield

    cast(Any, fork_server).forking_python = changed


def measure(variant: str, folder: Path, files: list[str]) -> None:
    """Prints the seconds until the team is up, those for 500 easy holes, and those for `files`."""
    os.environ["PROOFHIVE_HOME"] = str(folder)
    hosting = hosting_of("prover")
    jobs = [job_of(folder / "warm-up", 1), job_of(folder / "easy", 5)] if files else []
    jobs += [prepared(files, timeout=5)] if files else []

    async def run() -> None:
        from actors.runtime.actor import RayRuntime

        actors = HostActors(RayRuntime(), hosting_of, 2, on_cluster=False)
        actors.team("prover")
        await actors.ready()
        times = [time.monotonic() - began]
        for job in jobs:
            start = time.monotonic()
            await HostJob(actors, job.order(), cast(Any, Results())).run(hosting.work)
            times.append(time.monotonic() - start)
        print(times[0], *times[2:], flush=True)

    vary(variant)
    began = time.monotonic()
    try:
        cluster.start_private(folder)
        asyncio.run(run())
    finally:
        end_session(os.getsid(0))
    os._exit(0)


def timed(variant: str, files: list[str]) -> list[float]:
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        command = [sys.executable, __file__, *files, "--child", variant, folder]
        return [*map(float, subprocess.check_output(command, start_new_session=True).split())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="with hard holes")
    parser.add_argument("--rounds", type=int, default=1, help="each time is their median")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        measure(args.child[0], Path(args.child[1]), args.files)
    if not args.files:
        parser.error("name some files with hard holes")
    ours, plain, unforked = VARIANTS
    for names, other, files, first in (
        (["starting the team"], unforked, [], 0),
        (["500 easy holes", "the hard holes"], plain, args.files, 1),
    ):
        rounds = [(timed(ours, files), timed(other, files)) for _ in range(args.rounds)]
        for at, name in enumerate(names, first):
            a, b = (statistics.median(pair[side][at] for pair in rounds) for side in (0, 1))
            print(f"{name}: {a:.1f} s, against {b:.1f} s with {other}: {a / b:.2f}", flush=True)


if __name__ == "__main__":
    main()
