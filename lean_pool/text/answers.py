"""Makes a whole file of a problem and the code that answers it. Pure.

The code is kept as it is written. Only the gate says whether the file proves the problem.
"""

import re
import textwrap
from collections.abc import Sequence

from lean_pool.text.commands import Command, commands
from lean_pool.text.header import header_end
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import as_lean_reads, patch
from messages.lean import Hole, Ruling
from messages.results import CandidateResult

UNSOLVED = re.compile(r"(?s)\Aline \d+: unsolved goals\n(.*?)(?=\nline \d+: |\Z)")


def tactic_block(code: str) -> str:
    """Tactics may be indented, and may start with `by`."""
    text = as_lean_reads(code).encode(errors="replace").decode()
    bare = re.sub(r"\A\s*by(?=\s)", lambda found: re.sub(r"\S", " ", found[0]), text)
    return textwrap.dedent(bare).strip()


def declares(code: str) -> bool:
    return any(command.declarations for command in commands(code))


def first_hole(problem: str) -> Hole | None:
    """As far as the text shows."""
    for command in (each for each in commands(problem) if each.holes):
        before, hole = (command.tokens[command.holes[0] + step] for step in (-1, 0))
        line, column = Lines(problem).position(hole.start)
        declaration = command.declaration_at(hole.start)
        return Hole(
            line=line,
            column=column,
            word=hole.text,
            kind="term" if before.text == ":=" else "tactic",
            declaration=(declaration.name or declaration.kind) if declaration else "",
        )
    return None


def is_one_theorem(problem: str) -> bool:
    """Whether its only hole is the whole proof of its last declaration."""
    found = [command for command in commands(problem) if command.declarations or command.holes]
    if not found or sum(len(command.holes) for command in found) != 1 or not found[-1].holes:
        return False
    last = found[-1].declaration_at(found[-1].stop)
    value = [token.text for token in last.tokens[last.value_index :]] if last else []
    return value in ([":=", "sorry"], [":=", "by", "sorry"])


def _names(found: Sequence[Command]) -> set[str]:
    return {each.name for command in found for each in command.declarations if each.name}


def as_file(problem: str, code: str) -> str:
    """The problem's imports hold, and so does what it has around its holes.

    What the code repeats of that is there once. From the first thing that the code declares in
    another way, it must bring the rest itself. Code that declares nothing is the proof alone.
    """
    problem, code = as_lean_reads(problem), textwrap.dedent(as_lean_reads(code))
    if re.search(r"(?m)^import\s", code[: header_end(code)]):
        code = code[header_end(code) :]
    if not declares(code) and (hole := first_hole(problem)):
        return patch(problem, [(hole, tactic_block(code))], reflow=False).text
    given, written = commands(problem), commands(code)
    spellings = {command.spelling for command in given}
    changed = _names([command for command in written if command.spelling not in spellings])
    cut = next((c.start for c in given if c.holes or _names([c]) & changed), len(problem))
    above = [command.spelling for command in given if command.start < cut]
    pieces, done = [problem[:cut].rstrip(" ")], 0
    for command in written:
        if command.spelling in above:
            above.remove(command.spelling)
            pieces.append(code[done : command.start])
            done = command.stop
    last_hole = max((command.stop for command in given if command.holes), default=len(problem))
    below = [command for command in given if command.start >= last_hole]
    is_lacking = _names(below) and _names(below).isdisjoint(_names(written))
    return "".join([*pieces, code[done:], problem[last_hole:] if is_lacking else ""])


def candidate_result(code: str, ruling: Ruling) -> CandidateResult:
    """Of the gate's ruling on the file that was made of the code."""
    if not ruling.fault:
        checked = ruling.model_dump(include={"axioms", "checks"})
        return CandidateResult(candidate=code, status="solved", proof=code, **checked)
    unsolved, is_gates = UNSOLVED.match(ruling.fault), ("statement", "axiom", "kernel", None)
    return CandidateResult(
        candidate=code,
        status="rejected",
        reason="gate" if ruling.cause in is_gates else str(ruling.cause),
        message=ruling.fault if declares(code) else re.sub(r"(?m)^line \d+: ", "", ruling.fault),
        goals=tuple(unsolved[1].split("\n\n")) if unsolved else (),
    )
