"""Times a sweep against the same cells one at a time, and `describe` against pandas."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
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


def describe(folder: Path, rows: int) -> None:
    """Both sides are a new process, and the best of three runs."""
    draw, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=1500)
    day, revenue = draw.integers(len(days), size=rows), draw.uniform(1, 50_000, rows).round(2)
    shared = {"region": draw.choice(["North", "South West", "East"], rows), "revenue": revenue}
    shared["units"] = draw.integers(1, 99, rows)
    files = {
        "plain": ({"id": np.arange(rows), "date": days.strftime("%Y-%m-%d")[day]}, {}),
        "German": ({"date": days.strftime("%d.%m.%Y")[day]}, {"sep": ";", "decimal": ","}),
    }
    for name, (own, dialect) in files.items():
        path = folder / f"{name}.csv"
        pd.DataFrame(own | shared).to_csv(path, index=False, **dialect)
        code = f"import pandas; pandas.read_csv({str(path)!r}, **{dialect}).describe()"
        commands = ((PROOFHIVE, "describe", path), (sys.executable, "-c", code))
        ours, theirs = (min(timed(*command) for _ in range(3)) for command in commands)
        print(f"{name}: describe {ours:.2f} s / pandas {theirs:.2f} s: {ours / theirs:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["sweep", "describe"])
    parser.add_argument("--rows", type=int, default=3_000_000)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.environ["PROOFHIVE_HOME"] = f"{name}/home"
        if flags.what == "sweep":
            sweep()
        else:
            describe(Path(name), flags.rows)


if __name__ == "__main__":
    main()
