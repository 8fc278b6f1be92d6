"""What the host tells a client."""

from typing import Annotated, Literal

from pydantic import Field

from messages.base import Message
from messages.chat import Usage
from messages.lean import FileRuling, Hole, Lemma, Position, Problem
from messages.pool import Advanced
from messages.results import CandidateResult, Result
from messages.sweeps import Plan, SweepCell
from messages.targets import Row


class RunEnded(Message):
    """A final result, for the progress line, and how many of the holes found so far have one."""

    kind: Literal["run_ended"] = "run_ended"
    result: Result
    holes_ended: int
    holes_found: int


class Finished(Message):
    """Results that are final."""

    kind: Literal["finished"] = "finished"
    results: tuple[Result, ...]


class Tick(Message):
    """How the job stands. One comes every second."""

    kind: Literal["tick"] = "tick"
    targets_opened: int
    holes_found: int
    holes_ended: int
    checkers: int
    usage: Usage
    has_model: bool = False
    activities: tuple[str, ...] = ()
    """What the first few of the runs in hand are doing."""


class FileSettled(Message):
    """A file's final results, and its text with the proofs in. This is also logged."""

    kind: Literal["file_settled"] = "file_settled"
    target: int
    file: str
    path: str
    module: str
    results: tuple[Result, ...]
    original: str | None = None
    patched: str | None = None
    sketches: dict[int, str] = Field(default_factory=dict)
    """By the index of a result with no proof, what `patched` has at its hole."""
    other_commands: tuple[Position, ...] = ()
    shortens: bool = False
    """These two are as its target has them."""
    row: Row | None = None
    complaints: tuple[str, ...] = ()
    provisional: bool = False
    """A proof rests on a hole in an imported file that is unfinished."""

    @property
    def is_solved(self) -> bool:
        """A proof that has no shorter version is none the worse."""
        statuses = {result.status for result in self.results}
        return "error" not in statuses if self.shortens else statuses == {"solved"}

    @property
    def is_unfinished(self) -> bool:
        return self.provisional or any(result.is_unfinished for result in self.results)


class FileUnchecked(Message):
    """A target that Lean could not open or settle. It is logged, and tried again on a resume."""

    kind: Literal["file_unchecked"] = "file_unchecked"
    target: int
    message: str


class JobEnded(Message):
    """Logged each time that work on a job ends, with every target settled or not."""

    kind: Literal["job_ended"] = "job_ended"
    stopped: bool
    checks: dict[str, int]
    """By node, the requests that it answered with verdicts."""


Noted = Annotated[
    FileSettled | FileUnchecked | JobEnded | Plan | SweepCell, Field(discriminator="kind")
]


class Complaint(Message):
    """Bad input or set-up, in one sentence."""

    kind: Literal["complaint"] = "complaint"
    message: str


class Remark(Message):
    """Something that the job got over, such as a restart."""

    kind: Literal["remark"] = "remark"
    message: str


class Lemmas(Message):
    kind: Literal["lemmas"] = "lemmas"
    lemmas: tuple[Lemma, ...]


class CandidatesChecked(Message):
    kind: Literal["checked"] = "checked"
    results: tuple[CandidateResult, ...]


class ProofsVerified(Message):
    kind: Literal["verified"] = "verified"
    rulings: tuple[FileRuling, ...]


class TacticsRun(Message):
    kind: Literal["tactics_run"] = "tactics_run"
    outcomes: tuple[Advanced, ...]


class Holes(Message):
    kind: Literal["holes"] = "holes"
    holes: tuple[Hole, ...]
    errors: tuple[Problem, ...]
    definitions: tuple[str, ...] = ()


class Declaration(Message):
    kind: Literal["declaration"] = "declaration"
    text: str | None
    nearest: tuple[Lemma, ...] = ()
    """If nothing has the name."""


class Ready(Message):
    kind: Literal["ready"] = "ready"


class Done(Message):
    kind: Literal["done"] = "done"


Notice = Annotated[
    RunEnded | Finished | Tick | FileSettled | JobEnded | Complaint | Remark | Lemmas
    | CandidatesChecked | ProofsVerified | TacticsRun | Holes | Declaration | SweepCell
    | Ready | Done,
    Field(discriminator="kind"),
]  # fmt: skip
