"""Decides whether an answer was computed from the data, or written into the code. Pure.

This reads the code of a model that guesses, not of one that sets out to deceive.
"""

import ast
import contextlib
import operator
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from actors.analyst.values import is_number, leaves, same
from actors.kernel.syntax import parsed

READERS = re.compile(r"read_\w+|open|load\w*|connect|genfromtxt|Excel\w+|listdir|r?glob|stat")
PASSING = {
    "float", "int", "str", "round", "abs", "list", "tuple", "dict", "sorted", "sum", "Decimal",
    "float64", "int64", "array", "Series", "DataFrame", "Timestamp", "eval", "loads",
}  # fmt: skip
ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
DECIMAL = re.compile(r"-?\d+\.\d+")
MOST = 500


@dataclass(frozen=True)
class Origin:
    data: bool = False
    """It depends on the data, if only by which branch is taken."""
    literals: frozenset[Any] = frozenset()
    """What is written in the code, and could be its value or a part of that."""

    def __or__(self, other: "Origin") -> "Origin":
        return Origin(self.data or other.data, self.literals | other.literals)

    @property
    def bare(self) -> "Origin":
        return Origin(self.data)

    @property
    def is_zero(self) -> bool:
        return not self.data and self.literals == {0}


class Tracer:
    """Follows values through assignments, in order, taking every branch."""

    def __init__(self, sources: Collection[str]) -> None:
        self.names = dict.fromkeys(sources, Origin(data=True))

    def _all(self, nodes: Iterable[ast.AST | None]) -> Origin:
        found = Origin()
        for node in nodes:
            found |= self.of(node)
        return found

    def of(self, node: ast.AST | None) -> Origin:
        match node:
            case None:
                return Origin()
            case ast.Constant(value=value):
                return Origin(literals=frozenset([value]))
            case ast.Name(id=name):
                return self.names.get(name, Origin())
            case ast.UnaryOp(op=ast.USub()):
                inner = self.of(node.operand)
                return Origin(inner.data, frozenset(-x for x in inner.literals if is_number(x)))
            case ast.BinOp():
                return self._arithmetic(node.op, self.of(node.left), self.of(node.right))
            case ast.IfExp():
                return self.of(node.test).bare | self.of(node.body) | self.of(node.orelse)
            case ast.Subscript():
                return self.of(node.value) | self.of(node.slice).bare
            case ast.Dict():
                return self._all(node.keys).bare | self._all(node.values)
            case ast.Compare():
                return self._all(ast.iter_child_nodes(node)).bare
            case ast.Call():
                return self._call(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                chosen = Origin()
                for each in node.generators:
                    self._bind(each.target, source := self.of(each.iter), replace=False)
                    chosen |= (source | self._all(each.ifs)).bare
                return chosen | self.of(node.value if isinstance(node, ast.DictComp) else node.elt)
            case ast.NamedExpr():
                self._bind(node.target, found := self.of(node.value), replace=False)
                return found
        return self._all(ast.iter_child_nodes(node))

    def _arithmetic(self, op: ast.operator, left: Origin, right: Origin) -> Origin:
        if isinstance(op, ast.Mult) and (left.is_zero or right.is_zero):
            return Origin(literals=frozenset([0]))
        numbers = ([x for x in side.literals if is_number(x)][:20] for side in (left, right))
        ours, theirs = numbers
        folded: set[Any] = {x for x in left.literals | right.literals if isinstance(x, str)}
        if isinstance(op, ast.Add | ast.Sub) and (left.data or right.data):
            folded |= {x for x in (*ours, *theirs) if x != int(x)}
        for pair in ((a, b) for a in ours for b in theirs if type(op) in ARITHMETIC):
            with contextlib.suppress(ArithmeticError):
                folded.add(ARITHMETIC[type(op)](*pair))
        return Origin(left.data or right.data, frozenset(list(folded)[:MOST]))

    def _call(self, node: ast.Call) -> Origin:
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        callee, given = self.of(node.func), self._all([*node.args, *node.keywords])
        if name in ("append", "extend", "add", "update", "insert", "setdefault"):
            self._bind(node.func, given, replace=False)
        if name in PASSING:
            return callee | given.bare | self._all(node.args[:1] or node.keywords)
        if name == "format" or (isinstance(node.func, ast.Name) and name in self.names):
            return callee | given
        return (
            Origin(bool(READERS.fullmatch(name)))
            | given.bare
            | (callee.bare if callee.data else callee)
        )

    def _bind(self, target: ast.AST | None, origin: Origin, *, replace: bool) -> None:
        match target:
            case ast.Name(id=name):
                self.names[name] = origin if replace else origin | self.names.get(name, Origin())
            case ast.Tuple() | ast.List():
                for each in target.elts:
                    self._bind(each, origin, replace=replace)
            case ast.Subscript() | ast.Attribute() | ast.Starred():
                key = self.of(getattr(target, "slice", None)).bare
                self._bind(target.value, origin | key, replace=False)

    def run(self, body: Iterable[ast.AST], control: Origin | None = None, result: str = "") -> None:
        """Under a `control`, an assignment may not happen. `return` assigns to `result`."""
        for node in body:
            around = control or Origin()
            match node:
                case ast.Assign() | ast.AnnAssign():
                    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                        self._bind(target, self.of(node.value) | around, replace=not control)
                case ast.AugAssign():
                    found = self._arithmetic(node.op, self.of(node.target), self.of(node.value))
                    self._bind(
                        node.target, (found.bare if around.data else found) | around, replace=True
                    )
                case ast.Return():
                    self._bind(ast.Name(result), self.of(node.value) | around, replace=False)
                case ast.FunctionDef():
                    self.names[node.name] = Origin()
                    self.run(node.body, Origin(), node.name)
                case ast.For() | ast.While() | ast.If():
                    head = self.of(node.iter if isinstance(node, ast.For) else node.test)
                    self._bind(getattr(node, "target", None), head, replace=False)
                    self.run([*node.body, *node.orelse], around | head.bare, result)
                case ast.With():
                    for item in node.items:
                        self._bind(item.optional_vars, self.of(item.context_expr), replace=True)
                    self.run(node.body, control, result)
                case (
                    ast.Try()
                    | ast.ExceptHandler()
                    | ast.Match()
                    | ast.match_case()
                    | ast.ClassDef()
                ):
                    subject = self.of(getattr(node, "subject", None)).bare
                    self.run(ast.iter_child_nodes(node), around | subject, result)
                case ast.Expr(value=ast.Call(func=ast.Attribute(attr="append" | "add") as method)):
                    self._bind(method, self.of(node.value) | around, replace=False)
                case _:
                    self.of(node)


def _parts(answer: Any) -> dict[tuple[Any, ...], Any]:
    """A decimal inside a text is a part of its own."""
    parts = dict(leaves(answer))
    for path, leaf in list(parts.items()):
        found = DECIMAL.findall(leaf) if isinstance(leaf, str) else []
        parts |= {(*path, "#", number): float(text) for number, text in enumerate(found)}
    return parts


def _is_written(part: Any, literals: Collection[Any]) -> bool:
    texts = [x for x in literals if isinstance(x, str)]
    inside = [float(number) for text in texts for number in DECIMAL.findall(text)]
    whole = [int(text) for text in texts if text.isdecimal() and len(text) < 20]
    return any(same(part, x) for x in (*literals, *inside, *whole))


def _is_a_choice(part: Any, literals: Collection[Any]) -> bool:
    """A condition on the data may choose a word, a truth value, or the start of a count."""
    if isinstance(part, str):
        return len({x for x in literals if isinstance(x, str) and x}) > 1
    return part in (0, 1, -1, None)


def invented(
    code: str, sources: Collection[str], question: str, answer: Any, altered: Any
) -> tuple[str | None, bool]:
    """Why the answer is not the data's, if it is not; and whether it moved on `altered` data."""
    tracer = Tracer(sources)
    tracer.run(parsed(code).body)
    origin, ours = tracer.names.get("answer", Origin()), _parts(answer)
    theirs = _parts(altered) if altered is not None else ours
    moved = {
        path
        for path, part in ours.items()
        if not same(part, other := theirs.get(path, ()))
        and other is not None
        and not (is_number(other) and _is_written(other, origin.literals))
    }
    if not moved and not origin.data:
        return "`answer` does not depend on the data", False
    written = [p for p in ours if p not in moved and _is_written(ours[p], origin.literals)]
    for part in map(ours.get, written):
        is_label = len(written) < len(ours) and str(part).casefold() in question.casefold()
        is_choice = _is_a_choice(part, origin.literals) and (not moved or not isinstance(part, str))
        if not is_label and not is_choice:
            return f"{part!r} is written in the code, not computed from the data", False
    return None, bool(moved)
