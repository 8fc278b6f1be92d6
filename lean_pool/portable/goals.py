"""Reads goals and terms as Lean prints them. Pure."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

PIECE = re.compile(r'"(?:\\.|[^"\\])*"|:=|=>|[()\[\]{}⟨⟩⦃⦄,;|↑⇑@]|[^\s()\[\]{}⟨⟩⦃⦄,;|]+')
BRACKETS = {"(": ")", "[": "]", "{": "}", "⟨": "⟩", "⦃": "⦄"}
ENDS = frozenset({*BRACKETS.values(), ",", ";", "|", "=>", ":=", ":", "with"})
INACCESSIBLE = re.compile(r"✝[⁰¹²³⁴⁵⁶⁷⁸⁹]*")
INFIX = {
    "Eq": "=", "Ne": "≠", "LT.lt": "<", "LE.le": "≤", "GT.gt": ">", "GE.ge": "≥", "And": "∧",
    "Or": "∨", "HAdd.hAdd": "+", "HSub.hSub": "-", "HMul.hMul": "*", "HDiv.hDiv": "/",
    "HMod.hMod": "%", "HAppend.hAppend": "++", "List.cons": "::", "BEq.beq": "==",
}  # fmt: skip
# The heads of terms that are not applications. OTHER is whatever else Lean prints.
FORALL, FUN, MATCH, OTHER = "∀", "fun", "match", "…"


@dataclass(frozen=True)
class Term:
    """A binder's arguments are its variables' types and then its body. An arrow binds `_`."""

    head: str
    args: tuple["Term", ...] = ()
    bound: tuple[str, ...] = ()

    def subterms(self) -> Iterator["Term"]:
        todo = [self]
        while todo:
            yield (term := todo.pop())
            todo += term.args[::-1]

    def heads(self) -> list[str]:
        return list(dict.fromkeys(term.head for term in self.subterms()))

    def binders(self) -> list[tuple[str, "Term"]]:
        """Those of its leading `∀`s and arrows, with their types."""
        if self.head != FORALL:
            return []
        return [*zip(self.bound, self.args, strict=False), *self.args[-1].binders()]

    def all_bound(self) -> set[str]:
        return {name for term in self.subterms() for name in term.bound}

    @property
    def conclusion(self) -> "Term":
        return self.args[-1].conclusion if self.head == FORALL else self

    def written(self, names: Mapping[str, str], *, inner: bool = False) -> str:
        """For a term made of applications alone, with some variables renamed."""
        args = [arg.written(names, inner=True) for arg in self.args]
        if self.head in INFIX and len(args) == 2:
            text = f" {INFIX[self.head]} ".join(args)
        else:
            text = " ".join(["_" if self.head == "⋯" else names.get(self.head, self.head), *args])
        return f"({text})" if inner and args else text


class _Parser:
    """It never fails: what it does not understand becomes OTHER."""

    def __init__(self, text: str) -> None:
        self._pieces: list[str] = PIECE.findall(text)
        self._at = 0

    def _peek(self) -> str:
        return self._pieces[self._at] if self._at < len(self._pieces) else ""

    def _take(self) -> str:
        piece = self._peek()
        self._at += 1
        return piece

    def group(self, closing: str) -> list[Term]:
        """The terms up to a closing bracket, or to the end."""
        parts = [self._term()]
        while self._take() not in (closing, ""):
            parts.append(self._term())
        return parts

    def _binders(self, end: str) -> tuple[list[str], list[Term]]:
        names: list[str] = []
        types: list[Term] = []
        while (piece := self._take()) not in (end, ""):
            if piece in BRACKETS:
                *variables, kind = self.group(BRACKETS[piece])
                bound = [term.head for term in variables[0].subterms()] if variables else ["_"]
                names += bound
                types += [kind] * len(bound)
            else:
                names.append(piece)
                types.append(Term(OTHER))
        return names, types

    def _match(self) -> Term:
        """Its first argument holds what is matched on. A pattern binds its undotted names."""
        subjects, arms, bound = self.group("with"), [], list[str]()
        while self._peek() == "|":
            self._take()
            bound += (n for pattern in self.group("=>") for n in pattern.heads() if "." not in n)
            arms.append(self._term())
        return Term(MATCH, (Term(OTHER, tuple(subjects)), *arms), tuple(bound))

    def _atom(self) -> Term:
        piece = self._take()
        if piece in (FORALL, FUN):
            names, types = self._binders("," if piece == FORALL else "=>")
            return Term(piece, (*types, self._term()), tuple(names))
        if piece == MATCH:
            return self._match()
        if piece in ("let", "have", "let_fun"):
            name = self._take()
            return Term(OTHER, (*self.group(";"), self._term()), (name,))
        if piece in ("↑", "⇑", "@"):
            return self._atom() if piece == "@" else Term(piece, (self._atom(),))
        if piece in BRACKETS:
            parts = self.group(BRACKETS[piece])
            return parts[0] if piece == "(" and len(parts) == 1 else Term(OTHER, tuple(parts))
        return Term(piece or OTHER)

    def _dependent_binder(self) -> bool:
        """Whether a bracket here opens `(x : T) → …`."""
        depth = 0
        for index in range(self._at, len(self._pieces) - 1):
            piece = self._pieces[index]
            depth += (piece in BRACKETS) - (piece in BRACKETS.values())
            if not depth:
                names = self._pieces[self._at + 1 : index]
                typed = ":" in names and not BRACKETS.keys() & set(names[: names.index(":")])
                return self._pieces[index + 1] == "→" and (typed or self._peek() == "[")
        return False

    def _term(self) -> Term:
        if self._peek() in BRACKETS and self._dependent_binder():
            names, types = self._binders("→")
            return Term(FORALL, (*types, self._term()), tuple(names))
        atoms = []
        while (piece := self._peek()) and piece not in ENDS and piece != "→":
            atoms.append(self._atom())
        if len(atoms) == 1:
            term = atoms[0]
        elif atoms and not atoms[0].args:
            term = Term(atoms[0].head, tuple(atoms[1:]))
        else:
            term = Term(OTHER, tuple(atoms))
        if self._peek() != "→":
            return term
        self._take()
        return Term(FORALL, (term, self._term()), ("_",))


def parse_term(text: str) -> Term:
    try:
        parts = _Parser(text).group("")
    except RecursionError:
        return Term(OTHER)
    return parts[0] if len(parts) == 1 else Term(OTHER, tuple(parts))


@dataclass(frozen=True)
class Variable:
    name: str
    """As printed: one that no tactic can name has a `✝`."""
    type: str


@dataclass(frozen=True)
class PrintedGoal:
    text: str = field(compare=False)
    variables: tuple[Variable, ...]
    target: str


def _goal(entries: Sequence[str]) -> PrintedGoal:
    entries = [entry for entry in entries if not entry.startswith("case ")]
    variables = []
    for entry in entries[:-1]:
        names, _, kind = " ".join(entry.split()).partition(" : ")
        variables += [Variable(name, kind) for name in names.split() if kind]
    return PrintedGoal("\n".join(entries), tuple(variables), " ".join(entries[-1][1:].split()))


def parse_goals(text: str) -> list[PrintedGoal]:
    """Each variable starts a line, and so does the target. Other lines are indented."""
    goals, entries = [], list[str]()
    for entry in re.split(r"\n+(?=\S)", text.strip()):
        entries.append(entry.rstrip())
        if entry.startswith("⊢"):
            goals.append(_goal(entries))
            entries = []
    return goals
