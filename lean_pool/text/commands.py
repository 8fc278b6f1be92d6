"""Splits a Lean file into commands and finds what they declare, by its keywords alone.

A command that is not listed here is taken for a part of the one before it. Whatever relies on
this reading must therefore have Lean confirm it, or fail safely.
"""

import bisect
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lean_pool.text.header import header_end
from lean_pool.text.lexer import HOLE_WORDS, Token, depth_change, group_end, last_part, tokens
from lean_pool.text.lines import Lines

THEOREMS = frozenset({"theorem", "lemma"})
DECLARING = THEOREMS | {
    "def", "abbrev", "instance", "example", "structure", "class", "inductive", "axiom", "opaque",
    "irreducible_def",
}  # fmt: skip
DEFINING_SYNTAX = frozenset({
    "notation", "notation3", "macro", "macro_rules", "syntax", "elab", "elab_rules", "infix",
    "infixl", "infixr", "prefix", "postfix", "declare_syntax_cat",
})  # fmt: skip
KEYWORDS = DECLARING | DEFINING_SYNTAX | {
    "namespace", "section", "end", "mutual", "variable", "universe", "attribute", "export",
    "unif_hint", "grind_pattern", "initialize", "builtin_initialize", "simproc", "dsimproc",
    "run_cmd", "#eval", "#eval!", "#print", "#guard", "#guard_msgs", "#exit", "#reduce", "#synth",
}  # fmt: skip
# These start a command only at the margin: elsewhere they may be tactics, or names.
AT_MARGIN = frozenset({
    "open", "set_option", "include", "omit", "seal", "unseal", "alias", "#check", "import",
})  # fmt: skip
SYNTAX_ERROR = re.compile("(un)?expected|unterminated")
NO_COMMAND = "expected command"
QUERIES = ("#eval", "#check", "#print", "#guard", "#reduce")
MODIFIERS = frozenset({
    "private", "protected", "public", "noncomputable", "unsafe", "partial", "nonrec", "meta",
    "local", "scoped", "deriving",
})  # fmt: skip


@dataclass(frozen=True)
class Declaration:
    """`tokens` run from its first modifier to its end, and `keyword` is an index into them."""

    tokens: Sequence[Token]
    keyword: int
    namespace: str

    @property
    def kind(self) -> str:
        return self.tokens[self.keyword].text

    @cached_property
    def name_index(self) -> int:
        """Where its name stands, or would stand."""
        index = self.keyword + 1
        following = [token.text for token in self.tokens[index : index + 2]]
        if following == ["(", "priority"]:
            return group_end(self.tokens, index)
        return index + 1 if following[:1] in (["inductive"], ["abbrev"]) else index

    @cached_property
    def name(self) -> str | None:
        """In full. An `example` has none, and an instance may have none."""
        written = self.tokens[self.name_index : self.name_index + 1]
        if self.kind == "example" or not written or written[0].kind != "word":
            return None
        name = written[0].text
        if name.startswith("_root_.") or not self.namespace:
            return name.removeprefix("_root_.")
        return f"{self.namespace}.{name}"

    @cached_property
    def value_index(self) -> int:
        """Of the `:=`, `where` or first `|` that ends its statement."""
        depth = lets = 0
        bar = None
        for index in range(self.name_index, len(self.tokens)):
            text, following = self.tokens[index].text, self.tokens[index + 1 : index + 2]
            depth += depth_change(self.tokens[index])
            if depth:
                continue
            if text in ("let", "have", "letI", "haveI"):
                lets += 1
            elif text == ":=" and lets:
                lets -= 1
            elif text in (":=", "where"):
                return index
            elif text == "match":
                bar = -1  # Its arms belong to the statement.
            elif text == "|" and bar is None and following:
                bar = index if following[0].start > self.tokens[index].stop else None
            elif text == "=>" and bar is not None and bar > 0:
                return bar
        return len(self.tokens)

    @property
    def statement(self) -> Sequence[Token]:
        """Its binders and its type."""
        start = self.name_index + 1 if self.name else self.name_index
        return self.tokens[start : self.value_index]

    @property
    def modifiers(self) -> list[str]:
        """With the words of its attributes."""
        return [token.text for token in self.tokens[: self.keyword] if token.kind == "word"]


