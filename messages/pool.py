"""Requests to the Lean pool, and its answers. This is the only way that agents reach Lean."""

import re
from typing import Any, Generic, Protocol, Self, TypeVar

from messages.base import Message
from messages.lean import (
    BrokenProof,
    Counterexample,
    FileRuling,
    Fix,
    Gap,
    GoalFacts,
    Hole,
    Lemma,
    Place,
    Problem,
    ProofSize,
    Ruling,
    Tag,
    Verdict,
    WrittenProof,
)
from messages.settings import MEMORY_MB, Policy, ProjectRule, Settings

AnswerT = TypeVar("AnswerT")
SORRY_WARNING = re.compile(r"^declaration uses .sorry.")

# The pool serves a lower stage first, so every hole has a cheap pass before any has a deep one.
QUICK, SHALLOW, DEEP, POLISH = range(4)


# In thousands of heartbeats, for each of the candidates that come before any search.
CLOSER_BEATS = 2000
# In thousands of heartbeats: about 80% of what a slow core does in a second of search.
HEARTBEATS_PER_SECOND = 5500
# What the search gets for one step of a proof that a model or an agent wrote.
STEP_SEARCH_S = 10.0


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
    notes: tuple[Problem, ...] = ()
    """What Lean says of a sketch beside errors and warnings, such as "Try this"."""
    admissions: tuple[tuple[int, int], ...] = ()
    """The line and the column of each of Lean's warnings that a declaration uses `sorry`."""
    seconds: float
    """How long the file took to elaborate."""

    def real_errors(self) -> list[Problem]:
        """With `warningAsError`, each hole is an error too."""
        return [error for error in self.errors if not SORRY_WARNING.match(error.text)]

    def flaw(self) -> str | None:
        """Why it is no problem that a proof could answer."""
        for hole in (hole for hole in self.holes if hole.obstacle == "data_hole"):
            return f"its answer `{hole.declaration}` is still a `sorry`"
        for error in self.real_errors():
            return f"line {error.line}: {error.text}"
        return None if self.holes else "it has no `sorry`"


class Open(Request, Ask[Survey]):
    """List the holes of the place's source."""


class Hints(Message):
    """Pieces of a proof that failed: a broken one from its failing step on, or a candidate."""

    endings: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()


class Steering(Message):
    """What the user and the agents tell a search."""

    project_rules: tuple[ProjectRule, ...] = ()
    without: tuple[str, ...] = ()
    """The names of the rules to leave out."""
    lemmas: tuple[Lemma, ...] = ()
    """These go before those that the ranker chooses, at every goal."""
    hints: Hints = Hints()
    strict: bool = False
    """Take no step that cites a declaration resting on a `sorry`."""
    is_wide: bool = False
    """Consider more lemmas, longer proofs, and steps that leave more goals."""

    @classmethod
    def of(cls, settings: Settings, *without: str, **others: Any) -> Self:
        return cls(project_rules=settings.rules, without=(*settings.without, *without), **others)


class Candidate(Message):
    """A whole proof that a rule offers for the hole's own goal, to try before any search."""

    text: str
    rule: str
    inducts: bool = False


class Offer(Message):
    """What the rules have for a hole."""

    candidates: tuple[Candidate, ...] = ()
    inventive: tuple[str, ...] = ()
    """The rules that make up lemmas."""
    unusable: tuple[str, ...] = ()
    """The project's rules that Lean cannot read at this hole."""
    replaces_library_search: bool = False
    """They use an index of large imports, of which `exact?` would build a second."""


class Outline(Message):
    goal: GoalFacts
    lemmas: tuple[Lemma, ...]
    offer: Offer


class Describe(Request, Ask[Outline]):
    count: int
    steering: Steering = Steering()
    is_for_model: bool = False
    """Then lemmas are wanted even where none is likely to close the goal at once."""
    closers_first: bool = False
    """If one of the plain closers works, no lemma is looked for, and so no index is waited for."""


class Find(Request, Ask[tuple[Lemma, ...]]):
    """Lemmas by words, constants or a misspelt name; or by a pattern."""

    query: str
    count: int
    is_pattern: bool = False
    by_spelling: bool = False
    """The query is a wrong name, and only those that are spelt like it will do."""


class Show(Request, Ask[str | None]):
    """The declaration of that name, with its body, fields or constructors."""

    name: str


class Surroundings(Message):
    header: str
    """The imports, and the `open`s and options that follow them."""
    definitions: tuple[str, ...]
    above: str
    """What is in force at the hole, and the declarations that bear on it."""
    comment: str = ""
    """The one just before the declaration."""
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


