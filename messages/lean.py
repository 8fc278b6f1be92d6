"""What Lean is given, and what it says about files, goals and candidates."""

import hashlib
import re
from collections.abc import Collection, Iterable
from typing import Literal, get_args

from pydantic import Field

from messages.base import Message

UNNAMED = "_stdin"
"""The module of a file that nothing can import."""


BackendName = Literal["native", "portable"]

Position = tuple[int, int]
"""A line from 1, and a column from 0 in code points."""

GateCheck = Literal["syntax", "errors", "statements", "axioms", "kernel"]
GATE_CHECKS: tuple[GateCheck, ...] = get_args(GateCheck)


class Toolchain(Message):
    root: str
    version: str
    build: str
    """Changes when the toolchain is replaced."""
    elan_name: str = ""
    """What elan calls it, if it came from elan."""


class Workspace(Message):
    """How a file is compiled."""

    toolchain: Toolchain
    backend: BackendName = "native"
    lacks: tuple[str, ...] = ()
    """The tactics, options and tools that were tried on this toolchain and did not work."""
    worker: tuple[str, ...]
    """The command that starts the native back end's worker."""
    folder: str
    cache: str
    """The back end's folder for this toolchain, where lemma indexes are kept too."""
    environment: dict[str, str]
    options: tuple[tuple[str, str], ...] = ()
    dynlibs: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    """As `lean --plugin` takes them: a path, or `path=function`."""
    arguments: tuple[str, ...] = ()
    """The others that the project gives `lean`."""
    imports: str = ""
    """A file that lists the compiled imports, if Lake named them."""
    imports_mb: float = 0.0
    """Their size."""

    def libraries(self) -> list[str]:
        """The folders that imports are found in, beyond the toolchain's own."""
        folders = self.environment.get("LEAN_PATH", "").split(":")
        return [path for path in folders if path and path != f"{self.toolchain.root}/lib/lean"]


def split_plugin(plugin: str) -> tuple[str, str | None]:
    """Its path, and the function that starts it if that is not the usual one."""
    path, equals, function = plugin.rpartition("=")
    return (path, function) if equals and function.isidentifier() else (plugin, None)


class Source(Message):
    path: str
    module: str
    text: str
    """As on disk, line endings included."""
    workspace: Workspace
    instance: str = ""
    """Copies that differ in this share no state in the pool."""

    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:24]


class Fix(Message):
    """A change to the uses of a name, which may mend many proofs."""

    old: str
    new: str
    takes: int = 0
    arguments: tuple[int | str, ...] = ()
    """What replaces the first `takes` arguments: each is an old one's position, or new text."""


class WrittenProof(Message):
    """A proof as the user's file has it."""

    line: int
    column: int
    text: str
    is_term: bool

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @property
    def stub(self) -> str:
        """A `sorry` that ends where the proof does."""
        above, newline, last = self.text.rpartition("\n")
        breaks = "".join(re.findall(r"\r?\n", above + newline))
        return f"sorry{breaks}{' ' * len(last)}" if newline else "sorry".ljust(len(last))


class BrokenProof(WrittenProof):
    """One that has an error."""

    error: str
    error_line: int
    deprecated: tuple[tuple[str, str], ...] = ()
    """Each name in it that Lean warns of, and its replacement."""
    changes: tuple[Fix, ...] = ()
    """What git shows to have changed about the names in it."""


class ProofSize(Message):
    tokens: int
    """Without comments."""
    heartbeats: int
    """In thousands, as in `maxHeartbeats`, for its whole declaration."""


Obstacle = Literal[
    "data_hole", "true_placeholder_goal", "unreachable", "not_repairable", "hidden_sorry"
]


class Hole(Message):
    """A `sorry` or `admit`. Lines count from 1, and columns from 0 in code points."""

    line: int
    column: int
    word: str = "sorry"
    kind: Literal["term", "tactic", "conv", "other"] = "tactic"
    bare: bool = True
    """A `by` block needs no brackets here, or a tactic block may take several steps."""
    alone: bool = True
    """It is the only tactic of its block."""
    crowded: bool = False
    """Other goals are open beside its own."""
    declaration: str = ""
    first_line: int = 1
    last_line: int = 1
    goals: tuple[str, ...] = ()
    obstacle: Obstacle | None = None
    detail: str = ""
    broken: BrokenProof | None = None
    """In a repair, the proof that it stands for."""
    doubt: str = ""
    """In a repair, why it is not clear how far the proof with this error reaches."""
    hint: str = ""
    """In a repair, what to write in a statement or a definition that has this error."""
    long: WrittenProof | None = None
    """The right proof that is to be shortened. It is the hole's `word`, and no `sorry` is there."""

    @property
    def written(self) -> WrittenProof | None:
        return self.broken or self.long