@dataclass(frozen=True)
class Command:
    tokens: Sequence[Token]
    keyword: str
    body: int
    """The offset after any `open … in` and the like."""
    declarations: tuple[Declaration, ...]

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def stop(self) -> int:
        return self.tokens[-1].stop

    @property
    def spelling(self) -> tuple[str, ...]:
        return tuple(token.text for token in self.tokens)

    @cached_property
    def holes(self) -> list[int]:
        """The indices of its `sorry`s, but for those that only define syntax."""
        found, index = [], 0
        while index < len(self.tokens) and self.keyword not in DEFINING_SYNTAX:
            token, before = self.tokens[index], self.tokens[index - 1]
            if token.text in HOLE_WORDS and not self._is_name(index, token, before):
                found.append(index)
            index = group_end(self.tokens, index) if token.text == "`(" else index + 1
        return found

    def _is_name(self, index: int, token: Token, before: Token) -> bool:
        """`stop` is a tactic only where a step begins, and is a common name elsewhere."""
        if before.text == "." and before.stop == token.start:
            return True
        following = self.tokens[index + 1 : index + 2]
        begins_step = before.text in ("by", "·") and all(t.kind == "word" for t in following)
        return token.text == "stop" and not begins_step

    def declaration_at(self, offset: int) -> Declaration | None:
        return next((d for d in self.declarations[::-1] if d.tokens[0].start <= offset), None)


