"""An answer and a report as HTML, with all of their text escaped."""

import json
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from actors.analyst.citations import CITATION, cited
from proofhive.render.images import data_url
from supervisors.analyst.outcome import AnalysisResult

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
:root { color-scheme: light dark }
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem;
  overflow-wrap: anywhere }
img { max-width: 100%; background: white }
table, pre { display: block; overflow-x: auto; border-collapse: collapse; overflow-wrap: normal }
td, th { padding: .15rem .6rem; border-bottom: 1px solid #8886; text-align: left }
section { border-top: 1px solid #8886; margin-top: 1.5rem }
section:target { outline: 2px solid #4a80d8; outline-offset: .5rem }
"""
SHOWN_ROWS = 50


def _text(value: Any) -> str:
    return escape(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def table(
    rows: Sequence[Iterable[Any]], headings: Iterable[str], most: int | None = SHOWN_ROWS
) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in headings)
    cells = ("".join(f"<td>{_text(value)}</td>" for value in row) for row in rows[:most])
    more = f"<p>The first {most} of {len(rows)} rows.</p>" if most and rows[most:] else ""
    return f"<table><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>{more}"


def _answer(answer: Any, most: int | None = SHOWN_ROWS) -> str:
    if isinstance(answer, dict):
        return table(list(answer.items()), (), most)
    if isinstance(answer, list) and answer and all(isinstance(row, dict) for row in answer):
        names = list(dict.fromkeys(name for row in answer for name in row))
        return table([[row.get(name) for name in names] for row in answer], names, most)
    return "" if answer is None else f"<p><b>{_text(answer)}</b></p>"


def _image(path: Path) -> str:
    url, name = data_url(path), escape(path.name)
    return f'<img alt="{name}" src="{url}">' if url else f"<p>{name}</p>"


def _line(line: str) -> str:
    def links(found: Any) -> str:
        return "".join(f'<a href="#part-{number}">[{number}]</a>' for number in cited(found[0]))

    start, end = {"# ": ("<h2>", "</h2>"), "- ": ("<ul><li>", "</li></ul>")}.get(line[:2], ("", ""))
    text = CITATION.sub(links, escape(line[2:] if start else line))
    return f"{start or '<p>'}{text}{end or '</p>'}"


def _report(found: AnalysisResult) -> Iterable[str]:
    yield "".join(map(_line, str(found.answer).splitlines())).replace("</ul><ul>", "")
    for number, part in enumerate(found.parts, 1):
        yield f'<section id="part-{number}"><h3>[{number}] {escape(part.question)}</h3>'
        yield from map(_image, map(Path, part.charts))
        if part.status == "answered":
            yield _answer(part.answer, None)
            yield f"<details><summary>The code</summary><pre>{escape(part.code)}</pre></details>"
        else:
            yield f"<p>No answer: {escape(part.reason)}</p>"
        yield "</section>"


def block(parts: Iterable[str], remarks: Iterable[str]) -> str:
    """The classes keep Jupyter's MathJax off any `$`."""
    listed = "".join(f"<li>{escape(each)}</li>" for each in remarks)
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}<ul>{listed}</ul></div>'


def analysis(found: AnalysisResult) -> str:
    kinds = {"Note": found.notes, "Checked": found.checked, "Not checked": found.judged}
    remarks = (f"{kind}: {each}" for kind, some in kinds.items() for each in some)
    is_answered = found.status == "answered"
    if found.parts and is_answered:
        return block(_report(found), remarks)
    said = f"<p>{escape(found.sentence if is_answered else f'{found.status}: {found.reason}')}</p>"
    return block([_answer(found.answer), said, *map(_image, map(Path, found.charts))], remarks)


def page(found: AnalysisResult) -> str:
    """It runs no script, and loads nothing."""
    title = escape(found.question)
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title><style>{STYLE}</style>
<main><h1>{title}</h1>{analysis(found)}</main></html>"""
