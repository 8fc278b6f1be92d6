"""How long an easy hole takes on a warm team with one checker, alone and behind other work."""

import os
import signal
import statistics
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

from bench_proving import PROOFHIVE, timed

OTHERS = {
    "a deep search": "theorem t (a b c : Nat) : 0 < a * b → a ^ 5 + b ^ 5 ≠ c ^ 5 := sorry\n",
    "a file of 2,000 holes": "".join(
        f"theorem t{n} (a : Nat) : a + {n} = {n} + a := by\n  sorry\n" for n in range(2000)
    ),
    "an endless #eval": "#eval (do repeat IO.sleep 1 : IO Unit)\ntheorem t : 1 = 1 := sorry\n",
}
PAUSE_S, SAMPLES = 5, 5


def main() -> None:
    numbers = count()

    def easy() -> float:
        """Each time in a new file, so that nothing of the last one can be used."""
        file = Path(folder, f"Easy{next(numbers)}.lean")
        file.write_text("theorem e (a b : Nat) : a + b = b + a := by\n  sorry\n")
        return timed(PROOFHIVE, "prove", file, "--provider", "none")

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.environ["PROOFHIVE_HOME"] = folder
        timed(PROOFHIVE, "up", "--jobs", "1")
        try:
            alone = statistics.median([easy() for _ in range(SAMPLES + 1)][1:])
            print(f"alone: {alone:.2f} s")
            for name, text in OTHERS.items():
                (file := Path(folder, "Other.lean")).write_text(text)
                command = (PROOFHIVE, "prove", str(file), "--provider", "none", "--timeout", "120")
                other = subprocess.Popen(
                    command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
                ratios = []
                for _ in range(SAMPLES):
                    time.sleep(PAUSE_S)
                    ratios.append(easy() / alone)
                assert other.poll() is None, f"{name} ended too soon"
                began = time.monotonic()
                other.send_signal(signal.SIGINT)
                other.wait()
                stop_s, after = time.monotonic() - began, easy() / alone
                behind = f"median {statistics.median(ratios):.1f}, worst {max(ratios):.1f}"
                print(f"behind {name}: {behind}; Ctrl-C took {stop_s:.1f} s; then {after:.1f}")
        finally:
            timed(PROOFHIVE, "down")


if __name__ == "__main__":
    main()
