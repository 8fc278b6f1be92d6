"""Describes the tables in one part of a file, by loading them just as the notebook will."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from actors.tables import loading
from actors.tables.columns import THREADS, decided, fields_of
from actors.tables.layout import Layout, layouts, unique
from messages.analyst.tables import Column, ReadOptions, Table

SAMPLES = 5


def _number_figures(values: pd.Series) -> dict[str, Any]:
    ordered = np.sort(np.asarray(values, getattr(values.dtype, "numpy_dtype", None)))
    numbers = ordered if np.isfinite(ordered).all() else ordered[np.isfinite(ordered)]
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
    # Only numbers need every row for their figures.
    counts = (
        cells.value_counts(sort=False)
        if kind.type in ("text", "date") and cells.dtype == "str"
        else None
    )
    given = cells if counts is None else counts.index.to_series().reset_index(drop=True)
    values = loading.convert(given, replace(kind, zone="UTC") if kind.zone == "each" else kind)
    missing = values.isna().sum() if counts is None else counts[values.isna().to_numpy()].sum()
    values = values.dropna() if missing else values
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
    first = values.head(20_000).drop_duplicates().iloc[:SAMPLES]
    samples = tuple(map(_shown, given[first.index] if kind.zone == "each" else first))
    return Column(name=name, missing=missing, samples=samples, **figures)


def tables(
    name: str, frame: pd.DataFrame, source: dict[str, Any], options: ReadOptions
) -> Iterator[tuple[Table, list[str]]]:
    """Each with its notes."""
    found = [Layout(unique(dict(enumerate(map(str, frame)))), [0, len(frame)], keep_empty=True)]
    if source["format"] in ("csv", "excel", "markdown") or source.get("shape") == "rows":
        text = pd.DataFrame(
            dict(enumerate(THREADS.map(loading.as_text, map(frame.get, frame)))), copy=False
        )
        frame = text if (is_csv := source["format"] == "csv") else frame
        found = layouts(text, options, is_csv=is_csv)
    for number, layout in enumerate(found, 1):
        # With no end given, a notebook still reads a file that has grown.
        rows = layout.rows if layout.rows[1] < len(frame) else [layout.rows[0], None]
        kept = loading.body(frame, rows, skip := [*map(int, layout.skip)], layout.keep_empty)
        cells = {title: kept.iloc[:, at] for at, title in layout.names.items()}
        decisions = list(decided(cells, source, options))
        chosen = [kind for kind, _, _ in decisions]
        columns = list(THREADS.map(_column, cells, cells.values(), chosen))
        kinds = dict(
            zip(cells, zip(layout.names, map(fields_of, chosen), strict=True), strict=True)
        )
        notes = layout.notes + [note for _, some, _ in decisions for note in some]
        doubts = layout.doubts + [doubt for _, _, some in decisions for doubt in some]
        notes += (f"the figures of {c.name} leave out an infinity" for c in columns if c.infinite)
        how = {"source": source, "rows": rows, "skip": skip, "keep_empty": layout.keep_empty}
        facts = {"rows": len(kept), "doubts": doubts, "loading": how | {"columns": kinds}}
        table = Table(name=f"{name} {number}" if found[1:] else name, columns=columns, **facts)
        yield table, [*(doubt.text for doubt in doubts), *notes]
