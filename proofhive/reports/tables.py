"""A report as Markdown or CSV. No text of a user's or a model's can become markup or a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from messages.sweeps import SweepCell
from proofhive.cli.terminal import plain
from proofhive.notebooks.document import as_text
from proofhive.reports.data import ReportData
from proofhive.sweeps.comparison import HEADINGS

COLUMNS = (
    "arm", "target", "seed", "outcome", "elapsed_s", "iterations", "input_tokens", "output_tokens",
    "cost_usd", "reason", "proof", "snapshot",
)  # fmt: skip


def _row(cell: SweepCell) -> list[Any]:
    fields = dict(cell) | dict(cell.usage) | {"cost_usd": cell.usage.cost}
    return [fields[name] for name in COLUMNS]


def as_csv(data: ReportData) -> str:
    def inert(value: Any) -> Any:
        is_formula = isinstance(value, str) and re.match(r"\s*[=+@＝＋－＠-]|[\t\r]", value)
        return f"'{value}" if is_formula else value

    text = io.StringIO()
    rows = [map(inert, _row(cell)) for cell in (*data.cells, *data.apart)]
    unchecked = ({"outcome": "error", "reason": problem} for problem in data.problems)
    rows += (map(inert, [each.get(name) for name in COLUMNS]) for each in unchecked)
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows([COLUMNS, *rows])
    return text.getvalue()


def _line(text: object) -> str:
    """On one line, and with no bare address that a renderer would make a link of."""
    return re.sub(
        r"(?<=:)(?=//)|(?<=www)(?=\.)|(?=@)", r"\\", as_text(" ".join(plain(str(text)).split()))
    )


def _table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [map(_line, headings), ["---"] * len(headings), *(map(_line, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _blocks(data: ReportData) -> Iterator[str]:
    yield f"# Job {_line(data.header.job)}"
    if found := data.comparison:
        for each in found.verdicts:
            warnings = "".join(f" Warning: {warning}" for warning in each.warnings)
            yield f"**{_line(found.headline(each))}** {_line(each.weight() + warnings)}"
        yield _table(HEADINGS, (arm.row() for arm in found.arms))
        yield "\n".join(f"- {name}: {_line(text)}" for name, text in found.caveats.items())
        for title, targets in found.differences():
            yield f"## {_line(title)}\n\n" + "\n".join(f"- {_line(name)}" for name in targets)
        yield from map(_line, found.remarks)
    yield f"## {data.summary()}"
    yield from map(_line, data.problems)
    cells = [*data.cells, *data.apart]
    rows = ((c.target, c.arm, c.seed, c.outcome, c.elapsed_s, c.proof or c.reason) for c in cells)
    yield _table(("target", "arm", "seed", "outcome", "seconds", "proof, answer or reason"), rows)


def as_markdown(data: ReportData) -> str:
    return "\n\n".join(_blocks(data)) + "\n"
