"""What a client asks of the host, and what the host tells it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from messages.base import Message
from messages.chat import Usage
from messages.lean import Hole, Lemma, Source, Verdict
from messages.results import Judgement, Result
from messages.settings import Settings
from messages.sweeps import Cell, Plan
from messages.teams import TeamName

TARGETS_NAME, TASK_NAME, PLAN_NAME = "targets.jsonl", "task.json", "plan.json"
ONLY_RUN = "0"


class Row(Message):
    """Lean text that is no file: a row of a data set, or a string that a program passed."""

    number: int
    name: str = ""
    split: str = ""
    attempt: int = 1
    whole: bool = False
    """It is treated as a file is, rather than as one problem that must elaborate as it stands."""


class Target(Message):
    """A file as it was when the job began. `file` is its name as the user gave it."""

    file: str
    source: Source
    lines: tuple[int, ...] = ()
    """With none, every hole in the file."""
    row: Row | None = None
    after: tuple[str, ...] = ()
    """The modules of earlier targets that it imports, built from just those targets' text."""

    @property
    def label(self) -> str:
        return f"{self.file}:{self.row.number}" if self.row else self.file


def no_hole_at(file: str, line: int, holes: Sequence[Hole] = ()) -> str:
    lines = list(dict.fromkeys(str(hole.line) for hole in holes))
    listed = ", ".join(lines[:8]) + (" and more" if len(lines) > 8 else "")
    others = f"there is one on line {listed}" if holes else "nor does any other line"
    return f"{file}:{line} has no `sorry`; {others}."


def chosen_holes(target: Target, holes: Sequence[Hole]) -> tuple[dict[int, Hole], list[str]]:
    """The holes asked for, by number, and a sentence for each line that has none."""
    chosen = {n: h for n, h in enumerate(holes) if not target.lines or h.line in target.lines}
    empty = sorted(set(target.lines) - {hole.line for hole in holes})
    return chosen, [no_hole_at(target.file, line, holes) for line in empty]


class Start(Message):
    """Run the job whose targets, task or plan is in `folder`, or go on with it."""

    kind: Literal["start"] = "start"
    team: TeamName = "prover"
    is_sweep: bool = False
    versions: dict[str, str] = Field(default_factory=dict)
    job: str
    folder: str
    settings: Settings
    checkers: int | None = None
    keys: dict[str, str] = Field(default_factory=dict, repr=False)
    """For each provider that the job uses, if only an empty one. They stay in memory."""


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


class Judge(Message):
    """Run candidates at a target's one hole, and put each that closes it through the gate."""

    kind: Literal["judge"] = "judge"
    target: Target
    candidates: tuple[str, ...]
    settings: Settings
    checkers: int | None = None


class Ping(Message):
    kind: Literal["ping"] = "ping"


Order = Annotated[Start | Lookup | Screening | Judge | Ping, Field(discriminator="kind")]


class RunEnded(Message):
    """A result that may still change, and how many of the holes found so far have one."""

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
    row: Row | None = None
    complaints: tuple[str, ...] = ()
    provisional: bool = False
    """A proof rests on a hole in an imported file that is unfinished."""

    @property
    def is_solved(self) -> bool:
        return {result.status for result in self.results} == {"solved"}

    @property
    def is_unfinished(self) -> bool:
        return self.provisional or any(result.is_unfinished for result in self.results)


class JobEnded(Message):
    """Logged each time that work on a job ends, with every target settled or not."""

    kind: Literal["job_ended"] = "job_ended"
    stopped: bool
    checks: dict[str, int]
    """By node, the requests that it answered with verdicts."""


Noted = Annotated[FileSettled | JobEnded | Plan | Cell, Field(discriminator="kind")]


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


class Screened(Message):
    kind: Literal["screened"] = "screened"
    verdicts: tuple[tuple[Verdict, ...], ...]
    """In the order of the trials."""


class Judged(Message):
    kind: Literal["judged"] = "judged"
    judgements: tuple[Judgement, ...]


class Done(Message):
    kind: Literal["done"] = "done"


Notice = Annotated[
    RunEnded | Finished | Tick | FileSettled | JobEnded | Complaint | Remark | Lemmas | Screened
    | Judged | Cell | Done,
    Field(discriminator="kind"),
]  # fmt: skip
