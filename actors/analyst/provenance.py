"""Decides by experiment whether an answer comes from the user's data.

The code is run again on altered data, with other seeds, and with its own numbers nudged, until
each part of the answer is accounted for. This catches a model that guesses or makes data up.
It is no defence against one that sets out to deceive.
"""

import ast
import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from actors.analyst.values import is_number, leaves, same
from actors.kernel.syntax import parsed

DECIMAL = re.compile(r"-?\d+\.\d+")
# Those of the first kind change what a table's numbers are, and the others only its rows or labels.
OF_NUMBERS = ("shuffled", "mirrored")
OF_ROWS = ("reshaped", "sorted", "opposed", "relabelled", "uniform")
# These convert between units, so they are no data.
FACTORS = (60, 100, 365, 1000, 3600, 86400, 1e6, 1e9)
FAILED = object()

Parts = dict[tuple[Any, ...], Any]


@dataclass(frozen=True)
class Experiment:
    data: str = ""
    """The name of an alteration in alterations.py."""
    reseeded: bool = False
    code: str | None = None


Run = Callable[[Experiment], Awaitable[Any]]
"""Gives the answer, or FAILED."""


def _parts(answer: Any) -> Parts:
    """A decimal inside a text is a part of its own."""
    parts = dict(leaves(answer)) or {(): answer}
    for path, leaf in list(parts.items()):
        found = DECIMAL.findall(leaf) if isinstance(leaf, str) else []
        parts |= {(*path, "#", number): float(text) for number, text in enumerate(found)}
    return parts


class _Nudger(ast.NodeTransformer):
    """Changes a little each number of the code that could stand in for data."""

    def __init__(self, question: str) -> None:
        self._question = question.replace(",", "")

    def _nudged(self, value: Any, least: int) -> Any:
        if isinstance(value, str) and ("\n" in value or DECIMAL.search(value)):
            return re.sub(r"(?<![\w.:{])\d+", lambda found: str(int(found[0]) + 1), value)
        if not is_number(value) or value in FACTORS or f"{value:g}" in self._question:
            return value
        return value * 1.0001 if isinstance(value, float) else value + (value >= least)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant(self._nudged(node.value, 32))

    def visit_List(self, node: ast.List) -> ast.AST:
        self.generic_visit(node)
        for each in node.elts if len(node.elts) > 2 else ():
            if isinstance(each, ast.Constant):
                each.value = self._nudged(each.value, 2)
        return node


class Inquiry:
    def __init__(self, code: str, question: str, answer: Any, run: Run) -> None:
        self._code, self._question, self._answer, self._run = code, question, answer, run
        self._parts = _parts(answer)
        self._outcomes: dict[Experiment, Any] = {}
        written = [n.value for n in ast.walk(parsed(code)) if isinstance(n, ast.Constant)]
        inside = [
            float(x) for text in written if isinstance(text, str) for x in DECIMAL.findall(text)
        ]
        self._literals = [*written, *inside]
        self.has_moved = False

    async def _outcomes_of(self, *experiments: Experiment) -> list[Any]:
        new = [each for each in experiments if each not in self._outcomes]
        self._outcomes |= zip(new, await asyncio.gather(*map(self._run, new)), strict=True)
        return [self._outcomes[each] for each in experiments]

    def _is_written(self, part: Any) -> bool:
        return any(same(part, literal) for literal in self._literals)

    async def _moved(self, *experiments: Experiment) -> set[tuple[Any, ...]]:
        """The parts that become something else, beyond nothing or another of the code's numbers."""
        moved = set()
        for outcome in await self._outcomes_of(*experiments):
            theirs = self._parts if outcome is FAILED or outcome is None else _parts(outcome)
            for path, part in self._parts.items():
                other = theirs.get(path, ())
                is_switch = is_number(part) and part not in (0, 1, -1) and self._is_written(part)
                is_switch = is_switch and (other == 0 or self._is_written(other))
                if not same(part, other) and other is not None and not is_switch:
                    moved.add(path)
        return moved

    async def _randomness(self) -> str | None:
        """In a table whose rows are all the same, every sample of them is the same too."""
        reseeded, _ = await self._outcomes_of(Experiment(reseeded=True), Experiment("shuffled"))
        if reseeded is not FAILED and same(self._answer, reseeded):
            return None
        (again,) = await self._outcomes_of(Experiment())
        if again is FAILED or not same(self._answer, again):
            gave = "an error" if again is FAILED else repr(again)[:200]
            return f"run again in a fresh kernel, the code gave {gave} instead"
        pair = await self._outcomes_of(Experiment("uniform"), Experiment("uniform", reseeded=True))
        if all(each is not FAILED for each in pair):
            is_made_up = not same(*pair)
        else:
            is_made_up = not await self._moved(*map(Experiment, OF_NUMBERS))
        return "`answer` is made from random values, not from the data" if is_made_up else None

    async def _typed_in(self, paths: set[tuple[Any, ...]]) -> set[tuple[Any, ...]]:
        """Of these numbers, which follow none of the data's, those that follow the code's."""
        nudged = ast.unparse(_Nudger(self._question).visit(parsed(self._code)))
        numbers = {path for path in paths if is_number(self._parts[path])}
        if not numbers or nudged == ast.unparse(parsed(self._code)):
            return set()
        (outcome,) = await self._outcomes_of(Experiment(code=nudged))
        theirs = self._parts if outcome is FAILED else _parts(outcome)
        return {path for path in numbers if not same(self._parts[path], theirs.get(path))}

    def _without_labels(self, left: set[tuple[Any, ...]]) -> set[tuple[Any, ...]]:
        """Beside computed values, an answer may repeat the question, and name a table's rows."""
        asked = self._question.casefold()
        labels = {
            p for p in left if self._parts[p] is None or str(self._parts[p]).casefold() in asked
        }
        if isinstance(self._answer, list) and len(self._answer) > 1:
            computed = {path[0] for path in self._parts.keys() - left}
            labels |= {p for p in left if p[0] in computed and isinstance(self._parts[p], str)}
        return left - labels if len(left) < len(self._parts) else left

    async def fault(self) -> str | None:
        if why := await self._randomness():
            return why
        left = self._without_labels(self._parts.keys() - await self._moved(Experiment("shuffled")))
        if left:
            left = self._without_labels(left - await self._moved(Experiment("mirrored")))
        typed = await self._typed_in(left)
        for pair in (OF_ROWS[:1], OF_ROWS[1:3], OF_ROWS[3:]):
            if (left := self._without_labels(left)) and not typed:
                left -= await self._moved(*map(Experiment, pair))
        left = self._without_labels(left)
        self.has_moved = len(left) < len(self._parts)
        if wrong := typed or {path for path in left if self._is_written(self._parts[path])}:
            part = self._parts[min(wrong, key=str)]
            return f"{part!r} comes from what is written in the code, not from the data"
        if left:
            (withheld,) = await self._outcomes_of(Experiment("withheld"))
            if withheld is not FAILED and same(self._answer, withheld):
                return "`answer` does not depend on the data"
        return None
