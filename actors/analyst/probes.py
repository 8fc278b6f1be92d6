"""Runs in the kernel, beside the model's code: watches charts and files, reports the answer."""

import datetime
import decimal
import json
import math
import os
import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

MAX_ANSWER = 200_000
DRAWN: dict[Any, float] = {}
OPENED: set[str] = set()


def watch_files(files: list[str]) -> None:
    """Notes which of the inputs the code reads by itself."""
    inputs = {os.path.realpath(name): name for name in files}

    def heard(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and isinstance(arguments[0], str | os.PathLike):
            OPENED.update(filter(None, [inputs.get(os.path.realpath(arguments[0]))]))

    sys.addaudithook(heard)


def _shown_by(axes: Any) -> Iterable[Any]:
    yield from (line.get_xydata() for line in axes.lines)
    yield from (p.get_patch_transform().transform(p.get_path().vertices) for p in axes.patches)
    for each in (*axes.collections, *axes.images):
        yield from (each.get_array(), getattr(each, "get_offsets", list)())
        yield from (path.vertices for path in getattr(each, "get_paths", list)() or ())


def watch_charts() -> None:
    """A figure is closed at its cell's end, so it is summed up whenever it is drawn."""
    from matplotlib.figure import Figure

    draw = Figure.draw

    def watched(figure: Any, *arguments: Any, **named: Any) -> Any:
        shown = [each for axes in figure.axes for each in _shown_by(axes) if each is not None]
        if shown:
            numbers = np.concatenate([np.asarray(each, float).ravel() for each in shown])
            numbers = np.nan_to_num(numbers, posinf=0, neginf=0)
            DRAWN[figure] = float(numbers @ np.sqrt(np.arange(len(numbers)) + 2))
        return draw(figure, *arguments, **named)

    setattr(Figure, "draw", watched)  # noqa: B010


def _names(labels: Iterable[Any]) -> list[str]:
    """All different, so that no value is lost under another's name."""
    seen, names = Counter[str](), []
    for label in labels:
        parts = label if isinstance(label, tuple) else (label,)
        name = " ".join(str(_plain(part)) for part in parts).strip()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _records(frame: pd.DataFrame) -> Any:
    """An index of row numbers says nothing, but any other holds the rows' labels."""
    is_labels = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
    frame = frame.reset_index(drop=not is_labels, allow_duplicates=True)
    return _plain(frame.set_axis(_names(frame.columns), axis=1).to_dict("records"))


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return _records(value)
    if isinstance(value, pd.Series) and not value.index.is_unique:
        return _records(
            value.to_frame(value.name or "value").rename_axis(
                [name or "index" for name in value.index.names]
            )
        )
    if isinstance(value, pd.Series | dict):
        keys, values = zip(*value.items(), strict=True) if len(value) else ((), ())
        return dict(zip(_names(keys), map(_plain, values), strict=True))
    if type(value).__module__.startswith(("matplotlib", "seaborn")):
        return None
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, np.datetime64):
        return _plain(pd.Timestamp(value))
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, list | tuple | range | pd.Index | pd.api.extensions.ExtensionArray):
        return [_plain(each) for each in value]
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float | decimal.Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, int | str):
        return value
    if isinstance(
        value, datetime.date | datetime.time | datetime.timedelta | pd.Period | pd.Interval
    ):
        return str(value).removesuffix(" 00:00:00")
    raise TypeError(f"`answer` holds a {type(value).__name__}, not a number, text, list or table")


def show(names: dict[str, Any], mime: str) -> None:
    from IPython.display import display

    said: dict[str, Any] = {"drawn": list(DRAWN.values()), "opened": sorted(OPENED)}
    if "answer" in names:
        said["answer"] = json.dumps(_plain(names["answer"]))
        if len(said["answer"]) > MAX_ANSWER:
            raise ValueError("`answer` is too large; make it the result, not the data")
    display({mime: said}, raw=True)  # type: ignore[no-untyped-call]
