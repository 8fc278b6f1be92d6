"""Runs in the kernel, before the model's code: alters the data, or the seeds of random numbers."""

import functools
import os
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

Change = Callable[[pd.Series], pd.Series]
DIGITS = str.maketrans("0123456789", "1234567892")


def _is_number(column: pd.Series) -> bool:
    return types.is_numeric_dtype(column) and not types.is_bool_dtype(column)


def _shuffled(column: pd.Series, rng: np.random.Generator) -> pd.Series:
    """Whole numbers may be keys, so they keep their values."""
    column = column.iloc[rng.permutation(len(column))].set_axis(column.index)
    is_decimal = types.is_float_dtype(column)
    return column * rng.uniform(1.1, 1.9, len(column)) + 0.37 if is_decimal else column


def _mirrored(column: pd.Series) -> pd.Series:
    if types.is_datetime64_any_dtype(column):
        return column + pd.Timedelta(days=403, hours=7, minutes=11)
    return -1009 * column.astype(float) - 7 if _is_number(column) else column


def _sorted(column: pd.Series, *, numbers_fall: bool = False) -> pd.Series:
    """Then all columns go together, as no shuffled ones do."""
    order = column.astype(str) if column.dtype == object else column
    rises = not (numbers_fall and _is_number(column))
    places = order.reset_index(drop=True).sort_values(ascending=rises).index
    return column.iloc[places].set_axis(column.index)


def _relabelled(column: pd.Series) -> pd.Series:
    if types.is_bool_dtype(column):
        return ~column
    if not types.is_string_dtype(column.dropna()):
        return column.mask(np.arange(len(column)) % 3 == 0)
    return column + " 2"


def _by_column(frame: pd.DataFrame, change: Change) -> pd.DataFrame:
    changed = frame.copy()
    for at in range(frame.shape[1]):
        changed.isetitem(at, change(frame.iloc[:, at]))
    return changed


def _altered(frame: pd.DataFrame, how: str) -> pd.DataFrame:
    changes: dict[str, Change] = {
        "shuffled": functools.partial(_shuffled, rng=np.random.default_rng(0)),
        "mirrored": _mirrored,
        "sorted": _sorted,
        "opposed": functools.partial(_sorted, numbers_fall=True),
        "relabelled": _relabelled,
    }
    if how in changes:
        return _by_column(frame, changes[how])
    if how == "reshaped":
        return frame.iloc[: len(frame) - len(frame) // 7 - 1].assign(one_more_column=1.5)
    first = [0] * len(frame) if how == "uniform" else []
    return frame.iloc[first].set_axis(frame.index[: len(first)])


def _is_input(source: Any, inputs: set[str]) -> bool:
    """A connection can only be to an input: the code has no other file, and no network."""
    name = getattr(source, "name", None) if hasattr(source, "read") else source
    if isinstance(name, str | os.PathLike):
        return os.path.realpath(name) in inputs
    return isinstance(source, pd.ExcelFile) or hasattr(source, "cursor")


def alter(names: dict[str, Any], how: str, variables: list[str], files: list[str]) -> None:
    """The loaded tables and texts, and whatever pandas reads from the inputs from now on."""
    inputs = set(map(os.path.realpath, files))

    def altering(read: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(read)
        def reader(*given: Any, **named: Any) -> Any:
            found = read(*given, **named)
            is_ours = any(_is_input(each, inputs) for each in (*given[:2], *named.values()))
            return _altered(found, how) if is_ours and isinstance(found, pd.DataFrame) else found

        return reader

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and _is_input(arguments[0], inputs):
            raise SystemExit("the data is withheld")

    for name in variables:
        if isinstance(value := names.get(name), pd.DataFrame):
            names[name] = _altered(value, how)
        elif isinstance(value, str):
            names[name] = "" if how == "withheld" else value.translate(DIGITS)
    for kind in ("csv", "table", "excel", "json", "parquet", "sql", "sql_query"):
        setattr(pd, f"read_{kind}", altering(getattr(pd, f"read_{kind}")))
    if how == "withheld":
        sys.addaudithook(refuse)


def reseed() -> None:
    """Every seed that the code or a library sets becomes another."""

    def other(seed: Any) -> Any:
        return (seed + 7919) % 2**32 if isinstance(seed, int | np.integer) else seed

    def reseeding(call: Callable[..., Any]) -> Callable[..., Any]:
        return lambda seed=None, *rest, **named: call(other(seed), *rest, **named)

    original, seed_python = np.random.RandomState, random.Random.seed

    class Alike(type):
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, original)

        def __call__(cls, seed: Any = None) -> Any:
            return original(other(seed))

    for module, name in ((np.random, "seed"), (np.random, "default_rng"), (random, "seed")):
        setattr(module, name, reseeding(getattr(module, name)))
    setattr(np.random, "RandomState", Alike("RandomState", (), {}))  # noqa: B010
    setattr(random.Random, "seed", lambda own, a=None, *rest: seed_python(own, other(a), *rest))  # noqa: B010
