"""Finds the proof that each error is in, and puts a `sorry` in its place. Pure.

With those stubs, a broken proof is a hole like any other. Each stub is padded to the size of its
proof, so that the rest of the file keeps its lines.
"""

import re
from collections.abc import Iterator, Sequence

from lean_pool.portable.runner import Diagnostic
from lean_pool.repair.doubts import doubts
from lean_pool.text.blocks import extent, line_margin, starts_line
from lean_pool.text.commands import (
    NO_COMMAND,
    THEOREMS,
    Declaration,
    column_of,
    command_index,
    command_with,
    commands,
)
from lean_pool.text.lexer import depth_change
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import as_lean_reads
from messages.lean import BrokenProof, Position

DEPRECATION = re.compile(r"`?([^`\s]+)`? has been deprecated(?::|,) [Uu]se `?([^`\s]+)`? instead")
# With this option, Lean starts a message in this way at each command.
TRACE_COMMANDS, COMMAND_TRACE = "-Dtrace.Elab.command=true", "[Elab.command]"
CLAIMS = THEOREMS | {"example"}

Extent = tuple[int, int, int]
"""Indices into a declaration's tokens: what opens a proof, its first token, and its end."""


def _proofs(text: str, declaration: Declaration) -> Iterator[Extent]:
    """What may be a proof after the statement, the outermost first. Lean knows which are data."""
    found, value, depth = declaration.tokens, declaration.value_index, 0
    is_claim = declaration.kind in CLAIMS
    for index in range(value, len(found) - 1):
        word = found[index].text
        depth += depth_change(found[index])
        has_terms = is_claim or (declaration.kind == "instance" and index > value)
        if word in ("by", "decreasing_by") or (word in (":=", "=>") and has_terms and not depth):
            is_whole = index <= value + 1 and found[value].text == ":="
            margin = line_margin(text, found[0 if is_whole else index].start)
            first = index + 1
            if found[first].text in ("by", "all_goals") and word != "by":
                first = min(first + 1, len(found) - 1)
            if starts_line(text, found[first].start) and not is_whole:
                margin = column_of(text, found[first].start) - 1
            if (end := extent(text, found, first, margin)) > first:
                yield index, first, end


def _proof_at(text: str, declaration: Declaration, offset: int) -> Extent | None:
    """Lean puts a timeout, and the kernel's refusal, at the start of a theorem or on its name."""
    found = declaration.tokens
    offset = min(offset, found[-1].start)
    in_head = offset <= found[min(declaration.name_index, len(found) - 1)].start
    for opener, first, end in _proofs(text, declaration):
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
    text = as_lean_reads(original)
    lines, on_disk = Lines(text), Lines(original)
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
        (line, column), ending = lines.position(start), lines.position(stop)
        said = (message.text for message in messages if start <= message.offset < stop)
        broken[start] = broken.get(start) or BrokenProof(
            line=line,
            column=column,
            text=original[on_disk.offset(line, column) : on_disk.offset(*ending)],
            is_term=declaration.tokens[first - 1].text in (":=", "=>"),
            error=error.text,
            error_line=lines.position(error.offset)[0],
            deprecated=tuple(dict.fromkeys(DEPRECATION.findall("\n".join(said)))),
        )
    return [broken[start] for start in sorted(broken)]


def with_stubs(original: str, broken: Sequence[BrokenProof]) -> str:
    lines, pieces, done = Lines(original), [], 0
    for proof in broken:
        start = lines.offset(proof.line, proof.column)
        pieces += [original[done:start], proof.stub]
        done = start + len(proof.text)
    return "".join(pieces) + original[done:]
