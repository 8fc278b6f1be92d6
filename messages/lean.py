"""What Lean is given, and what it says about files, goals and candidates."""

import hashlib
from typing import Literal

from messages.base import Message

UNNAMED = "_stdin"
"""The module of a file that nothing can import."""


class Toolchain(Message):
    root: str
    version: str
    build: str
    """Changes when the toolchain is replaced."""


class Workspace(Message):
    """How a file is compiled."""

    toolchain: Toolchain
    worker: tuple[str, ...]
    """The command that starts the worker."""
    folder: str
    cache: str
    """Where lemma indexes are kept for this toolchain."""
    environment: dict[str, str]
    options: tuple[tuple[str, str], ...] = ()
    dynlibs: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()

    def libraries(self) -> list[str]:
        """The folders that imports are found in, beyond the toolchain's own."""
        folders = self.environment.get("LEAN_PATH", "").split(":")
        return [path for path in folders if path and path != f"{self.toolchain.root}/lib/lean"]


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
    obstacle: Literal["data_hole", "true_placeholder_goal", "unreachable"] | None = None
    detail: str = ""


class Place(Message):
    """A hole, by its number in a source once some sketches have been written into that."""

    source: str
    hole: int
    sketches: tuple[tuple[int, str], ...] = ()


class Problem(Message):
    line: int
    text: str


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


class Local(Message):
    name: str
    is_proof: bool
    head: str
    constructors: tuple[int, ...]
    recursive: bool
    in_target: bool
    scrutinised: bool


class Definition(Message):
    name: str
    weight: float
    recursive: bool
    is_local: bool
    in_target: bool
    indirect: bool


class Call(Message):
    function: str
    text: str
    recursive: bool
    nested: bool


class Shape(Message):
    """A goal's outline. worker/Hive/Shape.lean says what each field means."""

    head: str
    carrier: str = ""
    congruent: bool = False
    binders: tuple[str, ...] = ()
    locals: tuple[Local, ...] = ()
    renames: tuple[str, ...] = ()
    definitions: tuple[Definition, ...] = ()
    calls: tuple[Call, ...] = ()
    conditions: tuple[str, ...] = ()
    splits_target: bool = False
    splits_hypotheses: tuple[str, ...] = ()


Tag = Literal[
    "unknown_identifier", "unsolved_goals", "timeout", "sorry", "syntax", "forbidden", "crash",
    "error", "gate",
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


class Counterexample(Message):
    goal: int
    values: tuple[tuple[str, str], ...]
    proof: str

    def __str__(self) -> str:
        values = ", ".join(f"{name} = {value}" for name, value in self.values)
        return f"false for {values}" if values else "the statement is false as it stands"


class Dependency(Message):
    """A `sorry` that a declaration rests on. One that stands for an error has no position."""

    holder: str
    module: str
    position: tuple[int, int] | None
    imported: bool
    inherited: bool
    """The declaration rested on it before it was patched."""


class Ruling(Message):
    """The gate's word on one proof. With no `fault`, it is accepted."""

    fault: str | None = None
    axioms: tuple[str, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
