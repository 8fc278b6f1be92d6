"""Compares answers, which are JSON values. Pure."""

import math
import re
from collections.abc import Iterator
from typing import Any, TypeGuard

NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?")
TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def is_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def leaves(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


def same(one: Any, other: Any) -> bool:
    """But for the last digits, which the order of a sum can move."""
    if is_number(one) and is_number(other):
        return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
    if isinstance(one, dict | list) and type(one) is type(other):
        ours, theirs = dict(leaves(one)), dict(leaves(other))
        return ours.keys() == theirs.keys() and all(same(ours[key], theirs[key]) for key in ours)
    return type(one) is type(other) and bool(one == other)


def rounds_to(value: float, written: str) -> bool:
    places = len(written.partition(".")[2])
    return abs(value - float(written)) <= 0.5 * 0.1**places + 1e-9


def _folded(value: Any) -> str:
    return str(value).strip().casefold()


def _sort(value: Any) -> str:
    if _folded(value) in TRUTHS:
        return "truth"
    return (
        "number" if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?", _folded(value)) else "text"
    )


def agrees(answer: Any, expected: Any, tolerance: float | None = None) -> bool:
    """A decimal is right to the places that it is written with, and text in any letter case.

    `yes` is true. A record gives an expected value if just one of its fields is of that sort.
    """
    if isinstance(expected, dict):
        return isinstance(answer, dict) and all(
            key in answer and agrees(answer[key], expected[key], tolerance) for key in expected
        )
    found = [leaf for _, leaf in leaves(answer)]
    if isinstance(expected, list):
        wanted = [leaf for _, leaf in leaves(expected)]
        pairs = zip(found, wanted, strict=False)
        return len(found) == len(wanted) and all(agrees(a, b, tolerance) for a, b in pairs)
    if isinstance(answer, list) and len(answer) == 1:
        answer = answer[0]
    if isinstance(answer, dict) and len(found) == len(answer) > 1:
        found = [leaf for leaf in found if _sort(leaf) == _sort(expected)]
    if len(found) != 1:
        return False
    if _sort(expected) == "truth":
        return TRUTHS.get(_folded(found[0])) == TRUTHS[_folded(expected)]
    if _sort(found[0]) == _sort(expected) == "number":
        found = [float(found[0])]
        if tolerance is not None:
            return abs(float(found[0]) - float(expected)) <= tolerance
        is_decimal = re.fullmatch(r"-?\d+\.\d+", str(expected))
        return rounds_to(found[0], str(expected)) if is_decimal else same(found[0], float(expected))
    return _folded(found[0]) == _folded(expected)


def states(sentence: str, answer: Any, question: str, *, whole: bool = False) -> bool:
    """Whether a sentence gives the answer, and no number that is not in it or in the question.

    Of a long answer it may give some parts, unless it is to be `whole`.
    """
    found = [leaf for _, leaf in leaves(answer)]
    known = [abs(leaf) * scale for leaf in found if is_number(leaf) for scale in (1, 100)]
    allowed = NUMBER.findall(f"{question} {[(path, x) for path, x in leaves(answer)]}")
    written = NUMBER.findall(sentence)

    def is_given(leaf: Any) -> bool:
        if is_number(leaf):
            sizes = (abs(leaf), 100 * abs(leaf))
            return any(rounds_to(x, each.replace(",", "")) for x in sizes for each in written)
        return not isinstance(leaf, str) or leaf.casefold() in sentence.casefold()

    return ((len(found) > 4 and not whole) or all(map(is_given, found))) and all(
        each in allowed or any(rounds_to(x, each.replace(",", "")) for x in known)
        for each in written
    )
