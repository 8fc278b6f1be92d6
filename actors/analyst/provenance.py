"""Decides from three experiments whether an answer comes from the user's data. Pure.

The code is run again as it is, on altered data, and without the data. This catches a model that
guesses or makes data up. It is no defence against one that sets out to deceive.
"""

import ast
import contextlib
import math
import operator
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from actors.analyst.values import NUMBER, TRUTHS, is_number, leaves, same
from actors.kernel.syntax import parsed

DECIMAL = re.compile(r"-?\d+\.\d+")
# An answer may name the level at which it was tested.
LEVELS = (0.001, 0.01, 0.05, 0.1, 0.9, 0.95, 0.99, 95)
ARITHMETIC = {ast.Add: operator.add, ast.Mult: operator.mul, ast.Div: operator.truediv}
DISTRIBUTIONS = re.compile(
    r"rand|randn|random|random_sample|uniform|(standard_|log|multivariate_)?normal|gauss|poisson"
    r"|binomial|exponential|rvs"
)

Parts = dict[tuple[Any, ...], Any]


@dataclass(frozen=True)
class Trial:
    """What one run of the code gave."""

    is_set: bool = False
    answer: Any = None
    drawn: tuple[float, ...] = ()
    opened: tuple[str, ...] = ()
    """The inputs that the code read by itself."""

    def agrees(self, other: "Trial") -> bool:
        return self.is_set == other.is_set and same(self.answer, other.answer)


def _parts(answer: Any) -> Parts:
    """A decimal inside a text is a part of its own."""
    parts = dict(leaves(answer))
    for path, leaf in list(parts.items()):
        found = DECIMAL.findall(leaf) if isinstance(leaf, str) else []
        parts |= {(*path, "#", number): float(text) for number, text in enumerate(found)}
    return parts


def _given(node: ast.AST) -> Iterator[Any]:
    """The constants that could become the answer, unlike a threshold, a key or an option."""
    inner: list[Any] = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Constant):
        yield from (node.value, *map(float, DECIMAL.findall(str(node.value))))
    elif isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC:
        with contextlib.suppress(ValueError, TypeError, ArithmeticError):
            left, right = (float(ast.literal_eval(side)) for side in (node.left, node.right))
            yield ARITHMETIC[type(node.op)](left, right)
    elif isinstance(node, ast.Compare | ast.Assert):
        return
    elif isinstance(node, ast.Subscript):
        inner = [] if isinstance(node.value, ast.List | ast.Dict) else [node.value]
    elif isinstance(node, ast.Call):
        inner = node.args[:1] if isinstance(node.func, ast.Name) else [node.func]
    for each in inner:
        yield from _given(each)


def _draws_values(tree: ast.AST) -> bool:
    """Drawing rows, as a bootstrap or a model does, makes no value up."""
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        are_typed = [isinstance(each, ast.Constant | ast.List) for each in call.args[:2]] or [False]
        if DISTRIBUTIONS.fullmatch(name) or (name in ("choice", "choices") and are_typed[0]):
            return True
        if name in ("randint", "integers") and all(are_typed):
            return True
    return False


def has_moved(first: Trial, altered: Trial) -> bool:
    return altered.is_set and not same(
        [first.answer, [*first.drawn]], [altered.answer, [*altered.drawn]]
    )


def chart_fault(first: Trial, withheld: Trial) -> str | None:
    is_typed = any(same(ours, theirs) for ours in first.drawn for theirs in withheld.drawn)
    return "what the chart shows does not come from the data" if is_typed else None


def fault(
    code: str, asked: str, labels: Collection[str], first: Trial, trials: tuple[Trial, Trial, Trial]
) -> str | None:
    """`labels` are some of the data's own texts."""
    (again, altered, withheld), tree = trials, parsed(code)
    if not again.agrees(first):
        gave = repr(again.answer)[:200] if again.is_set else "an error"
        return f"run again in a fresh kernel, the code gave {gave} instead"
    parts, theirs, without = (_parts(each.answer) for each in (first, altered, withheld))
    given, draws = list(_given(tree)), _draws_values(tree)
    rows = len(first.answer) if isinstance(first.answer, list | dict) else 1
    plain = [*range(-1, rows + 1), *(float(x.replace(",", "")) for x in NUMBER.findall(asked))]
    # A part that only turns into nothing, or into another constant, has not followed the data.
    still = {
        path: part
        for path, part in parts.items()
        if same(part, other := theirs.get(path, part)) or other is None or other in given
    }
    plain += LEVELS if len(still) < len(parts) else ()
    numbers = {path: part for path, part in still.items() if is_number(part) and part not in plain}
    factors = [x for x in given if isinstance(x, float) and len(f"{x:g}") > 4 and x not in plain]
    typed = [
        part
        for path, part in numbers.items()
        if any(same(abs(part), each) for each in given)
        or any(math.isclose(part / each, round(part / each)) for each in factors)
        or (same(part, without.get(path)) and not draws)
    ]
    texts = (x for x in still.values() if isinstance(x, str) and x.casefold() not in TRUTHS)
    names = (
        x for x in texts if x in given and x in labels and x.casefold() not in asked.casefold()
    )
    is_table = isinstance(first.answer, list) and any(isinstance(x, dict) for x in first.answer)
    if written := [*typed, *(() if is_table else names)]:
        return f"{written[0]!r} comes from what is written in the code, not from the data"
    is_made_up = any(part % 1 for part in numbers.values()) or len(still) == len(parts)
    if is_made_up and draws:
        return "`answer` is made from random values, not from the data"
    return "`answer` does not depend on the data" if withheld.agrees(first) else None
