"""What the user gets for each hole."""

from typing import Literal

from messages.base import Message
from messages.chat import Usage
from messages.events import BUDGETS
from messages.lean import BackendName, Gap, GateCheck, Problem

Status = Literal["solved", "sorry_decreased", "no_progress", "disproved", "refused", "error"]
Author = Literal["search", "model", "both", "user"]
NO_COMPLETION = "no_completion"


class Result(Message):
    """One hole's outcome. `line` and `column` are those of the file as it was."""

    file: str
    line: int
    column: int
    declaration: str
    status: Status
    proof: str | None = None
    proved_by: Author | None = None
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
    row: int | None = None
    """For a data set, the line of `file`; `line` is then that of the row's own text."""
    name: str = ""
    split: str = ""
    attempt: int = 1
    backend: BackendName = "native"
    checks: tuple[GateCheck, ...] = ()
    """Those that the gate made on the proof, or on the refutation."""
    lemmas: tuple[str, ...] = ()
    """For a run that failed, those that looked most useful."""
    error: str | None = None
    """In a repair, what Lean said against the proof as it was."""
    error_line: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    """Just after the `sorry`, or the broken proof."""
    replacement: str | None = None
    """The proof, as the exact text for that span."""
    warnings: tuple[str, ...] = ()
    """Lean's, that something in the proof is deprecated."""
    tokens_before: int | None = None
    tokens_after: int | None = None
    """Of a proof that was to be shortened: its Lean tokens, without comments."""
    heartbeats_before: int | None = None
    heartbeats_after: int | None = None
    """Its declaration's, in thousands as in `maxHeartbeats`."""

    @property
    def closed(self) -> bool:
        return self.status in ("solved", "sorry_decreased")

    @property
    def is_final_early(self) -> bool:
        """Before its file is settled, which may drop a proof, or find one that a stop held up."""
        return not self.closed and not self.is_unfinished

    @property
    def usage(self) -> Usage:
        tokens = {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens}
        return Usage(**tokens, cost=self.cost_usd)

    @property
    def is_unfinished(self) -> bool:
        """Its run was stopped, or met a fault. Resuming the job takes it up again."""
        return self.status == "error" and bool(self.run)

    @property
    def is_missing(self) -> bool:
        """A fault or the whole job's budget cut it off, so it is neither a success nor a loss."""
        return self.is_unfinished or self.reason.startswith((*BUDGETS, NO_COMPLETION))

    @property
    def is_untried(self) -> bool:
        """Something is wrong with its target."""
        return self.status in ("error", "refused") and not (self.run or self.is_missing)


class CandidateResult(Message):
    """Lean's word on one candidate for a hole."""

    candidate: str
    status: Literal["solved", "sorry_decreased", "rejected"]
    proof: str | None = None
    """As it should be written: `exact?` gives way to what it found."""
    reason: str = ""
    message: str = ""
    goals: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    axioms: tuple[str, ...] = ()
    backend: BackendName = "native"
    checks: tuple[GateCheck, ...] = ()
    errors: tuple[Problem, ...] = ()
    suggestions: tuple[Problem, ...] = ()
    sorries: tuple[Gap, ...] = ()
    """These three are as in a `Tryout`, if one was asked for."""

    @property
    def solved(self) -> bool:
        return self.status == "solved"
