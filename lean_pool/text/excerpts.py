"""Chooses the source above a hole that a reader needs, in whole commands. Pure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lean_pool.text.commands import DEFINING_SYNTAX, THEOREMS, Command, commands
from lean_pool.text.header import header_end, header_of
from lean_pool.text.lexer import last_part, name_parts, words

# These change how the text after them is read, until their section ends.
IN_FORCE = frozenset({"open", "set_option", "variable", "universe", "include", "omit"})
OPENING = ("namespace", "section")
MAX_THEOREMS = 4
MAX_LINES = 8
MAX_COMMENT = 2000


class Excerpt(NamedTuple):
    header: str
    above: str
    comment: str
    names: tuple[str, ...]
    """Of all the declarations above, as they are written and in full."""


def _mentions(command: Command) -> set[str]:
    statements = (token.text for each in command.declarations for token in each.statement)
    return name_parts(statements)


def _related(found: Sequence[Command], wanted: set[str]) -> list[Command]:
    """The theorems that speak of most of the `wanted` definitions. A later one goes first."""
    theorems = [c for c in reversed(found) if c.keyword in THEOREMS and _mentions(c) & wanted]
    return sorted(theorems, key=lambda command: -len(_mentions(command) & wanted))[:MAX_THEOREMS]


def _shown(text: str, command: Command) -> str:
    """A long proof is left out."""
    whole = text[command.start : command.stop]
    if command.keyword not in THEOREMS or whole.count("\n") < MAX_LINES:
        return whole
    theorem = command.declarations[0]
    statement = text[command.start : theorem.tokens[theorem.value_index - 1].stop]
    return f"{statement} := {'sorry' if command.holes else '…'}"


def _in_scope(text: str, found: Sequence[Command], chosen: Sequence[Command]) -> list[str]:
    """A section that has ended is shown only around what is chosen from it."""
    sections: list[list[tuple[Command, bool]]] = [[]]
    for command in found:
        is_chosen = any(command is each for each in chosen)
        if command.keyword in OPENING:
            sections.append([(command, False)])
        elif command.keyword == "end" and len(sections) > 1:
            ended = [*sections.pop(), (command, False)]
            sections[-1] += ended if any(kept for _, kept in ended) else []
        elif is_chosen or command.keyword in IN_FORCE:
            sections[-1].append((command, is_chosen))
    return [_shown(text, command) for section in sections for command, _ in section]


def _defines_used_syntax(command: Command, used: str) -> bool:
    symbols = (token.text.strip('" ') for token in command.tokens if token.kind == "string")
    return command.keyword in DEFINING_SYNTAX and any(each and each in used for each in symbols)


def excerpt(above: str, declaration: str, definitions: Sequence[str]) -> Excerpt:
    """`above` is the file up to the hole's declaration, whose goal reaches the `definitions`."""
    found = commands(above)
    top = next((n for n, c in enumerate(found) if c.keyword not in ("open", "set_option")), None)
    opening, rest = found[:top], found[len(found[:top]) :]
    reached = [c for c in rest if any(above[c.body : c.stop] in text for text in definitions)]
    reached = [command for command in reached if command.declarations]
    defined = (d.name for text in definitions for c in commands(text) for d in c.declarations)
    wanted = {last_part(name) for name in defined if name}
    wanted = wanted or {word for word in name_parts(words(declaration)) if len(word) > 3}
    used = "\n".join([declaration, *definitions])
    notations = [command for command in rest if _defines_used_syntax(command, used)]
    parts = _in_scope(above, rest, [*reached, *notations, *_related(rest, wanted)])
    tail = above[found[-1].stop if found else header_end(above) :]
    comment = re.split(r"\n\s*\n", tail)[-1].lstrip("\n")
    declared = [each for command in found for each in command.declarations if each.name]
    return Excerpt(
        header="\n".join([header_of(above), *(above[c.start : c.stop] for c in opening)]).strip(),
        above="\n\n".join(parts),
        comment=comment if comment.strip() and len(comment) <= MAX_COMMENT else "",
        names=tuple(n for d in declared for n in (d.tokens[d.name_index].text, d.name or "")),
    )
