"""How many broken proofs `repair` mends, and with how small a change. Plain Lean is the judge.

FOLDER holds Lean files with errors, and is left as it is.
"""

import argparse
import bisect
import difflib
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lean_pool.project.sources import Projects, read_text
from lean_pool.text.commands import commands

PROOFHIVE = str(Path(sys.executable).with_name("proofhive"))


def declarations(file: Path) -> tuple[list[str], set[int]]:
    """The text of each command, and the numbers of those with an error or a `sorry`."""
    text = read_text(file)
    lean = f"{Projects().source(file, text).workspace.toolchain.root}/bin/lean"
    run = subprocess.run([lean, "--json", file], capture_output=True, encoding="utf-8")
    said = [json.loads(line) for line in run.stdout.split("\n") if line.startswith("{")]
    lines = [m["pos"]["line"] for m in said if m["severity"] == "error" or m["kind"] == "hasSorry"]
    found = commands(text)
    starts = [text.count("\n", 0, command.start) + 1 for command in found]
    texts = [text[command.start : command.stop] for command in found]
    return texts, {bisect.bisect_right(starts, line) - 1 for line in lines}


def changed_lines(before: str, after: str) -> int:
    """A line that is replaced counts once."""
    changes = difflib.SequenceMatcher(None, before.split("\n"), after.split("\n")).get_opcodes()
    return sum(max(b - a, d - c) for tag, a, b, c, d in changes if tag != "equal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--timeout", default="20")
    parser.add_argument("--out", type=Path, help="keep the job here")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        files = [Path(shutil.copy(file, name)) for file in sorted(flags.folder.glob("*.lean"))]
        before = [declarations(file) for file in files]
        options = ("--provider", "none", "--timeout", flags.timeout, "--write")
        out = flags.out.resolve() if flags.out else Path(name, ".job")
        began = time.monotonic()
        subprocess.run([PROOFHIVE, "repair", ".", *options, "--out", out], cwd=name, check=False)
        seconds = time.monotonic() - began
        after = [declarations(file) for file in files]
    sizes, broken, newly, touched = [], 0, 0, 0
    for (old, was_broken), (new, is_broken) in zip(before, after, strict=True):
        broken += len(was_broken)
        newly += len(is_broken - was_broken)
        sizes += [changed_lines(old[n], new[n]) for n in was_broken - is_broken]
        pairs = enumerate(zip(old, new, strict=True))
        touched += sum(a != b for n, (a, b) in pairs if n not in was_broken)
    print(f"{len(sizes)} of {broken} mended ({len(sizes) / broken:.0%}) in {seconds:.0f} s")
    print(f"newly broken: {newly}; healthy declarations changed: {touched}")
    print(f"lines changed: median {statistics.median(sizes):g}, at most {max(sizes)}")


if __name__ == "__main__":
    main()
