"""Splits Lean source into tokens, without knowing its notations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

PART = r"(?:«[^»]*»|(?![λΠΣ])[^\W\d](?:(?![λΠΣ])[\w'!?])*)"
WORD = rf"{PART}(?:\.{PART})*"
TOKEN = re.compile(
    r"\s+|--[^\n]*|(?P<comment>/-)"
    r"""|(?P<string>r(?P<hashes>#*)"[\s\S]*?"(?P=hashes)|'(?:\\[^\n][0-9a-fA-F]*|[^\\'\n])'"""
    r"""|(?<=!)"(?:\\[\s\S]|\{(?:"[^"]*"|[^"}])*\}|[^"\\])*+"|"(?:\\[\s\S]|[^"\\])*")"""
    rf"|(?P<word>(?:#|`+)?{WORD})|(?P<number>0[xX][0-9a-fA-F]+|\d+(?:\.\d+)?)"
    r"""|(?P<unclosed>"[\s\S]*)|(?P<symbol>:=|=>|<;>|@\[|`\(|::|\+\+|//|->|==|!=|&&|\|\||\S)"""
)
COMMENT_EDGE = re.compile("/-|-/")
COMMENT = re.compile("--.*|/-")
OPENING = frozenset({"(", "[", "{", "⟨", "⦃", "@[", "`("})
CLOSING = frozenset({")", "]", "}", "⟩", "⦄"})
HOLE_WORDS = ("sorry", "admit", "stop")


class Token(NamedTuple):
    kind: str
    """`doc`, or the name of a group of TOKEN."""
    text: str
    start: int

    @property
    def stop(self) -> int:
        return self.start + len(self.text)


def comment_end(text: str, start: int) -> int | None:
    """Of the comment that opens at `start`. Comments nest."""
    depth = 0
    for edge in COMMENT_EDGE.finditer(text, start):
        depth += 1 if edge[0] == "/-" else -1
        if not depth:
            return edge.end()
    return None


def tokens(text: str) -> Iterator[Token]:
    """Comments are left out, but for those that document. An unclosed one is the last token."""
    at = 0
    while found := TOKEN.match(text, at):
        start, at = found.span()
        if found.lastgroup == "comment":
            if (end := comment_end(text, start)) is None:
                yield Token("unclosed", text[start:], start)
                return
            at = end
            if text[start + 2] in "-!":
                yield Token("doc", text[start:at], start)
        elif found.lastgroup:
            yield Token(found.lastgroup, found[0], start)


def placed_comments(text: str) -> list[tuple[int, str]]:
    """Each with its offset. Those that document are among them."""
    found, at = [], 0
    for token in (*tokens(text), Token("", "", len(text))):
        while opening := COMMENT.search(text, at, token.start):
            is_block = opening[0] == "/-"
            at = (comment_end(text, opening.start()) or len(text)) if is_block else opening.end()
            found.append((opening.start(), text[opening.start() : at]))
        found += [(token.start, token.text)] if token.kind == "doc" else []
        at = token.stop
    return found


def comments(text: str) -> list[str]:
    return [comment for _, comment in placed_comments(text)]


def depth_change(token: Token) -> int:
    return (token.text in OPENING) - (token.text in CLOSING)


def group_end(found: Sequence[Token], opening: int) -> int:
    """The index after the bracket that closes the one at `opening`, or after the last token."""
    depth = 0
    for index in range(opening, len(found)):
        depth += depth_change(found[index])
        if depth <= 0:
            return index + 1
    return len(found)


def is_closed(text: str) -> bool:
    """Whether it ends every bracket, string and comment that it opens, and no other."""
    depth = 0
    for token in tokens(text):
        depth += depth_change(token)
        if depth < 0 or token.kind == "unclosed":
            return False
    return not depth


def spans_lines(token: Token) -> bool:
    """Whether it is a string, a quoted name or an unclosed comment that may have swallowed code."""
    return token.kind == "unclosed" or (token.kind != "doc" and "\n" in token.text)


def count_tokens(text: str) -> int:
    return sum(token.kind != "doc" for token in tokens(text))


def count_holes(text: str) -> int:
    return sum(token.text in ("sorry", "admit") for token in tokens(text))


def words(text: str) -> list[str]:
    return [token.text for token in tokens(text) if token.kind == "word"]


def last_part(name: str) -> str:
    return name.rpartition(".")[2]


def may_cite(proof: str, name: str) -> bool:
    """Whether it has the name: in full, without its first namespaces, or after a variable's dot."""
    own = last_part(name)
    cited = (
        parts[: parts.index(own) + 1] for word in words(proof) if own in (parts := word.split("."))
    )
    return any(
        f".{name}".endswith(f".{'.'.join(each)}") or not each[0][0].isupper() for each in cited
    )


def name_parts(names: Iterable[str]) -> set[str]:
    return {part for name in names for part in name.split(".")}
