"""Describes a data file by loading it just as the notebook will."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api import types

from actors.tables import columns, forms, loading
from actors.tables.layout import Layout, layout, unique
from messages.analyst.tables import Column, Description, Kind, ReadOptions, Table
from messages.base import ProofhiveError

EXCERPT, SAMPLES = 2000, 5
GRIDS = ("csv", "excel", "markdown")


def _figures(values: pd.Series) -> tuple[Kind, dict[str, Any]]:
    if types.is_bool_dtype(values):
        return "boolean", {}
    if types.is_datetime64_any_dtype(values):
        ends = [str(end).removesuffix(" 00:00:00") for end in (values.min(), values.max())]
        return "date", dict(zip(("min", "max"), ends, strict=True)) if len(values) else {}
    if not types.is_numeric_dtype(values):
        return "text", {}
    numbers = values[values.abs() != math.inf].tolist()
    if not all(number == int(number) for number in numbers):
        total = float(f"{math.fsum(numbers):.15g}")
        return "number", {"sum": total, "min": min(numbers), "max": max(numbers)}
    whole = [int(number) for number in numbers]
    return "integer", {"sum": sum(whole)} | (
        {"min": min(whole), "max": max(whole)} if whole else {}
    )


def _column(name: str, column: pd.Series) -> Column:
    values = column.dropna()
    kind, figures = _figures(values)
    distinct = (values.astype(str) if values.dtype == object else values).drop_duplicates()
    samples = tuple(str(x).removesuffix(" 00:00:00")[:60] for x in distinct.head(SAMPLES))
    missing = len(column) - len(values)
    figures["infinite"] = int((values.abs() == math.inf).sum()) if "sum" in figures else 0
    return Column(
        name=name, type=kind, missing=missing, distinct=len(distinct), samples=samples, **figures
    )


def _table(
    file: str, name: str, how: dict[str, Any], spelling: ReadOptions, notes: list[str]
) -> Table | None:
    frame, grid = loading.cells(file, **how), how["form"] in GRIDS or how.get("shape") == "rows"
    found: Layout | None = Layout(0, unique(dict(enumerate(map(str, frame.columns)))))
    if grid:
        found = layout(frame, is_text=how["form"] == "csv", keep_rows=spelling.keep_rows)
    if not found:
        return None
    place = {key: getattr(found, key) for key in ("header", "units", "footer") if grid}
    place |= {"totals": found.totals} if found.totals else {}
    place |= {"keep": True} if grid and spelling.keep_rows else {}
    rows = loading.body(frame, **place)
    raw = {title: rows.iloc[:, at] for at, title in found.names.items()}
    kinds, doubts = columns.kinds(raw, spelling, how.get("sep"))
    notes += (f"{name}: {note}" if name else note for note in (*found.notes, *doubts))
    loaded = (
        (title, loading.convert(column, kind) if (kind := kinds[title]) else column.infer_objects())
        for title, column in raw.items()
    )
    spec = {title: (at, kinds[title]) for at, title in found.names.items()}
    return Table(
        name=name,
        rows=len(rows),
        columns=tuple(_column(title, column) for title, column in loaded),
        loading={key: value for key, value in (how | place).items() if value is not None}
        | {"columns": spec},
    )


def _text_parts(text: str, suffix: str) -> Iterator[forms.Part]:
    if not text.strip():
        return
    if suffix in (".json", ".jsonl", ".ndjson"):
        yield from forms.json_tables(text)
    elif suffix in (".md", ".markdown"):
        yield from forms.markdown_tables(text)
    elif how := forms.delimited(text, sure=suffix in (".csv", ".tsv", ".tab", ".psv")):
        yield "", how


def _dropped_bytes(text: str) -> Iterator[str]:
    if nulls := text.count("\0"):
        yield f"NUL bytes were left out ({nulls})"
    if loading.is_fenced(text):
        yield "the ``` lines round its text were left out"


def _describe(path: Path, name: str, spelling: ReadOptions) -> Description:
    notes: list[str] = []
    encoding, excerpt = None, None
    if form := forms.binary_form(path):
        parts = list(forms.binary_tables(str(path), form))
    else:
        encoding, guessed = (
            (spelling.encoding, False) if spelling.encoding else forms.encoding_of(path)
        )
        if guessed:
            notes.append(f"it is not UTF-8, and is read as {encoding}; --encoding changes that")
        text = loading.read_text(str(path), encoding)
        if "\0" in text:
            raise ValueError("it is neither text nor a format that is known")
        notes += _dropped_bytes(loading.decoded(str(path), encoding))
        suffix = Path(name.lower().removesuffix(".gz")).suffix
        parts = [(each, how | {"encoding": encoding}) for each, how in _text_parts(text, suffix)]
        form = parts[0][1]["form"] if parts else "text"
        excerpt = text.strip()[:EXCERPT] if form in ("text", "markdown") else None
    found = [t for part, how in parts if (t := _table(str(path), part, how, spelling, notes))]
    notes += (
        f"{column.name} holds an infinity, which its figures leave out"
        for table in found
        for column in table.columns
        if column.infinite
    )
    stem = Path(name.removesuffix(".gz")).stem
    tables = tuple(table.model_copy(update={"name": table.name or stem}) for table in found)
    return Description(
        file=name,
        format=form,
        tables=tables,
        excerpt=excerpt,
        encoding=encoding,
        notes=tuple(notes),
    )


def describe(path: Path, name: str, spelling: ReadOptions) -> Description:
    try:
        return _describe(path, name, spelling)
    except Exception as error:  # Each format's library has errors of its own.
        said = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        said = said.replace(
            "Error tokenizing data. C error: EOF inside string", "a quote is not closed,"
        )
        raise ProofhiveError(f"{name} cannot be read: {said.rstrip('.')}.") from error
