"""What a client asks of the host."""

from typing import Annotated, Literal

from pydantic import Field

from messages.base import Message
from messages.chat import Network
from messages.lean import Source
from messages.settings import LogLevel, Provider, Settings
from messages.targets import Target


class Start(Message):
    """Run the job whose targets, task or plan is in `folder`, or go on with it."""

    kind: Literal["start"] = "start"
    team: str
    is_sweep: bool = False
    versions: dict[str, str] = Field(default_factory=dict)
    job: str
    folder: str
    settings: Settings
    checkers: int | None = None
    log_level: LogLevel = "info"
    keys: dict[Provider, str] = Field(default_factory=dict, repr=False)
    """For each provider that the job uses, if only an empty one. They stay in memory."""
    network: Network = Network()


class Lookup(Message):
    """Search for lemmas at a target's first hole: by `query` or, without one, by the goal."""

    kind: Literal["lookup"] = "lookup"
    target: Target
    query: str
    is_pattern: bool = False
    count: int
    settings: Settings


class CheckCandidates(Message):
    """Run candidates at a target's one hole, and put each that closes it through the gate."""

    kind: Literal["check"] = "check"
    target: Target
    candidates: tuple[str, ...]
    settings: Settings
    checkers: int | None = None
    explains: bool = False
    """Each candidate that fails gets a `Tryout`, with the search at each of its `sorry`s."""
    is_confined: bool | None = None
    """How a candidate with declarations is checked. With None, it cannot be."""


class WholeProof(Message):
    source: int
    """The number of the order's source that has its imports."""
    code: str
    statement: str | None = None


class VerifyProofs(Message):
    """Put each through the gate. The last five fields are a `pool.Verify`'s."""

    kind: Literal["verify"] = "verify"
    sources: tuple[Source, ...]
    proofs: tuple[WholeProof, ...]
    settings: Settings
    checkers: int | None = None
    session: str | None = None
    """Orders that name the same one are one job to the pool, and so share their work."""
    is_confined: bool = True
    is_answer: bool = True
    first_error: bool = True
    detailed: bool = False
    may_reuse: bool = True


class RunTactics(Message):
    """Each on the goals that those of the `path` leave at a target's one hole."""

    kind: Literal["tactics"] = "tactics"
    target: Target
    path: tuple[str, ...] = ()
    tactics: tuple[str, ...]
    settings: Settings
    checkers: int | None = None
    session: str


class ShowDeclaration(Message):
    """By its name, as a target's first hole sees it."""

    kind: Literal["show"] = "show"
    target: Target
    name: str
    settings: Settings


class ListHoles(Message):
    """A target's holes, and its errors."""

    kind: Literal["holes"] = "holes"
    target: Target
    settings: Settings
    explained: int = 0
    """So many of the holes come with the definitions that their goals reach."""


class Ping(Message):
    kind: Literal["ping"] = "ping"


Question = Lookup | CheckCandidates | VerifyProofs | RunTactics | ListHoles | ShowDeclaration
Order = Annotated[Start | Question | Ping, Field(discriminator="kind")]
