"""Requests to the Lean pool, and its answers. This is the only way that agents reach Lean."""

from typing import Any, Generic, Protocol, TypeVar

from messages.base import Message
from messages.lean import Counterexample, Hole, Lemma, Place, Problem, Ruling, Shape, Verdict
from messages.settings import MEMORY_MB, Policy, Settings

AnswerT = TypeVar("AnswerT")

# The pool serves a lower stage first, so every hole has a cheap pass before any has a deep one.
QUICK, SHALLOW, DEEP, POLISH = range(4)


class LeanError(Exception):
    """Lean gave no verdict."""


class Request(Message):
    job: str
    place: Place
    stage: int = QUICK
    seconds: float = 60.0
    """The clock is a backstop: searches are budgeted in heartbeats."""
    policy: Policy = Policy()
    memory_mb: int = MEMORY_MB


def common(job: str, place: Place, settings: Settings) -> dict[str, Any]:
    """The fields that a job's requests about one place share."""
    return {"job": job, "place": place, "policy": settings.policy, "memory_mb": settings.memory_mb}


class Ask(Generic[AnswerT]):
    """Marks a request with the type of its answer."""


class Survey(Message):
    holes: tuple[Hole, ...]
    errors: tuple[Problem, ...]
    seconds: float
    """How long the file took to elaborate."""


class Open(Request, Ask[Survey]):
    """List the holes of the place's source."""


class Outline(Message):
    shape: Shape
    lemmas: tuple[Lemma, ...]
    tactics: tuple[str, ...]
    """Those of `Describe.tactics` that work at the hole."""


class Describe(Request, Ask[Outline]):
    count: int
    tactics: tuple[str, ...] = ()


class Find(Request, Ask[tuple[Lemma, ...]]):
    """Lemmas by words, constants or a misspelt name."""

    query: str
    count: int


class Surroundings(Message):
    header: str
    definitions: tuple[str, ...]
    above: str
    declaration: str
    before: str
    """The declaration up to the hole."""
    theorems: tuple[str, ...]
    """The names, as written, of those above it in the file."""


class Read(Request, Ask[Surroundings]):
    """The source text that bears on a hole."""


class Check(Request, Ask[tuple[Verdict, ...]]):
    candidates: tuple[str, ...]
    heartbeats: int | None = None
    """In thousands, per candidate. Without a number, the file's own limit holds."""
    first: bool = True
    """Stop at the first candidate that closes the hole and cites no open one."""
    detailed: bool = True
    """Word Lean's messages, which takes time."""
    salvage: bool = False


class Shorten(Request, Ask[str]):
    proof: str


class Exploration(Message):
    proof: str | None
    rests_on: tuple[str, ...] = ()
    states: int = 0
    steps: int = 0


class Explore(Request, Ask[Exploration]):
    """Best-first search over goal states."""

    heartbeats: int
    strict: bool = False
    """Take no step that cites a declaration resting on a `sorry`."""


class Falsify(Request, Ask[Counterexample | None]):
    """Look for small values that make a goal false."""


class Step(Message):
    """A hole of a sketch. `hole` gives its line and column within the sketch."""

    place: Place
    hole: Hole


class Split(Request, Ask[tuple[Step, ...]]):
    sketch: str


class Assemble(Request, Ask[str]):
    """Write the proofs of some of its steps into a sketch."""

    sketch: str
    proofs: tuple[tuple[Hole, str], ...]


class GateRequest(Request):
    """The gate reads the file afresh, so any checker can take one of these."""


class Admit(GateRequest, Ask[Ruling]):
    """Put a proof before the gate. The pool sends a file's proofs through together."""

    hole: Hole
    proof: str


class Settle(GateRequest, Ask[dict[Hole, Ruling]]):
    """The gate's rulings on a file with all of `proofs` written in."""

    proofs: dict[Hole, str]
    trusted: frozenset[Hole] = frozenset()
    """The proofs that passed together before: the last to be blamed."""


class Refute(GateRequest, Ask[Ruling]):
    hole: Hole
    counterexample: Counterexample


class Lean(Protocol):
    async def ask(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        """The answer, and the seconds of work on it. Raises LeanError."""
