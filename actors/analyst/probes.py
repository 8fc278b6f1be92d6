"""Runs in the kernel, beside the model's code: alters the data, and reports the answer."""

import datetime
import decimal
import functools
import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

MAX_ANSWER = 200_000


def _altered(frame: Any) -> Any:
    """Rows go and columns are shuffled. Whole numbers may be keys, so they keep their values."""
    if not isinstance(frame, pd.DataFrame):
        return frame
    random = np.random.default_rng(0)
    dropped = math.ceil(len(frame) / 7) if len(frame) > 2 else 0
    changed = frame.iloc[: len(frame) - dropped].copy()
    for at in range(changed.shape[1]):
        column = changed.iloc[random.permutation(len(changed)), at].set_axis(changed.index)
        if pd.api.types.is_float_dtype(column):
            column = column * random.uniform(1.1, 1.9, len(column)) + 0.37
        changed.isetitem(at, column)
    return changed


def alter(names: dict[str, Any]) -> None:
    def altering(read: Callable[..., Any]) -> Callable[..., Any]:
        return functools.wraps(read)(lambda *given, **named: _altered(read(*given, **named)))

    done: dict[int, Any] = {}
    for name, value in dict(names).items():
        if isinstance(value, pd.DataFrame):
            if id(value) not in done:
                done[id(value)] = _altered(value)
            names[name] = done[id(value)]
    for reader in ("csv", "table", "excel", "json", "parquet", "sql", "sql_query"):
        setattr(pd, f"read_{reader}", altering(getattr(pd, f"read_{reader}")))


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return _plain(value.reset_index(drop=not any(value.index.names)).to_dict("records"))
    if isinstance(value, pd.Series | dict):
        return {str(_plain(key)): _plain(inner) for key, inner in value.items()}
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

    if "answer" in names:
        text = json.dumps(_plain(names["answer"]))
        if len(text) > MAX_ANSWER:
            raise ValueError("`answer` is too large; make it the result, not the data")
        display({mime: {"answer": text}}, raw=True)  # type: ignore[no-untyped-call]
