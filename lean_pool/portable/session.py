"""The Lean that screens for one set of imports, and the files that it holds."""

import functools
from collections import OrderedDict
from dataclasses import dataclass, field
from pathlib import Path

from lean_pool.backend.memory import OpenFile
from lean_pool.backend.process import Kills
from lean_pool.backend.residents import Stamps
from lean_pool.portable.constants import Constant
from lean_pool.portable.goals import PrintedGoal
from lean_pool.portable.index import Index
from lean_pool.portable.premises import Statement
from lean_pool.portable.runner import LeanRunner, Server
from lean_pool.portable.survey import Surveyed, survey
from lean_pool.project.import_cache import imported_files
from lean_pool.project.sandbox import Sandbox
from lean_pool.text.header import reads_files
from lean_pool.text.patcher import as_lean_reads
from messages.lean import Source

MAX_FILES = 64
SERVER, STATEMENTS_STAND_ALONE = "server", "statements stand alone"


@dataclass
class HeldFile:
    """What has been learned about a file. Constants and statements are by their names."""

    file: OpenFile
    surveyed: Surveyed
    skips_proofs: bool
    """The proofs above a hole are replaced by `sorry`, which makes Lean many times faster."""
    constants: dict[str, Constant] = field(default_factory=dict)
    statements: dict[str, Statement | None] = field(default_factory=dict)
    roots: dict[tuple[int, int], PrintedGoal] = field(default_factory=dict)
    """By the numbers of the hole and of its goal."""
    parses: dict[tuple[int, str], bool] = field(default_factory=dict)
    """By the number of syntax definitions above, and the tactic."""


class Session:
    def __init__(self, source: Source, kills: Kills, sandbox: Sandbox) -> None:
        self._source, self._kills, self._sandbox = source, kills, sandbox
        kind = LeanRunner if SERVER in source.workspace.lacks else Server
        self.runner = kind(source, kills, sandbox)
        self.files: OrderedDict[str, HeldFile] = OrderedDict()
        self.elaborated: str | None = None
        """The text above a hole that the server has elaborated."""
        self.is_warm = False
        listed = imported_files(source.workspace).items()
        self._imports = Stamps(Path(at, name) for at, names in listed for name in names)

    @functools.cached_property
    def index(self) -> Index:
        return Index(self._source)

    @property
    def alive(self) -> bool:
        """A server that ends is started again, and the files stay."""
        return True

    def is_stale(self) -> bool:
        return self._imports.changed()

    def private_mb(self) -> float:
        return self.runner.private_mb()

    def close(self) -> None:
        self.runner.close()
        if "index" in vars(self):
            self.index.close()

    def open(
        self, key: str, source: Source, up_to: int | None = None, seconds: float | None = None
    ) -> HeldFile:
        if key not in self.files:
            if reads_files(source.text) and up_to is None:  # The server would not read them again.
                self.runner.close()
                self.elaborated, self.is_warm = None, False
            runner = LeanRunner(source, self._kills, self._sandbox)
            runner.memory_mb = self.runner.memory_mb
            surveyed = survey(runner, as_lean_reads(source.text), up_to=up_to, seconds=seconds)
            file = OpenFile(key, source, surveyed.survey)
            self.files[key] = HeldFile(file, surveyed, may_skip_proofs(source))
            if len(self.files) > MAX_FILES:
                self.files.popitem(last=False)
        self.files.move_to_end(key)
        return self.files[key]

    def open_sketch(
        self, base: HeldFile, number: int, sketch: str, seconds: float | None = None
    ) -> HeldFile:
        source = base.file.with_sketch(number, sketch)
        return self.open(source.digest(), source, base.surveyed.offsets[number], seconds)


def may_skip_proofs(source: Source) -> bool:
    """Before 4.12, a theorem takes in the section's variables that its proof uses."""
    return STATEMENTS_STAND_ALONE not in source.workspace.lacks or "variable" not in source.text