class Tryout(Message):
    """All that Lean says of a candidate. Lines count within it, and 0 stands for its end."""

    verdict: Verdict
    errors: tuple[Problem, ...] = ()
    suggestions: tuple[Problem, ...] = ()
    sorries: tuple[Gap, ...] = ()
    completed: Verdict | None = None
    """On the candidate with the search's proof for each `sorry`, if that closes the hole."""


class TryOut(Request, Ask[Tryout]):
    """Run a candidate, and the search at each `sorry` in it."""

    text: str
    search_s: float
    """For each `sorry`."""
    steering: Steering = Steering()


class Tidy(Request, Ask[str]):
    """Drop what a proof that was just found does not need."""

    proof: str
    polished_beats: int | None = None
    """As in `Exploration`."""


class Sketch(Message):
    """A partial proof that Lean accepts, and the goals at its `sorry`s."""

    text: str
    goals: tuple[str, ...]
    is_refuted: bool = False
    """A test shows that one of them is false."""


class Exploration(Message):
    proof: str | None
    rests_on: tuple[str, ...] = ()
    polished_beats: int | None = None
    """What the proof takes to run, if each of its steps has been polished and linted."""
    states: int = 0
    steps: int = 0
    sketch: Sketch | None = None
    faults: tuple[str, ...] = ()
    """Why Lean gave no answer to some of the search's questions."""
    used: tuple[str, ...] = ()
    """The rules whose steps are in the proof."""
    crashing: tuple[str, ...] = ()
    """The rules each of whose steps crashed Lean."""
    ran_dry: bool = False
    """It failed with budget left, since it had tried all its moves."""


class Explore(Request, Ask[Exploration]):
    """Best-first search over goal states."""

    heartbeats: int
    steering: Steering = Steering()
    wants_sketch: bool = False
    """If it finds no proof. Making the sketch is not charged to its time."""
    is_last: bool = True
    """If not, a longer search follows, and a sketch is made only if no time is left for that."""
    may_recurse: bool = False
    """A step may cite the theorem that is being proved."""


class Mended(Message):
    text: str
    is_whole: bool
    """It closes the hole. Otherwise it only fails later than the broken proof did, if at all."""
    steps: int = 0
    sketch: Sketch | None = None
    fixes: tuple[Fix, ...] = ()
    """Those that worked."""


class Mend(Request, Ask[Mended]):
    """Edit a broken proof and, with `heartbeats`, search from the steps that no edit mends."""

    broken: BrokenProof
    proof: str = ""
    """What an earlier request made of it."""
    heartbeats: int = 0
    steering: Steering = Steering()
    tries_closers: bool = True
    """One plain tactic of the search's may end a block."""
    fixes: tuple[Fix, ...] = ()
    """The pool fills in those that have worked on the job's other proofs."""


class Shortened(Message):
    proof: str | None = None
    reason: str = ""
    """Why there is none."""
    before: ProofSize | None = None
    after: ProofSize | None = None
    steps: int = 0


class Shorten(Request, Ask[Shortened]):
    """Look for a shorter version of a right proof, which stands in the place's source."""

    long: WrittenProof
    heartbeats: int
    steering: Steering = Steering()


class HolesBehind(Request, Ask[frozenset[str]]):
    """The declarations with a `sorry` that a broken proof rested on, as far as can be told."""

    broken: BrokenProof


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


class FileRequest(Request):
    """For the gate of whole files. The place's source is the original, which has the statements."""

    stage: int = DEEP
    is_confined: bool = True


class OpenOriginal(FileRequest, Ask[Survey]):
    """Its holes and its errors."""


class Verification(FileRequest):
    """`seconds` is for each file, without its imports."""

    statement: str | None = None
    """The original's text, in place of the source's own. That then only gives the imports."""
    is_answer: bool = True
    """The code may be some declarations or the proof alone, and the original must be a problem."""
    first_error: bool = True
    detailed: bool = False


class Verify(Verification, Ask[FileRuling]):
    """Whether some code proves all that the original states. The pool sends like ones together."""

    code: str
    may_reuse: bool = True
    """The job's ruling on the same code will do."""


class VerifyAll(Verification, Ask[tuple[FileRuling, ...]]):
    codes: tuple[str, ...]


class Advanced(Message):
    """The goals after a tactic, or why it failed."""

    goals: tuple[str, ...] = ()
    tag: Tag | None = None
    message: str = ""


class Advance(Request, Ask[tuple[Advanced, ...]]):
    """Run each tactic on the goals that those of the path leave. Each has all of `seconds`."""

    path: tuple[str, ...]
    tactics: tuple[str, ...]


class Lean(Protocol):
    async def ask(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        """The answer, and the seconds of work on it. Raises LeanError."""
