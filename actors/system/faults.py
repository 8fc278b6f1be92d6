"""Keeps the tracebacks of proofhive's own faults where a user can find them."""

import time
import traceback
from pathlib import Path

FAULTS_NAME = "faults.log"
MAX_BYTES = 2**20


def keep_fault(folder: Path, fault: BaseException | str) -> str:
    """Returns the words that end the error, and name the file. A full disk loses the traceback."""
    path = folder / FAULTS_NAME
    text = fault if isinstance(fault, str) else "".join(traceback.format_exception(fault))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > MAX_BYTES:
            path.replace(path.with_suffix(".old"))
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')}\n{text.rstrip()}\n\n")
    except OSError:
        return ""
    return f" (the traceback is in {path})"


def failure_message(folder: Path, fault: BaseException) -> str:
    """For a fault that nothing expected. One from another process has a traceback as its text."""
    said = str(fault).strip().rpartition("\n")[2]
    return f"proofhive failed with {type(fault).__name__}: {said}{keep_fault(folder, fault)}"