class Place(Message):
    """A hole, by its number in a source once some sketches have been written into that."""

    source: str
    hole: int
    sketches: tuple[tuple[int, str], ...] = ()


class Problem(Message):
    line: int
    text: str
    column: int = 0


class Lemma(Message):
    name: str
    type: str = ""
    doc: str = ""
    score: float = 0.0
    forward: bool = False
    """Its left side matches in the target."""
    backward: bool = False
    applies: bool = False
    in_hypothesis: bool = False
    is_simp: bool = False
    rests_on_sorry: bool = False
    is_instance: bool = False
    lacks: str = ""
    """An instance that it needs, and that the goal does not have."""

    @property
    def shown(self) -> str:
        return f"{self.name} : {self.type}" + (" -- unproved" if self.rests_on_sorry else "")


class Precedent(Message):
    """The proof of a theorem, above a hole or imported, whose statement is like the goal."""

    name: str
    proof: str
    """Its first line is indented as it is in the file."""
    steps: tuple[str, ...]
    """A term has none."""
    variables: tuple[tuple[str, str], ...] = ()
    """Its variables and hypotheses, each with the head of its type."""
    module: str = ""
    lines: tuple[int, int] | None = None
    """Of an imported theorem, counting from 0."""


# How Lean names the head of a type that is a variable.
NO_HEAD = "[anonymous]"


class Local(Message):
    name: str
    is_proof: bool
    is_type: bool = False
    is_induction_hypothesis: bool = False
    head: str
    meaning: str = ""
    constructors: tuple[int, ...]
    recursive: bool
    in_target: bool
    scrutinised: bool
    lemmas: int = 0
    mentions: tuple[str, ...] = ()
    principles: tuple[str, ...] = ()


class Definition(Message):
    name: str
    weight: float
    recursive: bool
    is_local: bool
    in_target: bool
    indirect: bool
    reducible: bool = False
    unfinished: bool = False
    endless: bool = False
    lemmas: int = 0


class Call(Message):
    function: str
    text: str
    recursive: bool
    well_founded: bool = False
    hypothesis: str = ""


class Product(Message):
    is_quotient: bool
    carrier: str
    left: str
    right: str
    in_differences: tuple[str, ...] = ()


class Power(Message):
    base: int | None
    exponent: str
    carrier: str
    exponent_type: str


class GoalFacts(Message):
    """What Lean says of a goal. lean_pool/worker/Hive/Facts.lean says what each field means."""

    head: str
    meaning: str = ""
    carrier: str = ""
    congruent: bool = False
    binders: tuple[str, ...] = ()
    hidden_binders: tuple[str, ...] = ()
    leading_values: int = 0
    locals: tuple[Local, ...] = ()
    renames: tuple[str, ...] = ()
    definitions: tuple[Definition, ...] = ()
    calls: tuple[Call, ...] = ()
    conditions: tuple[str, ...] = ()
    splits_target: bool = False
    splits_hypotheses: tuple[str, ...] = ()
    casts: bool = False
    has_lets: bool = False
    has_own_notation: bool = False
    symbols: tuple[str, ...] = ()
    target_symbols: tuple[str, ...] = ()
    predicates: tuple[str, ...] = ()
    laws: tuple[str, ...] = ()
    theorems: tuple[str, ...] = ()
    products: tuple[Product, ...] = ()
    algebras: tuple[tuple[str, tuple[str, ...]], ...] = ()
    moduli: tuple[int, ...] = ()
    numerals: tuple[int, ...] = ()
    at_numerals: tuple[tuple[str, int], ...] = ()
    powers: tuple[Power, ...] = ()
    unexposed: tuple[str, ...] = ()
    walks: tuple[tuple[str, str], ...] = ()

    @property
    def hypotheses(self) -> list[Local]:
        return [x for x in self.locals if x.is_proof]

    @property
    def values(self) -> list[Local]:
        return [x for x in self.locals if not x.is_proof]

    @property
    def induction_hypotheses(self) -> list[Local]:
        return [x for x in self.locals if x.is_induction_hypothesis]

    @property
    def target_calls(self) -> list[Call]:
        return [call for call in self.calls if not call.hypothesis]

    @property
    def own_definitions(self) -> tuple[str, ...]:
        """Those that the goal mentions and that come from the user's own project."""
        return tuple(d.name for d in self.definitions if d.is_local and not d.indirect)

    @property
    def all_definitions(self) -> tuple[str, ...]:
        """Its own definitions, and the project's definitions that they lead to."""
        return tuple(d.name for d in self.definitions if d.is_local)

    @property
    def definitions_without_lemmas(self) -> tuple[str, ...]:
        """Its own definitions that no theorem speaks of. People leave the others folded."""
        bare = (d for d in self.definitions if d.is_local and not (d.indirect or d.lemmas))
        return tuple(d.name for d in bare)

    @property
    def has_lemmas(self) -> bool:
        """Whether a theorem speaks of one of its own definitions."""
        return self.definitions_without_lemmas != self.own_definitions

    @property
    def unfinished_definitions(self) -> tuple[str, ...]:
        """Those that it depends on and whose body is `sorry`."""
        return tuple(d.name for d in self.definitions if d.unfinished)

    def is_predicate(self, head: str) -> bool:
        """A head has its full name, and `predicates` are written as they can be at the hole."""
        return any(f".{head}".endswith(f".{name}") for name in self.predicates)

    def unused_name(self, stem: str) -> str:
        taken = {x.name for x in self.locals}
        names = (f"{stem}{number or ''}" for number in range(len(taken) + 1))
        return next(name for name in names if name not in taken)

    def for_simp(self, names: Iterable[str]) -> tuple[str, ...]:
        """Those that `simp` does not unfold without end."""
        endless = {d.name for d in self.definitions if d.endless}
        return tuple(name for name in names if name not in endless)


