"""Finds the proof that each error is in. With a stub in its place, it is a hole. Pure."""

import re
from collections.abc import Sequence

from lean_pool.portable.runner import Diagnostic
from lean_pool.repair.doubts import doubts
from lean_pool.text.commands import (
    NO_COMMAND,
    Declaration,
    column_of,
    command_index,
    command_with,
    commands,
)
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import as_lean_reads
from lean_pool.text.written import CLAIMS, Extent, WrittenProofs, proof_extents
from messages.lean import BrokenProof, Position

DEPRECATION = re.compile(r"`?([^`\s]+)`? has been deprecated(?::|,) [Uu]se `?([^`\s]+)`? instead")
# With this option, Lean starts a message in this way at each command.
TRACE_COMMANDS, COMMAND_TRACE = "-Dtrace.Elab.command=true", "[Elab.command]"


def _proof_at(text: str, declaration: Declaration, offset: int) -> Extent | None:
    """Lean puts a timeout, and the kernel's refusal, at the start of a theorem or on its name."""
    found = declaration.tokens
    offset = min(offset, found[-1].start)
    in_head = offset <= found[min(declaration.name_index, len(found) - 1)].start
    for opener, first, end in proof_extents(text, declaration):
        is_inside = found[opener].start <= offset <= found[end - 1].stop
        if is_inside or (in_head and declaration.kind in CLAIMS):
            return opener, first, end
    return None


def other_commands(original: str, messages: Sequence[Diagnostic]) -> tuple[Position, ...]:
    """Where Lean found a command, or looked for one, that its keyword does not show to be one."""
    text = as_lean_reads(original)
    found, lines = commands(text), Lines(text)
    starts = {each.offset for each in messages if each.text.startswith(COMMAND_TRACE)}
    for error in (each for each in messages if each.text.endswith(NO_COMMAND) and found):
        margin = column_of(text, found[command_index(found, error.offset)].start)
        starts.update([error.offset] if column_of(text, error.offset) <= margin else [])
    known = {each.start for each in found}
    known.update(piece.tokens[0].start for each in found for piece in each.declarations)
    inner = {token.start for each in found for token in each.tokens} - known
    return tuple(map(lines.position, sorted(starts & inner)))


def broken_proofs(
    original: str, messages: Sequence[Diagnostic], others: Sequence[Position]
) -> list[BrokenProof]:
    """In the file's order. `messages` are Lean's on the text as it reads it."""
    written = WrittenProofs(original)
    text, lines = written.text, written.lines
    found = commands(text, {lines.offset(*each) for each in others})
    starts = [command.start for command in found]
    broken: dict[int, BrokenProof] = {}
    errors = [message for message in messages if message.is_error and found]
    doubtful = doubts(text, found, ((error.offset, error.text) for error in errors))
    # Lean puts unsolved goals at a block's start, though an error within it is their cause.
    for error in sorted(errors, key=lambda e: (e.text.startswith("unsolved goals"), e.offset)):
        if (index := command_with(starts, error.offset, error.text)) in doubtful:
            continue
        command = found[index]
        declaration = command.declaration_at(max(error.offset, command.body))
        if not declaration or not (proof := _proof_at(text, declaration, error.offset)):
            continue
        _, first, end = proof
        start, stop = declaration.tokens[first].start, declaration.tokens[end - 1].stop
        said = (message.text for message in messages if start <= message.offset < stop)
        broken[start] = broken.get(start) or BrokenProof(
            **dict(written.at(declaration, proof)),
            error=error.text,
            error_line=lines.position(error.offset)[0],
            deprecated=tuple(dict.fromkeys(DEPRECATION.findall("\n".join(said)))),
        )
    return [broken[start] for start in sorted(broken)]
