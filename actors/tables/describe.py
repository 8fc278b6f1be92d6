"""Describes the tables in one part of a file, by loading them just as the notebook will."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from actors.tables import loading
from actors.tables.columns import decided, fields_of
from actors.tables.layout import Layout, layouts, unique
from messages.analyst.tables import Column, ReadOptions, Table

SAMPLES = 5


def _number_figures(values: pd.Series) -> dict[str, Any]:
    ordered = np.sort(np.asarray(values, getattr(values.dtype, "numpy_dtype", None)))
    numbers = ordered[np.isfinite(ordered)]
    ends = [*numbers[:1].tolist(), *numbers[-1:].tolist()]
    found = {"distinct": int((ordered[1:] != ordered[:-1]).sum()) + bool(len(ordered))}
    found["infinite"], total = len(ordered) - len(numbers), numbers.sum(dtype=float)
    if numbers.dtype.kind == "f" and (numbers != np.floor(numbers)).any():
        return found | {"type": "number", "sum": float(f"{total:.15g}"), "ends": ends}
    whole = int(total) if abs(total) < 2**53 else sum(map(int, numbers))
    return found | {"type": "integer", "sum": whole, "ends": map(int, ends)}


def _shown(value: Any) -> str:
    return str(value).removesuffix(" 00:00:00")[:60]


def _column(name: str, cells: pd.Series, kind: loading.Kind) -> Column:
    values = loading.convert(cells, replace(kind, zone="UTC") if kind.zone == "each" else kind)
    values = values.dropna() if values.hasnans else values
    if values.dtype == object:
        values = values.astype(float if types.infer_dtype(values) == "decimal" else str)
    if types.is_any_real_numeric_dtype(values):
        figures = _number_figures(values)
    elif types.is_datetime64_any_dtype(values):
        ends = [_shown(values.min()), _shown(values.max())] if len(values) else []
        figures = {"type": "date", "distinct": values.nunique(), "ends": ends}
    else:
        is_boolean = types.is_bool_dtype(values)
        figures = {"type": "boolean" if is_boolean else "text", "distinct": values.nunique()}
    figures |= zip(("min", "max"), figures.pop("ends", ()), strict=False)
    first = values.head(100_000).drop_duplicates().iloc[:SAMPLES]
    samples = tuple(map(_shown, cells[first.index] if kind.zone == "each" else first))
    return Column(name=name, missing=len(cells) - len(values), samples=samples, **figures)


def tables(
    name: str, frame: pd.DataFrame, source: dict[str, Any], options: ReadOptions
) -> Iterator[tuple[Table, list[str]]]:
    """Each with its notes."""
    found = [Layout(unique(dict(enumerate(map(str, frame)))), [0, len(frame)], keep_empty=True)]
    if source["format"] in ("csv", "excel", "markdown") or source.get("shape") == "rows":
        text = pd.DataFrame({at: loading.as_text(column) for at, column in frame.items()})
        frame = text if (is_csv := source["format"] == "csv") else frame
        found = layouts(text, options, is_csv=is_csv)
    for number, layout in enumerate(found, 1):
        # With no end given, a notebook still reads a file that has grown.
        rows = layout.rows if layout.rows[1] < len(frame) else [layout.rows[0], None]
        kept = loading.body(frame, rows, skip := [*map(int, layout.skip)], layout.keep_empty)
        cells = {title: kept.iloc[:, at] for at, title in layout.names.items()}
        columns, kinds, notes, doubts = [], {}, layout.notes, layout.doubts
        decisions = zip(layout.names.items(), decided(cells, source, options), strict=True)
        for (at, title), (kind, its_notes, its_doubts) in decisions:
            columns.append(_column(title, cells[title], kind))
            kinds[title] = at, fields_of(kind)
            notes, doubts = notes + its_notes, doubts + its_doubts
        notes += (f"the figures of {c.name} leave out an infinity" for c in columns if c.infinite)
        how = {"source": source, "rows": rows, "skip": skip, "keep_empty": layout.keep_empty}
        facts = {"rows": len(kept), "doubts": doubts, "loading": how | {"columns": kinds}}
        table = Table(name=f"{name} {number}" if found[1:] else name, columns=columns, **facts)
        yield table, [*(doubt.text for doubt in doubts), *notes]
