"""Who proved a hole. Pure."""

from messages.prover.events import Method
from messages.prover.state import State
from messages.results import Author


def _holds(proof: str, piece: str) -> bool:
    """Whether it has each of the piece's lines, but for those with a `sorry`."""
    lines = [line.strip(" ·") for line in piece.split("\n") if "sorry" not in line]
    return any(lines) and all(line in proof for line in lines)


def author(state: State, method: Method, proof: str) -> Author:
    """A model's proof is by both if it has a step that the search proved for it."""
    if method == "given":
        return "user"
    if method not in ("model", "sketch", "assembly"):
        return "search"
    steps = (step for step in state.past_steps if step.author in ("search", "both"))
    pieces = (
        *state.searched,
        *(step.proof for step in steps),
        state.partial.text if state.partial else "",
    )
    return "both" if any(_holds(proof, piece) for piece in pieces if piece) else "model"
