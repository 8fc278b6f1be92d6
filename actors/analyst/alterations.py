"""Runs in the kernel, for the experiments on an answer: with altered data, and with none."""

import ast
import contextlib
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

DIGITS = str.maketrans("0123456789", "1234567892")


def _altered(column: pd.Series, rng: np.random.Generator) -> pd.Series:
    """Rows and labels stay in place. Whole numbers may be keys, so equal ones stay equal."""
    if pd.api.types.is_float_dtype(column) and (column.dropna() % 1 != 0).any():
        return column * rng.uniform(1.1, 1.9, len(column)) + 0.37
    if pd.api.types.is_datetime64_any_dtype(column):
        return column + pd.Timedelta(days=3, hours=7)
    return column * 3 if pd.api.types.is_any_real_numeric_dtype(column) else column


def alter(names: dict[str, Any], variables: list[str]) -> None:
    rng = np.random.default_rng(0)
    for name in variables:
        if isinstance(value := names[name], str):
            names[name] = value.translate(DIGITS)
        else:
            for title in value:
                value[title] = _altered(value[title], rng)


def _changed_by(statement: ast.stmt) -> Iterator[str]:
    """The variables that it sets, sets a part of, or calls a method of for its effect."""
    for node in ast.walk(statement):
        target: ast.AST | None = node
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            target = getattr(node.value.func, "value", None)
        elif not isinstance(getattr(node, "ctx", None), ast.Store):
            continue
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id


def _or_none(compute: Callable[[], Any]) -> Any:
    with contextlib.suppress(Exception):
        return compute()
    return None


def _part_by_part(value: ast.expr) -> None:
    """Each part of a dict or a list that fails becomes None, and spares the others."""
    parts = getattr(value, "values" if isinstance(value, ast.Dict) else "elts", [])
    for at, part in enumerate(parts):
        if not isinstance(part, ast.Starred):
            parts[at] = ast.parse(f"_or_none(lambda: {ast.unparse(part)})", mode="eval").body


def run_without_data(names: dict[str, Any], code: str) -> None:
    """A statement that fails takes with it what it would have changed. The rest still runs."""
    names["_or_none"] = _or_none
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "answer":
            _part_by_part(statement.value)
        try:
            exec(ast.unparse(statement), names)
        except (Exception, SystemExit):
            for name in _changed_by(statement):
                if not isinstance(names.get(name), types.ModuleType):
                    names.pop(name, None)
