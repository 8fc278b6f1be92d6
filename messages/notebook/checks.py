"""What is wrong with a cell's text, or with a notebook and its run."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from messages.kernel import CellRun
from messages.notebook.events import NotebookCell, Ran

PATH = re.compile(
    r"(?:(?<![\w.:/~}\])-])(?<!\+ ['\"])(?<!\+['\"])|(?<=file://))"
    r"/(?:(?:home|Users|root|tmp|mnt|media|opt|var|usr|etc|srv|scratch|work|workspace|content"
    r"|kaggle|private|Volumes|nix|originals|data)/[^\s'\"`<>:,;)\]]+"
    r"|(?:[\w.-]+/)+[\w.-]+\.(?:csv|tsv|xlsx?|parquet|pkl|db|sqlite|txt|zip|py|ipynb)\b)"
    r"|(?<![\w\\%])[A-Z]:(?:\\{1,2}|/)[\w .-]{2,}[\\/][^\s'\"`<>,;)\]]*"
)
KEY = re.compile(
    r"\b(?:sk-[\w-]{20,}|AKIA[0-9A-Z]{16}|gh[pousr]_\w{30,}|hf_[A-Za-z0-9]{30,}|AIza[\w-]{30,})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY|['\"]\[key\]['\"]"
    r"|(?i:api_?key|secret|token|password)['\"\]]*\s*[=:]\s*['\"](?=[^'\"\s]*\d)[^'\"\s]{16,}['\"]"
)
INSTALL = re.compile(
    r"(?m)^(?!\s*#)(?:\s*[!%]?|.*(?:system|run|call|Popen|check_output|magic|[!%]).*?)"
    r"\b(?:pip[\d.]*|conda|mamba|micromamba|apt(?:-get)?)(?:[\s'\",]+-[\w-]+)*[\s'\",]+install\b"
    r"|^\s*['\"]pip['\"],\s*['\"]install\b|\bpip\.main\("
)
SLOT = r"\{\{\s*[A-Z][A-Z_]{2,}\s*\}\}"
PLACEHOLDERS = {
    "code": re.compile(
        rf"(?m){SLOT}|#\s*(?:TODO|FIXME)\b|(?i:#\s*(?:your |write your )?code (?:goes )?here)"
        r"|^raise NotImplementedError|^(?:pass|\.\.\.)\s*$|^\w+\s*=\s*\.\.\.\s*$"
    ),
    "markdown": re.compile(rf"(?m){SLOT}|^\W*(?:TODO|FIXME)(?::|\W*$)|YOUR ANSWER HERE"),
}


def digest(cells: Sequence[NotebookCell]) -> str:
    whole = repr([(cell.id, cell.type, cell.source) for cell in cells])
    return hashlib.sha256(whole.encode(errors="replace")).hexdigest()[:16]


def leaks(cell: NotebookCell, known: str = "") -> Iterator[tuple[str, str]]:
    """What does not belong in a notebook that is to run elsewhere: its kind, and a sentence.

    A path that is in `known` is the user's own text or data.
    """
    if found := next((each for each in PATH.finditer(cell.source) if each[0] not in known), None):
        yield "path", f"has the absolute path {found[0][:80]}; use a relative one"
    if KEY.search(cell.source):
        yield "key", "has what looks like a key; read it from the environment"
    if cell.type == "code" and INSTALL.search(cell.source):
        yield "install", "installs a package; name it in the text instead"


def gaps(cell: NotebookCell) -> Iterator[tuple[str, str]]:
    if cell.type in PLACEHOLDERS and (found := PLACEHOLDERS[cell.type].search(cell.source)):
        yield "placeholder", f"still has the placeholder {found[0].strip()!r}"
    elif cell.type == "code" and not re.search(r"(?m)^\s*[^#\s]", cell.source):
        yield "empty", "has no code"


def failure(run: CellRun | None) -> Iterator[tuple[str, str]]:
    if run and run.error:
        yield "error", f"raised {run.error['ename']}: {run.error['evalue'][:300]}"
    elif not run or run.status not in ("ok", "skipped"):
        yield "not_run", "did not run to its end"


def _is_blank_end(cell: NotebookCell, cells: Sequence[NotebookCell]) -> bool:
    """Jupyter leaves one."""
    return cell is cells[-1] and not cell.source and any(c.type == "code" for c in cells[:-1])


def left_gaps(cells: Sequence[NotebookCell]) -> list[str]:
    meant = (cell for cell in cells if not _is_blank_end(cell, cells))
    return [f"cell {cell.id} {said}" for cell in meant for _, said in gaps(cell)]


def removed(before: Sequence[NotebookCell], after: Sequence[NotebookCell]) -> Iterator[str]:
    """Each line of the first version that is now in no cell, unless it was only a placeholder."""
    kept = {line.strip() for cell in after for line in cell.source.split("\n")}
    for cell in before:
        for line in map(str.strip, cell.source.split("\n")):
            is_gap = any(pattern.match(line) for pattern in PLACEHOLDERS.values())
            if line and line not in kept and not is_gap:
                yield f"cell {cell.id}: {line}"


def faults(cells: Sequence[NotebookCell], ran: Ran | None) -> list[str]:
    """Why these cells cannot be approved on the strength of this run."""
    found = left_gaps(cells)
    code = [cell for cell in cells if cell.type == "code"]
    if not code:
        return [*found, "there is no code cell"]
    if not ran or ran.digest != digest(cells):
        return [*found, "the notebook has not been run as it now stands"]
    failed = ((cell, said) for cell in code for _, said in failure(ran.runs.get(cell.id)))
    found += (f"cell {cell.id} {said}" for cell, said in failed)
    return found + [f"cell {flaw.cell} {flaw.message}" for flaw in ran.flaws]
