"""The time of one deep search with two checkers, against the same search with one."""

import argparse
import tempfile
from pathlib import Path

from bench_checking import Pooled

from lean_pool.project.sources import Projects, read_text
from messages import pool
from messages.pool import HEARTBEATS_PER_SECOND


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="the first hole of each is searched")
    parser.add_argument("--timeout", type=float, default=20, help="it sets the heartbeats")
    args = parser.parse_args()
    projects, counts = Projects("native"), (1, 2)
    # Each search has a copy of the file, or the second would remember the first's failures.
    sources = [
        projects.source(file.resolve(), read_text(file) + "\n" * checkers)
        for file in args.files
        for checkers in counts
    ]
    totals = dict.fromkeys(counts, 0.0)
    with tempfile.TemporaryDirectory() as folder:
        pooled = Pooled(sources, folder)
        for number, source in enumerate(sources):
            checkers = counts[number % len(counts)]
            search = pool.Explore(
                job="",
                place=pooled.place((number, 0)),
                stage=pool.DEEP,
                heartbeats=int(HEARTBEATS_PER_SECOND * args.timeout),
                seconds=600,
            )
            ((found, seconds),) = pooled.ask([search], checkers)
            totals[checkers] += seconds
            outcome = "a proof" if found.proof else "no proof"
            print(f"{source.path}, {checkers}: {outcome} in {found.steps} steps, {seconds:.1f} s")
    print(f"two checkers take {totals[2] / totals[1]:.2f} of the time of one")


if __name__ == "__main__":
    main()
