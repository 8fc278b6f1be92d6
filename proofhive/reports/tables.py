"""A report as Markdown or CSV. No text of a user's or a model's can become markup or a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from messages.settings import Settings
from proofhive.cli.terminal import plain
from proofhive.notebooks.document import as_text
from proofhive.reports.advice import shown_outcome
from proofhive.reports.data import Cell, ReportData
from proofhive.sweeps.comparison import HEADINGS

COLUMNS = (
    "arm", "target", "seed", "outcome", "elapsed_s", "iterations", "input_tokens", "output_tokens",
    "cost_usd", "reason", "proof", "snapshot", "problem", "model", "proved_by", "accepted",
    "settings",
)  # fmt: skip


def _about(settings: Settings) -> dict[str, str]:
    described = json.dumps(settings.described(), ensure_ascii=False)
    return {"model": str(settings.main_model or "none"), "settings": described}


def _row(cell: Cell, about: Mapping[str, str]) -> list[Any]:
    fields = dict(cell) | dict(cell.usage) | {"cost_usd": cell.usage.cost, **about}
    return [fields[name] for name in COLUMNS]


def as_csv(data: ReportData) -> str:
    def inert(value: Any) -> Any:
        is_formula = isinstance(value, str) and re.match(r"\s*[=+@＝＋－＠-]|[\t\r]", value)
        return f"'{value}" if is_formula else value

    text = io.StringIO()
    about = {arm: _about(settings) for arm, settings in data.settings.items()}
    rows = [map(inert, _row(cell, about[cell.arm])) for cell in (*data.cells, *data.apart)]
    own = about.get(data.header.team, {})
    unchecked = ({"outcome": "error", "reason": problem, **own} for problem in data.problems)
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
            beside = _line(f"{each.weight()} {each.value()}{warnings}")
            yield f"**{_line(found.headline(each))}** {beside}"
        yield _table(HEADINGS, (arm.row() for arm in found.arms))
        yield "\n".join(f"- {name}: {_line(text)}" for name, text in found.caveats.items())
        for title, targets in found.differences():
            yield f"## {_line(title)}\n\n" + "\n".join(f"- {_line(name)}" for name in targets)
        yield from map(_line, found.remarks)
    yield f"## {data.summary()}"
    yield from map(_line, (*data.figures, *data.problems))
    cells = [*data.cells, *data.apart]
    rows = (
        (
            c.target,
            c.arm,
            c.seed,
            shown_outcome(c),
            c.elapsed_s,
            c.proof or c.reason,
            data.advice(c).next,
        )
        for c in cells
    )
    headings = "target", "arm", "seed", "outcome", "seconds", "proof, answer or reason", "next"
    yield _table(headings, rows)


def as_markdown(data: ReportData) -> str:
    return "\n\n".join(_blocks(data)) + "\n"
