"""Says where it is not clear how far a command with an error reaches. Pure.

Such a command is left as it is, since replacing its proof could delete what follows.
"""

import re
from collections.abc import Iterable, Sequence

from lean_pool.text.blocks import starts_line
from lean_pool.text.commands import (
    KEYWORDS,
    NO_COMMAND,
    SYNTAX_ERROR,
    Command,
    column_of,
    command_with,
)
from lean_pool.text.lexer import Token, depth_change, spans_lines
from lean_pool.text.lines import Lines

LOOKS_DECLARED = re.compile(
    r"(?!(have|let|obtain|suffices|show|set|replace|refine|exact|calc|fun|if|choose)\w*\b)"
    r"(@\[|/--|[^\W_]\w* +[\w.']+ .*: .*:=)"
)
UNPARSED = re.compile(f"{SYNTAX_ERROR.pattern}|unknown tactic|missing end|invalid escape")
STARTS_COMMAND = re.compile(rf"\n(\S| *({'|'.join(map(re.escape, KEYWORDS))})\s)")


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._lines = text, Lines(text)

    def _at(self, token: Token) -> str:
        return f"on line {self._lines.position(token.start)[0]}"

    def unclosed(self, token: Token) -> str:
        kind = "comment" if token.text.startswith("/-") else "quote"
        return f"a {kind} {self._at(token)} is not closed"

    def brackets(self, command: Command) -> str | None:
        opened: list[Token] = []
        for token in command.tokens:
            if depth_change(token) > 0 or token.text == "«":
                opened.append(token)
            elif depth_change(token) < 0 and not opened:
                return f"the `{token.text}` {self._at(token)} closes no bracket"
            elif depth_change(token) < 0:
                opened.pop()
        return f"the `{opened[0].text}` {self._at(opened[0])} is not closed" if opened else None

    def stranger(self, command: Command, offset: int, message: str) -> Token | None:
        """The start of what may be another command, in text that Lean could not parse."""
        after = [token for token in command.tokens if token.start >= offset]
        if message.endswith(NO_COMMAND):
            return after[0] if after else None
        text, line = self._text, offset - column_of(self._text, offset)
        firsts = [t for t in command.tokens[1:] if t.start >= line and starts_line(text, t.start)]
        return next((token for token in firsts if LOOKS_DECLARED.match(text, token.start)), None)

    def syntax(self, command: Command, offset: int, message: str) -> str | None:
        if why := self.brackets(command):
            return why
        if not (word := self.stranger(command, offset, message)):
            return None
        named = f"`{word.text.split()[0]}` {self._at(word)}"
        if word is not command.tokens[0] and word.text != command.keyword:
            return f"it is not clear whether {named} is part of the proof"
        hint = "; it needs Mathlib or Batteries" if word.text == "lemma" else ""
        return f"Lean knows no command {named}{hint}"


def doubts(
    text: str, found: Sequence[Command], errors: Iterable[tuple[int, str]]
) -> dict[int, str]:
    """By the index of each such command, why. Each error is an offset and Lean's message."""
    reader, starts, why = _Reader(text), [command.start for command in found], dict[int, str]()
    placed = sorted((command_with(starts, *error), *error) for error in errors if found)
    for index, offset, message in placed:
        if quoted := next(filter(spans_lines, found[index].tokens), None):
            why[index] = reader.unclosed(quoted)
            if quoted.kind == "unclosed" or STARTS_COMMAND.search(quoted.text):
                # From here on, code may be taken for a string, and a string for code.
                return why | dict.fromkeys(range(index, len(found)), why[index])
        elif UNPARSED.match(message) and (how := reader.syntax(found[index], offset, message)):
            why.setdefault(index, how)
    return why
