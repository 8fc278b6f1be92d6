"""What the user gets for each hole."""

from typing import Literal

from messages.base import Message

Status = Literal["solved", "sorry_decreased", "no_progress", "disproved", "refused", "error"]


class Result(Message):
    """One hole's outcome. `line` and `column` are those of the file as it was."""

    file: str
    line: int
    column: int
    declaration: str
    status: Status
    proof: str | None = None
    depends_on: tuple[str, ...] = ()
    reason: str = ""
    elapsed_s: float = 0.0
    """Working time, without the time spent queueing."""
    lean_s: float = 0.0
    total_s: float = 0.0
    """From the start of the run to its end, queueing included."""
    iterations: int = 0
    lemmas_found: int = 0
    tactics_tried: int = 0
    verifications: int = 0
    gate_rejections: int = 0
    axioms: tuple[str, ...] = ()
    """Those beyond `propext`, `Classical.choice` and `Quot.sound`."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    sketch: str | None = None
    open_goals: tuple[str, ...] = ()
    job: str = ""
    run: str = ""

    @property
    def closed(self) -> bool:
        return self.status in ("solved", "sorry_decreased")
