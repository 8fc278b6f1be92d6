"""Finds the `sorry`s that a file has without saying so, as when `apply?` admits a goal. Pure."""

import re
from collections.abc import Iterable

from lean_pool.text.commands import DEFINING_SYNTAX, THEOREMS, command_index, commands
from lean_pool.text.lexer import last_part, name_parts
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import as_lean_reads
from messages.lean import Hole
from messages.pool import Survey

MAY_ADMIT = re.compile(
    r"sorry|admit|\b(apply|rw)\?|\b(plausible|slim_check)\b|(^|\bby|[·;>])\s*(stop|hint)\b",
    re.MULTILINE,
)


def admitting_words(texts: Iterable[str]) -> set[str]:
    """The keywords of the macros and notations in these files that may stand for a `sorry`."""
    defining = (text for text in texts if re.search("macro|notation|elab", text))
    found = (c for text in defining if MAY_ADMIT.search(text) for c in commands(text))
    words: set[str] = set()
    for command in (each for each in found if each.keyword in DEFINING_SYNTAX):
        spelling = command.spelling
        if MAY_ADMIT.search(" ".join(spelling)) and "=>" in spelling:
            head = command.tokens[: spelling.index("=>")]
            quoted = [token.text.strip('" ') for token in head if token.kind == "string"]
            words.update(quoted[:1] or (t.text for t in head[1:] if t.kind == "word"))
    return words - {"", "tactic", "term"}


def with_hidden(source: str, survey: Survey) -> tuple[Hole, ...]:
    """The survey's holes, and one for each other declaration that Lean says uses `sorry`.

    Lean also says so of one that only unfolds a definition with a hole.
    """
    lines = {line for hole in survey.holes for line in range(hole.first_line, hole.last_line + 1)}
    if not (others := sorted({at for at in survey.admissions if at[0] not in lines})):
        return survey.holes
    text = as_lean_reads(source)
    found, offsets, hidden = commands(text), Lines(text), []
    defining = (c for c in found if c.holes and c.keyword not in THEOREMS)
    unfinished = {last_part(each.name) for c in defining for each in c.declarations if each.name}
    for line, column in others if found else ():
        command = found[command_index(found, offset := offsets.offset(line, column))]
        declaration = command.declaration_at(offset)
        is_plain = not MAY_ADMIT.search(" ".join(command.spelling))
        if not (is_plain and unfinished & name_parts(command.spelling)):
            name = (declaration and declaration.name) or command.keyword
            at = {"line": line, "column": column, "first_line": line, "last_line": line}
            hidden.append(Hole(**at, word="", declaration=name, obstacle="hidden_sorry"))
    return *survey.holes, *hidden
