"""Annotations and step summaries for GitHub Actions, in which users' text stays text."""

import html
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from actors.system.files import writing

# GitHub drops a summary of over 1 MiB.
SUMMARY_BYTES, CELL_LENGTH = 900_000, 2000


def _escaped(text: str, special: str = "") -> str:
    return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", text)


def _from_root(file: str) -> str:
    """Annotations name a file from the top of its repository."""
    path = Path(file).resolve()
    root = next((folder for folder in path.parents if (folder / ".git").exists()), None)
    return str(path.relative_to(root)) if root else file


def annotation(
    level: Literal["notice", "warning", "error"], file: str, title: str, text: str, **place: int
) -> str:
    fields = {"file": _from_root(file), **place, "title": title}
    listed = ",".join(f"{name}={_escaped(str(value), ':,')}" for name, value in fields.items())
    return f"::{level} {listed}::{_escaped(text)}"


def defused(text: str) -> str:
    """For the log. The runner obeys a line that starts with `::`, and `##[` anywhere in one."""
    return re.sub(r"(?m)(^|\r)(\s*):(?=:)", r"\1\2: ", text).replace("##[", "## [")


def _cell(text: str) -> str:
    """An empty line would end the HTML, and what follows would be read as Markdown."""
    one_line = re.sub(r"\r\n?|\n", "&#10;", html.escape(text[:CELL_LENGTH]))
    return f"<td><pre>{one_line}</pre></td>"


def add_summary(heading: str, rows: Iterable[Sequence[str]]) -> None:
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    lines, size = [f"<h3>{html.escape(heading)}</h3>", "<table>"], 0
    for row in rows:
        lines.append(f"<tr>{''.join(map(_cell, row))}</tr>")
        if (size := size + len(lines[-1].encode())) > SUMMARY_BYTES:
            lines[-1] = "<tr><td>The rest is left out.</td></tr>"
            break
    with writing(path), Path(path).open("a", encoding="utf-8") as summary:
        summary.write("\n".join([*lines, "</table>", "", ""]))