Tag = Literal[
    "unknown_identifier", "unsolved_goals", "timeout", "sorry", "syntax", "forbidden", "crash",
    "error", "gate", "section_variable",
]  # fmt: skip


class Verdict(Message):
    """The screen's word on one candidate. With no `tag`, it closed the hole."""

    candidate: str
    tag: Tag | None = None
    message: str = ""
    goals: tuple[str, ...] = ()
    """The goals that it left, or those at the step that failed."""
    rests_on: tuple[str, ...] = ()
    """The declarations that it cites and that rest on a `sorry`."""
    sketch: str | None = None
    """The candidate with each failing step turned into a hole."""
    deprecations: tuple[str, ...] = ()
    """Lean's warnings that something in it is deprecated."""
    line: int = 0
    """Of its error, within the candidate."""

    @property
    def is_complete(self) -> bool:
        """It closes the hole, and cites no open one."""
        return not (self.tag or self.rests_on)


class Gap(Message):
    """A `sorry` in a candidate, and what the search made of it."""

    line: int
    goals: tuple[str, ...]
    proof: str | None = None
    counterexample: str | None = None


class Counterexample(Message):
    goal: int
    values: tuple[tuple[str, str], ...]
    proof: str
    claim: str = ""
    """The goal as a closed statement, where the back end has to write it out."""
    checks: tuple[GateCheck, ...] = ()
    """Those that the gate made, once it has accepted the proof."""

    def __str__(self) -> str:
        values = ", ".join(f"{name} = {value}" for name, value in self.values)
        return f"false for {values}" if values else "the statement is false as it stands"


def is_among(name: str, names: Collection[str]) -> bool:
    """These may be in full, or only last parts."""
    return name in names or name.rpartition(".")[2] in names


class Dependency(Message):
    """A `sorry` that a declaration rests on.

    It has no position if it stands for an error, or if the gate knows only its holder.
    """

    holder: str
    module: str
    position: tuple[int, int] | None
    imported: bool
    inherited: bool
    """The declaration rested on it before it was patched."""
    only_holes: bool = False
    """Without a position: it stands for all the holes of its holder, and for nothing else."""

    def is_new(self, known: Collection[str]) -> bool:
        """Unless it is inherited, or its holder is among those `known`."""
        return not self.inherited and not is_among(self.holder, known)


Rejection = Tag | Literal["statement", "axiom", "kernel", "bad_statement"]
BAD_STATEMENT = "the statement cannot be used"


class Ruling(Message):
    """The gate's word on one proof. With no `fault`, it is accepted."""

    fault: str | None = None
    cause: Rejection | None = None
    """Of a whole file's first fault: the tag of Lean's error, or the check that it failed."""
    axioms: tuple[str, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    checks: tuple[GateCheck, ...] = ()
    """Those that the accepted proof passed."""


class LineColumn(Message):
    line: int
    column: int


class LeanMessage(Message):
    """One of Lean's messages, as its REPL writes them."""

    severity: Literal["error", "warning", "info"]
    pos: LineColumn
    end_pos: LineColumn | None = Field(None, serialization_alias="endPos")
    data: str


class Sorry(Message):
    pos: LineColumn
    end_pos: LineColumn = Field(serialization_alias="endPos")
    goal: str


class FileRuling(Ruling):
    """On a whole file. The messages and the `sorry`s are there only if they were asked for."""

    seconds: float = 0.0
    """With those of the steps that it shares with others."""
    messages: tuple[LeanMessage, ...] = ()
    """Lean's, and an error for each fault that only the gate finds."""
    sorries: tuple[Sorry, ...] = ()
