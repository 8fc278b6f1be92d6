"""What a client asks of the host."""

from typing import Annotated, Literal

from pydantic import Field

from messages.base import Message
from messages.chat import Network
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


Question = Lookup | CheckCandidates | ListHoles | ShowDeclaration
Order = Annotated[Start | Question | Ping, Field(discriminator="kind")]
