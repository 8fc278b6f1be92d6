"""Writes what follows from the settings' declarations: the client's arguments, and the docs."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import get_args, get_origin

from messages.settings import Group
from proofhive.settings.options import Declaration, SharedOptions, declarations

ROOT = Path(__file__).parent.parent
OPTIONS, PAGE = ROOT / "proofhive/client/options.py", ROOT / "docs/settings.md"
HEAD = '''"""The settings as keyword arguments. scripts/generate_settings.py writes this file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict


class Options(TypedDict, total=False):
'''


def _type(declared: Declaration) -> str:
    kind = declared.field.annotation
    if declared.is_list and get_args(kind)[0] is not str:
        return "Sequence[Mapping[str, str]]"
    if declared.is_list or declared.is_table:
        return "Sequence[str]" if declared.is_list else "Mapping[str, Mapping[str, Any]]"
    if declared.shown.metavar == "DIR":
        return "str | PathLike[str]"
    first = get_args(kind)[0] if get_origin(kind) else kind
    return first.__name__ if isinstance(first, type) else "str"


def _table() -> Iterator[str]:
    yield from ("| name | flag | default | meaning |", "| --- | --- | --- | --- |")
    for group in Group:
        yield f"| **{group}** | | | |"
        for each in (each for each in declarations() if each.shown.group == group):
            flag = f"`{each.flag}`" if each.flag else ""
            default = str(each.field.default or "").lower()
            only = "" if each.name in SharedOptions.model_fields else " (flag or argument only)"
            yield f"| `{each.name}` | {flag} | {default} | {each.help}{only} |"


def generated() -> dict[Path, str]:
    page = PAGE.read_text(encoding="utf-8")
    table = "\n".join(_table()) + "\n"
    return {
        OPTIONS: HEAD + "".join(f"    {each.name}: {_type(each)}\n" for each in declarations()),
        PAGE: re.sub(r"(?m)^\| name \| flag .*\n(\|.*\n)*", lambda _: table, page),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
