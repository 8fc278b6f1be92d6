"""How long `repair` takes on a warm team to find that files have no error, against plain `lean`."""

import argparse
import statistics
from pathlib import Path

from bench_library import PROOFHIVE, on_warm_team, run, timed
from plain_lean import messages

from lean_pool.project.sources import Projects, read_text

ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=lambda name: Path(name).absolute())
    files = parser.parse_args().files
    workspaces = [Projects().source(file, read_text(file)).workspace for file in files]

    def measure() -> None:
        for file, workspace in zip(files, workspaces, strict=True):
            command = (PROOFHIVE, "repair", file, "--provider", "none")
            rounds = [
                (timed(messages, workspace, file)[0], timed(run, workspace, *command)[0])
                for _ in range(ROUNDS)
            ]
            plain, ours = map(statistics.median, zip(*rounds, strict=True))
            print(f"{file.name}: {ours:.1f} s against {plain:.1f}: {ours / plain:.2f}")

    on_warm_team(workspaces[0], measure)


if __name__ == "__main__":
    main()
