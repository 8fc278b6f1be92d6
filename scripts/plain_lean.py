"""Plain Lean as the judge of a benchmark, on copies of the files that a command rewrites."""

import argparse
import bisect
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from lean_pool.project.sources import Projects, read_text
from lean_pool.text.commands import commands
from lean_pool.text.lexer import count_tokens
from lean_pool.text.lines import Lines
from messages.lean import Workspace

PROOFHIVE = str(Path(sys.executable).with_name("proofhive"))


def messages(workspace: Workspace, file: Path) -> list[dict[str, Any]]:
    lean = Path(workspace.toolchain.root, "bin", "lean")
    options = [f"-D{name}={value}" for name, value in workspace.options]
    command = [str(lean), "--json", "-DmaxErrors=0", *options, str(file)]
    run = subprocess.run(
        command, env=os.environ | workspace.environment, capture_output=True, timeout=1800
    )
    return [json.loads(line) for line in run.stdout.splitlines() if line.startswith(b"{")]


class Judged(NamedTuple):
    """A command of a file."""

    text: str
    statement: str
    """Up to its proof, if it is a declaration."""
    proof_tokens: int
    is_stated: bool
    """Its statement has no error."""
    is_right: bool
    """It has no error at all, and no `sorry`."""
    warnings: list[str]


def judged(file: Path) -> list[Judged]:
    text = read_text(file)
    found, lines = commands(text), Lines(text)
    starts, said = [each.start for each in found], [list[Any]() for _ in found]
    for message in messages(Projects().source(file, text).workspace, file):
        offset = lines.offset(message["pos"]["line"], message["pos"]["column"])
        said[max(0, bisect.bisect_right(starts, offset) - 1)].append((offset, message))
    result = []
    for command, own in zip(found, said, strict=True):
        declared = command.declarations[:1]
        value = [token for each in declared for token in each.tokens[each.value_index :][:2]]
        proof = (
            (value[1] if value[1].text == "by" else value[0]).stop if value[1:] else command.stop
        )
        # Lean puts a timeout at the start of a declaration, or on its name.
        head = max((each.tokens[: each.name_index + 1][-1].stop for each in declared), default=0)
        errors = [at for at, m in own if m["severity"] == "error" or m["kind"] == "hasSorry"]
        result.append(
            Judged(
                text[command.start : command.stop],
                text[command.start : value[0].start if value else command.stop],
                count_tokens(text[proof : command.stop]),
                is_stated=bool(value) and not any(head < at < value[0].start for at in errors),
                is_right=not errors,
                warnings=[m["data"].split("\n\n")[0] for _, m in own if m["severity"] == "warning"],
            )
        )
    return result


class Rewritten(NamedTuple):
    pairs: list[tuple[Judged, Judged]]
    """Each command, before and after."""
    results: list[dict[str, Any]]
    seconds: float


@contextlib.contextmanager
def _copies(files: Sequence[Path], keep: Path | None) -> Iterator[list[Path]]:
    """Beside the first, so that they are in its Lake project."""
    with tempfile.TemporaryDirectory(dir=files[0].resolve().parent) as name:
        yield [Path(shutil.copy(file, name)) for file in files]
        if keep:
            shutil.copytree(name, keep)


def rewritten(command: str, description: str) -> Rewritten:
    """With no model, on the files that the script's arguments name."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--timeout", default="20")
    parser.add_argument("--out", type=Path, help="keep the rewritten files and the job here")
    flags = parser.parse_args()
    with _copies(flags.files, flags.out) as copies, ThreadPoolExecutor(os.cpu_count()) as threads:
        before = [each for file in threads.map(judged, copies) for each in file]
        options = ("--timeout", flags.timeout, "--write", "--json", "--out", ".job")
        models = ("--provider", "none") if command == "repair" else ()
        began = time.monotonic()
        run = subprocess.run(
            [PROOFHIVE, command, ".", *options, *models],
            cwd=copies[0].parent,
            stdout=subprocess.PIPE,
        )
        seconds = time.monotonic() - began
        after = [each for file in threads.map(judged, copies) for each in file]
    results = list(map(json.loads, run.stdout.splitlines()))
    return Rewritten(list(zip(before, after, strict=True)), results, seconds)
