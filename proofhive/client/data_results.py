"""What the analyst and the notebook team return. Each shows as HTML, with all its text escaped."""

import json
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from messages.analyst import tables
from proofhive.jobs.analysis import in_words
from proofhive.jobs.notebook import NotebookOutcome
from proofhive.render.descriptions import column_facts, description_in_words
from proofhive.render.images import data_url
from proofhive.render.results import count
from supervisors.analyst.outcome import AnalysisResult

SHOWN_ROWS = 50


def _text(value: Any) -> str:
    return escape(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _table(rows: Sequence[Iterable[Any]], headings: Iterable[str] = ()) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in headings)
    cells = ("".join(f"<td>{_text(value)}</td>" for value in row) for row in rows[:SHOWN_ROWS])
    more = f"<p>The first {SHOWN_ROWS} of {len(rows)} rows.</p>" if rows[SHOWN_ROWS:] else ""
    return f"<table><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>{more}"


def _block(parts: Iterable[str], remarks: Iterable[str]) -> str:
    """The classes keep MathJax off any `$`."""
    listed = "".join(f"<li>{escape(each)}</li>" for each in remarks)
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}<ul>{listed}</ul></div>'


def _value(answer: Any) -> str:
    if isinstance(answer, dict):
        return _table(list(answer.items()))
    if isinstance(answer, list) and answer and all(isinstance(row, dict) for row in answer):
        names = list(dict.fromkeys(name for row in answer for name in row))
        return _table([[row.get(name) for name in names] for row in answer], names)
    return "" if answer is None else f"<p><b>{_text(answer)}</b></p>"


def _image(path: Path) -> str:
    url, name = data_url(path), escape(str(path))
    return f'<img alt="{name}" src="{url}">' if url else f"<p>{name}</p>"


class Analysis(AnalysisResult):
    """A question's outcome, with the fields that `proofhive analyze --json` prints."""

    def __str__(self) -> str:
        return in_words(self)

    def _repr_html_(self) -> str:
        said = self.sentence if self.status == "answered" else f"{self.status}: {self.reason}"
        parts = [
            _value(self.answer),
            f"<p>{escape(said)}</p>",
            *map(_image, map(Path, self.charts)),
        ]
        kinds = {"Note": self.notes, "Checked": self.checked, "Not checked": self.judged}
        return _block(parts, (f"{kind}: {each}" for kind, some in kinds.items() for each in some))


class Description(tables.Description):
    """What is in one file."""

    def __str__(self) -> str:
        return "\n".join([description_in_words(self), *self.notes])

    def _repr_html_(self) -> str:
        parts = [] if self.tables else [f"<pre>{escape(description_in_words(self))}</pre>"]
        for each in self.tables:
            parts.append(f"<p><b>{escape(each.name)}</b>: {count(each.rows, 'row')}</p>")
            parts.append(_table([*map(column_facts, each.columns)], ("column", "type", "values")))
        return _block(parts, self.notes)


class Descriptions(tuple[Description, ...]):
    def _repr_html_(self) -> str:
        return "".join(each._repr_html_() for each in self)


class Notebook(NotebookOutcome):
    """A notebook's outcome, with the fields that `proofhive notebook --json` prints."""

    def _repr_html_(self) -> str:
        return _block([f"<pre>{escape(str(self))}</pre>"], ())
