"""The cells that stand round the model's code: loading, altering the data, and the answer."""

import builtins
import keyword
import pprint
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from messages.analyst.tables import Description, Table

PROBES = Path(__file__).with_name("probes.py")
ALTERATIONS = Path(__file__).with_name("alterations.py")
LOADING = Path(__file__).parent.with_name("tables") / "loading.py"
MIME = "application/vnd.proofhive.answer+json"
TAKEN = {
    *keyword.kwlist, *dir(builtins), "pd", "np", "plt", "io", "re", "json", "gzip", "shutil",
    "sqlite3", "tempfile", "closing", "answer", "load", "cells", "body", "convert", "query",
    "records", "read_text", "as_text", "json_value", "df", "decoded", "is_fenced",
}  # fmt: skip

Named = tuple[str, Description, Table | None]
"""A variable, and the table that it holds or else the file whose text it holds."""


def variables(files: Sequence[Description]) -> Iterator[Named]:
    taken = set(TAKEN)
    for file in files:
        for table in (*file.tables, None) if file.excerpt else file.tables:
            given = table.name if table else f"{Path(file.file).stem}_text"
            plain = unicodedata.normalize("NFKD", given.lower()).encode("ascii", "ignore").decode()
            name = stem = re.sub(r"^(?=\d|$)", "table_", re.sub(r"\W+", "_", plain).strip("_"))
            number = 0
            while name in taken:
                number += 1
                name = f"{stem}_{number}"
            taken.add(name)
            yield name, file, table


def only_table(named: Sequence[Named]) -> str | None:
    tables = [name for name, _, table in named if table]
    return tables[0] if len(tables) == 1 else None


def _source(path: Path) -> str:
    return re.sub(r"  # (noqa|type):.*", "", path.read_text(encoding="utf-8")).strip()


def loading_cells(files: Sequence[Description]) -> tuple[str, str]:
    named, lines = list(variables(files)), []
    for name, file, table in named:
        if table:
            given = (
                f"{k}={pprint.pformat(v, 8, sort_dicts=False)}" for k, v in table.loading.items()
            )
            lines.append(
                f"{name} = load(\n    " + ",\n    ".join([repr(file.file), *given]) + ",\n)"
            )
        else:
            lines.append(f"{name} = read_text({file.file!r}, {file.encoding!r})")
    alias = [f"df = {only}"] if (only := only_table(named)) else []
    return _source(LOADING), "\n".join([*lines, *alias])


def preparing_cell(code: str, files: Sequence[Description], data: str, *, reseeded: bool) -> str:
    """`data` names an alteration, if there is to be one."""
    lines = [f"exec({_source(PROBES)!r}, _probes := {{}})"]
    if re.search(r"plot|seaborn|hist|pylab", code):  # Importing matplotlib takes a while.
        lines.append("_probes['watch_charts']()")
    if data or reseeded:
        lines.append(f"exec({_source(ALTERATIONS)!r}, _probes)")
    if data:
        given = ["df", *(name for name, _, _ in variables(files))], [each.file for each in files]
        lines.append(f"_probes['alter'](globals(), {data!r}, *{given!r})")
    return "\n".join([*lines, *(["_probes['reseed']()"] if reseeded else [])])


def answer_cell() -> str:
    return f"_probes['show'](globals(), {MIME!r})"