def column_of(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def _modifiers_start(found: Sequence[Token], keyword: int, floor: int) -> int:
    start = keyword
    while start > floor:
        before = found[start - 1]
        if before.text in MODIFIERS or before.text.startswith("/--"):
            start -= 1
            continue
        depth, opening = depth_change(before), start - 1
        while before.text == "]" and depth < 0 and opening > floor:
            opening -= 1
            depth += depth_change(found[opening])
        if before.text != "]" or found[opening].text != "@[":
            break
        start = opening
    return start


def _keywords(text: str, found: Sequence[Token], others: Collection[int]) -> Iterator[int]:
    depth = margin = 0
    for index, token in enumerate(found):
        if token.start in others:
            depth = 0
            yield index
        elif token.text in KEYWORDS or token.text in AT_MARGIN or token.text.startswith("/-!"):
            column = column_of(text, token.start)
            line = text[token.start - column : token.start]
            before = found[index - 1].text if index else ""
            if token.text in AT_MARGIN:
                at_margin = not line.strip() and column <= margin
                starts = not depth and at_margin and before not in ("by", ":=")
            else:
                starts = (not depth or not column) and before not in (".", "class")
            if starts:
                depth, margin = 0, len(line) - len(line.lstrip())
                yield index
        depth = max(0, depth + depth_change(token))


def _pieces(text: str, others: Collection[int]) -> Iterator[tuple[Sequence[Token], int]]:
    """Each command's tokens, and the index of its keyword among them."""
    header = header_end(text)
    found = [token for token in tokens(text) if token.start >= header]
    start = keyword = floor = 0
    for index in _keywords(text, found, others):
        following = _modifiers_start(found, index, floor)
        if following > start:
            yield found[start:following], keyword - start
        start, keyword, floor = following, index, index + 1
    if found:
        yield found[start:], keyword - start


def _scopes_after(text: str, piece: Sequence[Token], index: int, scopes: list[str]) -> list[str]:
    """A section counts as namespaces with no name."""
    keyword, *rest = piece[index : index + 2]
    is_named = rest and rest[0].kind == "word" and "\n" not in text[keyword.stop : rest[0].start]
    parts = rest[0].text.split(".") if is_named else [""]
    match keyword.text:
        case "namespace":
            return scopes + parts
        case "section" | "mutual":
            return scopes + [""] * len(parts)
        case "end":
            return scopes[: -len(parts)]
    return scopes


def commands(text: str, others: Collection[int] = ()) -> list[Command]:
    """A `mutual` block is one command, and so is a command with the `… in`s before it.

    `others` are the offsets of commands that have none of these keywords.
    """
    found: list[Command] = []
    scopes: list[str] = []
    gathered: list[Token] = []
    declarations: list[Declaration] = []
    mutual_start = None
    for piece, index in _pieces(text, others):
        keyword = piece[index].text
        gathered += piece
        if keyword in DECLARING and piece[index - 1].text != "deriving":
            declarations.append(Declaration(piece, index, ".".join(filter(None, scopes))))
        scopes = _scopes_after(text, piece, index, scopes)
        if keyword == "mutual":
            mutual_start = piece[0].start
        if piece[-1].text == "in" or (mutual_start is not None and keyword != "end"):
            continue
        if mutual_start is None:
            found.append(Command(gathered, keyword, piece[0].start, tuple(declarations)))
        else:
            found.append(Command(gathered, "mutual", mutual_start, tuple(declarations)))
        gathered, declarations, mutual_start = [], [], None
    if gathered:
        found.append(Command(gathered, "", gathered[0].start, tuple(declarations)))
    return found


def up_to_exit(text: str) -> str:
    """Lean reads no further than `#exit`."""
    exits = (c.start for c in commands(text) if c.keyword == "#exit") if "#exit" in text else ()
    return text[: next(iter(exits), len(text))]


def command_index(found: Sequence[Command], offset: int) -> int:
    """Of the last command that starts at or before an offset."""
    return max(0, bisect.bisect_right(found, offset, key=lambda command: command.start) - 1)


def command_with(starts: Sequence[int], offset: int, message: str) -> int:
    """By the commands' offsets. A syntax error can be reported at the start of the next one.

    Where Lean expected a command, the one before is whole.
    """
    is_late = SYNTAX_ERROR.match(message) and not message.endswith(NO_COMMAND)
    return max(0, bisect.bisect_right(starts, offset - 1 if is_late else offset) - 1)


def definitions_at(text: str, lines: Collection[int]) -> dict[int, str]:
    """For each of these lines that is in a definition, the name that its users write, if any."""
    found, offsets, names = commands(text), Lines(text), {}
    for line in lines if found else ():
        end = text.find("\n", offsets.offset(line, 0)) % (len(text) + 1)
        declaration = found[command_index(found, end)].declaration_at(end)
        if declaration and declaration.kind not in (*THEOREMS, "example"):
            names[line] = (
                "" if declaration.kind == "instance" else last_part(declaration.name or "")
            )
    return names


def tactic_proof(text: str, command: Command) -> Sequence[Token]:
    """From `by` on, if the command is one theorem with such a proof and no hole."""
    if command.keyword not in THEOREMS or command.holes:
        return ()
    theorem = command.declarations[0]
    value = theorem.tokens[theorem.value_index :]
    if len(value) < 3 or (value[0].text, value[1].text) != (":=", "by"):
        return ()
    margin = column_of(text, theorem.tokens[0].start)
    goes_on = any(
        token.text in ("where", "termination_by", "decreasing_by")
        or column_of(text, token.start) <= margin
        for token in value[2:]
    )
    return () if goes_on else value[1:]


def _is_query(text: str, command: Command) -> bool:
    """Whether it only prints something, and has no command that is not known here inside it."""
    margin = column_of(text, command.start)
    inside = all(column_of(text, token.start) > margin for token in command.tokens[1:])
    return command.tokens[0].text in QUERIES and inside and not command.holes


def without_proofs(text: str, found: Sequence[Command]) -> str:
    """With `sorry` for these commands' tactic proofs, and no `#eval`s. Every offset stays."""
    pieces, done = [], 0
    for command in found:
        is_query = _is_query(text, command)
        skipped, put = (command.tokens, "") if is_query else (tactic_proof(text, command), "sorry")
        if skipped and (length := skipped[-1].stop - skipped[0].start) >= len(put):
            pieces += [text[done : skipped[0].start], put.ljust(length)]
            done = skipped[-1].stop
    return "".join(pieces) + text[done:]
