"""When to ask Lean for a suggestion, and the moves that come of one. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lean_pool.backend.screen import Suggesting, Suggestion
from lean_pool.search.moves import Move, Path
from lean_pool.search.program_moves import wrappers
from messages.lean import Shape

# An invariant that passed its tests is nearly always right, so its goals go before all others.
HEAD_START = 0.5
LOOPS = ("ForIn.forIn", "List.foldl")
FOLDS = ("List.foldl", "List.foldr")
# Steps that leave the program as it was written, so that it is still worth testing.
PREPARATIONS = {"expose", "intro", "split", "constructor", "invariant", "round", "step", "use"}


def _calls_recursion(shape: Shape) -> bool:
    return any(d.is_local and d.recursive and not d.indirect for d in shape.definitions)


def _has_loop(shape: Shape) -> bool:
    return _calls_recursion(shape) or any(name in shape.symbols for name in LOOPS)


def preparations(shape: Shape, path: Path) -> Iterator[Move]:
    """A loop inside a branch starts from a state that only that branch's condition makes right."""
    if set(path.kinds) - {"split", "intro"} != {"expose"}:
        return
    has_loop = _has_loop(shape)
    if shape.splits_target:
        # After a `for`, a `match` looks for an early `return`. The invariant must come before that.
        cost = 0.2 if "ForIn.forIn" in shape.symbols else 0.04 if has_loop else 0.09
        yield Move("split", cost, 0.0, kind="split", normalises=has_loop)
    elif has_loop and shape.splits_hypotheses:
        yield Move(f"split at {shape.splits_hypotheses[0]}", 0.1, 0.05, kind="split")


def questions(shape: Shape, path: Path, *, is_plain: bool) -> Iterator[tuple[float, Suggesting]]:
    """Each with its cost."""
    if shape.predicates:
        yield 0.12, "chain"
    if shape.head == "Exists":
        yield 1.5 if shape.predicates else 0.55, "witnesses"
    if set(path.kinds) - PREPARATIONS or ("expose" not in path.kinds and _is_wrapped(shape)):
        return
    if is_plain and "ForIn.forIn" not in shape.symbols:
        return
    own = [d.name for d in shape.definitions if d.is_local and d.recursive]
    depth = 0 if path.last in ("use", "expose") else path.kinds.count("invariant")
    nested = (0.5 + HEAD_START) * depth
    # A loop gives another its first state, or a function calls another. Any other loop that is left
    # after an invariant is more likely part of the specification.
    is_needed = not shape.binders if path.last == "invariant" else _calls_recursion(shape)
    if _has_loop(shape):
        inner = 0.15 * depth if is_needed else nested
        yield 0.02 + inner + 0.4 * ("constructor" in path.kinds), "invariants"
    has_subject = own or shape.predicates or set(FOLDS) & set(shape.symbols)
    is_start = set(path.kinds) <= {"expose", "intro"} or path.last == "round"
    if has_subject and is_start and not is_plain:
        yield 0.45 + nested, "lemmas"


def _is_wrapped(shape: Shape) -> bool:
    return any(d.name in wrappers(shape) and not d.indirect for d in shape.definitions)


def _stating(suggestion: Suggestion, cost: float, kind: str, opening: str) -> Move:
    """`have … := ?_` leaves the goal with the new fact, and then the fact to prove."""
    uses = tuple(Move(use, 0.0, 0.0, kind="use") for use in suggestion.uses)
    openings = tuple(
        Move(text, 0.5 * position, 0.4 * position, kind=opening)
        for position, text in enumerate(suggestion.openings)
    )
    return Move(
        suggestion.tactic,
        cost,
        0.0,
        kind=kind,
        hides=suggestion.function,
        next_moves=(uses, openings) if openings else (),
    )


def lemma_moves(guesses: Sequence[Suggestion]) -> Iterator[Move]:
    for position, guess in enumerate(guesses):
        yield _stating(guess, 0.3 + 0.25 * position, "have", "induction")


def suggested_moves(method: Suggesting, found: Sequence[Suggestion]) -> Iterator[Move]:
    for position, suggestion in enumerate(found):
        if suggestion.tactic.startswith(("generalize", "revert", "cases")):
            yield Move(suggestion.tactic, 0.0, -0.1, kind="expose")
        elif method == "invariants":
            move = _stating(suggestion, 0.0, "invariant", "round")
            yield replace(move, toll=0.35 * position - HEAD_START)
        else:
            yield Move(suggestion.tactic, 0.1 * position, 0.1 + 0.3 * position, kind="witness")
