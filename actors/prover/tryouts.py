"""What a model is told of the steps that it tried. Pure."""

from collections.abc import Iterator

from actors.llm.templates import shortened
from messages.lean import Gap, Lemma, Problem
from messages.pool import Tryout
from messages.prover.state import State
from messages.tactics import NAME, indent

MAX_SEARCHES = 8
PREFERRED = 4
MESSAGE_LENGTH = 2500


def preferred(state: State, text: str) -> tuple[Lemma, ...]:
    """For the search at a `sorry`: the goal's best lemmas, and any that the model cites."""
    cited = set(NAME.findall(text))
    return tuple(x for at, x in enumerate(state.lemmas) if at < PREFERRED or x.name in cited)


def is_accepted(found: Tryout) -> bool:
    is_plain = found.verdict.tag in (None, "sorry") or bool(found.verdict.goals)
    return is_plain and all(not error.line for error in found.errors)


def _placed(problem: Problem, kind: str, lines: list[str]) -> str:
    said = shortened(problem.text, MESSAGE_LENGTH)
    if not 0 < problem.line <= len(lines):
        return said
    return f"Line {problem.line} (`{lines[problem.line - 1].strip()[:60]}`): {kind}{said}"


def _gap(gap: Gap) -> str:
    start = f"Line {gap.line}: this `sorry`"
    if gap.proof:
        return f"{start} is closed by the search:\n{indent(gap.proof, '  ')}"
    verdict = f"cannot be proved: {gap.counterexample}" if gap.counterexample else "is open"
    return "\n".join([f"{start} {verdict}.", *(shortened(g, MESSAGE_LENGTH) for g in gap.goals)])


def _parts(found: Tryout, lines: list[str]) -> Iterator[str]:
    yield from (_placed(error, "error: ", lines) for error in found.errors)
    yield from (_placed(note, "", lines) for note in found.suggestions)
    yield from map(_gap, found.sorries)
    verdict = found.verdict
    if verdict.goals and not found.errors:
        yield from ("Goals left:", *verdict.goals)
    elif not (found.errors or found.sorries):
        yield _placed(Problem(line=verdict.line, text=verdict.message), "error: ", lines)


def in_words(found: Tryout, text: str) -> str:
    return "\n\n".join(_parts(found, text.split("\n")))
