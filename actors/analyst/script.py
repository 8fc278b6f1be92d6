"""The cells that stand round the model's code: loading, the experiments, and the answer."""

import ast
import builtins
import keyword
import pprint
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from actors.kernel.syntax import parsed
from messages.analyst.tables import Description, Document, Doubt, Table

PROBES = Path(__file__).with_name("probes.py")
ALTERATIONS = Path(__file__).with_name("alterations.py")
LOADING = Path(__file__).parent.with_name("tables") / "loading.py"
MIME = "application/vnd.proofhive.answer+json"
TAKEN = {
    *keyword.kwlist, *dir(builtins), "plt", "answer", "df", "dataclass", "find_spec",
    "closing", "suppress",
    *re.findall(r"(?m)^(?:def|import(?: \w+ as)?) (\w+)", LOADING.read_text("utf-8")),
}  # fmt: skip
# With these, code can reach a variable that it does not name.
REFLECTION = {"globals", "locals", "vars", "eval", "exec", "dir"}


class Variable(NamedTuple):
    name: str
    file: str
    content: Table | Document
    is_df: bool = False
    """The only table goes by `df` too."""

    @property
    def table(self) -> Table | None:
        return self.content if isinstance(self.content, Table) else None


def variables(files: Sequence[Description]) -> Iterator[Variable]:
    taken, has_one_table = set(TAKEN), sum(len(file.tables) for file in files) == 1
    for file in files:
        contents: tuple[Table | Document, ...] = (*file.tables, *file.documents)
        for each in contents:
            is_table = isinstance(each, Table)
            given = each.name if is_table else f"{Path(each.name).stem}_text"
            plain = unicodedata.normalize("NFKD", given.lower()).encode("ascii", "ignore").decode()
            name = stem = re.sub(r"^(?=\d|$)", "table_", re.sub(r"\W+", "_", plain).strip("_"))
            number = 0
            while name in taken:
                number += 1
                name = f"{stem}_{number}"
            taken.add(name)
            yield Variable(name, file.file, each, is_table and has_one_table)


def used(files: Sequence[Description], code: str) -> list[Variable]:
    """Only these are loaded, since there may be hundreds."""
    words = set(re.findall(r"\w+", code))
    names = {node.id for node in ast.walk(parsed(code)) if isinstance(node, ast.Name)}
    return [v for v in variables(files) if v.name in words or v.is_df or names & REFLECTION]


def reread(variable: Variable, doubts: Sequence[Doubt], number: int) -> Variable:
    """Under the other reading of each doubt. Where there are several, `number` picks one."""
    if not variable.table:
        return variable
    how = variable.table.loading
    skip, columns = set(how["skip"]), dict(how["columns"])
    for doubt in (doubt for doubt in variable.table.doubts if doubt in doubts):
        skip ^= set(doubt.rows)
        if doubt.column is not None:
            kind = doubt.kinds[min(number, len(doubt.kinds) - 1)]
            columns[doubt.column] = (columns[doubt.column][0], kind)
    loading = how | {"skip": sorted(skip), "columns": columns}
    return variable._replace(content=variable.table.model_copy(update={"loading": loading}))


def _source(path: Path) -> str:
    return re.sub(r"  # (noqa|type):.*", "", path.read_text(encoding="utf-8")).strip()


def _literal(value: Any) -> str:
    return pprint.pformat(value, 8, sort_dicts=False, compact=True)


def loading_cells(named: Sequence[Variable]) -> tuple[str, str]:
    lines = []
    for name, file, content, is_df in named:
        if isinstance(content, Table):
            given = [repr(file), *(f"{k}={_literal(v)}" for k, v in content.loading.items())]
            lines.append(f"{name} = load(\n    " + ",\n    ".join(given) + ",\n)")
        else:
            lines.append(f"{name} = read_text({file!r}, {content.encoding!r}, {content.member!r})")
        lines += [f"df = {name}"] if is_df else []
    return _source(LOADING), "\n".join(lines)


def preparing_cell(code: str, files: Sequence[str], altered: Sequence[Variable] = ()) -> str:
    lines = [f"exec({_source(path)!r}, _probes)" for path in (PROBES, ALTERATIONS)]
    lines += [f"_probes['alter'](globals(), {[each.name for each in altered]!r})"]
    if re.search(r"plot|seaborn|hist|pylab", code):  # Importing matplotlib takes a while.
        lines.append("_probes['watch_charts']()")
    return "\n".join(["_probes = {}", *lines, f"_probes['watch_files']({list(files)!r})"])


def without_data_cell(code: str) -> str:
    return f"_probes['run_without_data'](globals(), {ast.unparse(parsed(code))!r})"


def answer_cell() -> str:
    return f"_probes['show'](globals(), {MIME!r})"
