"""What a client asks of the host, and what the host tells it."""

from typing import Annotated, Literal

from pydantic import Field

from messages.base import Message
from messages.lean import Hole, Lemma, Source, Verdict
from messages.results import Result
from messages.settings import Settings

TARGETS_NAME = "targets.jsonl"


class Target(Message):
    """A file as it was when the job began. `file` is its name as the user gave it."""

    file: str
    source: Source
    lines: tuple[int, ...] = ()
    """With none, every hole in the file."""


class Prove(Message):
    """Run the job whose targets are in `folder`, or go on with it."""

    kind: Literal["prove"] = "prove"
    job: str
    folder: str
    settings: Settings
    checkers: int | None = None
    keys: dict[str, str] = Field(default_factory=dict, repr=False)
    """By provider. They stay in memory."""


class Lookup(Message):
    """Search for lemmas at a target's first hole: by `query` or, without one, by the goal."""

    kind: Literal["lookup"] = "lookup"
    target: Target
    query: str
    count: int


class Trial(Message):
    """Candidates for one hole, by its number in its source."""

    source: int
    hole: int
    candidates: tuple[str, ...]


class Screening(Message):
    """Run candidates in the pool. Nothing goes through the gate."""

    kind: Literal["screening"] = "screening"
    sources: tuple[Source, ...]
    trials: tuple[Trial, ...]
    checkers: int
    heartbeats: int = 200_000


class Ping(Message):
    kind: Literal["ping"] = "ping"


Order = Annotated[Prove | Lookup | Screening | Ping, Field(discriminator="kind")]


class FileOpened(Message):
    kind: Literal["file_opened"] = "file_opened"
    file: str
    holes: tuple[Hole, ...]


class RunEnded(Message):
    """A result that may still change: statuses are set once all of a file's proofs are in."""

    kind: Literal["run_ended"] = "run_ended"
    result: Result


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


class Complaint(Message):
    """Bad input or set-up, in one sentence. The rest of the job goes on unless it is `fatal`."""

    kind: Literal["complaint"] = "complaint"
    message: str
    fatal: bool = False


class Lemmas(Message):
    kind: Literal["lemmas"] = "lemmas"
    lemmas: tuple[Lemma, ...]


class Screened(Message):
    kind: Literal["screened"] = "screened"
    verdicts: tuple[tuple[Verdict, ...], ...]
    """In the order of the trials."""


class Done(Message):
    kind: Literal["done"] = "done"


Notice = Annotated[
    FileOpened | RunEnded | FileSettled | Complaint | Lemmas | Screened | Done,
    Field(discriminator="kind"),
]
