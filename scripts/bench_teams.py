"""Times a sweep against the same cells one at a time, and `describe` against ten times the rows."""

import argparse
import os
import random
import tempfile
from pathlib import Path

from bench_proving import PROOFHIVE, timed

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "sweep" / "sweep.toml"


def sweep() -> None:
    timed(PROOFHIVE, "up")
    try:
        timed(PROOFHIVE, "sweep", EXAMPLE, "--seeds", "1")
        alone, together = (
            timed(PROOFHIVE, "sweep", EXAMPLE, *more) for more in (["--parallel=1"], [])
        )
    finally:
        timed(PROOFHIVE, "down")
    print(f"in parallel {together:.1f} s / one at a time {alone:.1f} s: {together / alone:.2f}")


def describe(folder: Path, few: int) -> None:
    def seconds(rows: int) -> float:
        draw, path = random.Random(rows), folder / f"{rows}.csv"
        with path.open("w") as file:
            file.write("date;region;revenue;units\n")
            for _ in range(rows):
                date = f"{draw.randint(1, 28):02}.{draw.randint(1, 12):02}.2024"
                revenue = f"{draw.randint(100, 5000)},{draw.randint(0, 99):02}"
                file.write(f"{date};{draw.choice('NSEW')};{revenue};{draw.randint(1, 99)}\n")
        return timed(PROOFHIVE, "describe", path)

    empty, small, large = map(seconds, (1, few, 10 * few))
    print(f"{10 * few:,} rows in {large:.1f} s / {few:,} in {small:.1f} s: {large / small:.1f}")
    print(f"without the {empty:.1f} s of start-up: {(large - empty) / (small - empty):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["sweep", "describe"])
    parser.add_argument("--rows", type=int, default=300_000, help="in the smaller file")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.environ["PROOFHIVE_HOME"] = f"{name}/home"
        if flags.what == "sweep":
            sweep()
        else:
            describe(Path(name), flags.rows)


if __name__ == "__main__":
    main()
