"""What the Python client returns. In a notebook each shows as HTML, with all its text escaped."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Literal, overload

from messages import results
from messages.base import Message
from messages.lean import BackendName, GateCheck
from proofhive.render.results import describe, details, place
from proofhive.render.tally import Scores

SHOWN = 200
COLOURS = {"solved": "#1a7f37", "accepted": "#1a7f37", "sorry_decreased": "#9a6700"}


def _table(rows: Iterable[tuple[str, str, str]], caption: str = "") -> str:
    """Each row is a name, a status and some Lean. The classes keep MathJax off any `$`."""
    cell = '<td style="text-align:left;vertical-align:top">'
    lines = [
        f"<tr>{cell}{escape(name)}</td>"
        f'{cell}<b style="color:{COLOURS.get(status, "#cf222e")}">{escape(status)}</b></td>'
        f'{cell}<pre style="margin:0">{escape(detail)}</pre></td></tr>'
        for name, status, detail in rows
    ]
    below = f'<caption style="caption-side:bottom">{escape(caption)}</caption>' if caption else ""
    return f'<table class="tex2jax_ignore mathjax_ignore">{below}{"".join(lines)}</table>'


class Result(results.Result):
    """One hole's outcome, with the fields that `proofhive prove --json` prints."""

    @property
    def solved(self) -> bool:
        return self.status == "solved"

    def _row(self) -> tuple[str, str, str]:
        name = f"{self.name or self.declaration} ({place(self)})"
        return name, self.status, "\n".join(details(self))

    def __str__(self) -> str:
        return describe(self)

    def _repr_html_(self) -> str:
        return _table([self._row()])


@dataclass(frozen=True, repr=False)
class Results(Sequence[Result]):
    """A job's results: a sequence with one for each hole."""

    job: str
    folder: Path
    holes: tuple[Result, ...]
    texts: Mapping[str, str]
    """With the proofs in, by file, or by `FILE:ROW`. One that got no proof is left out."""
    problems: tuple[str, ...]
    """Bad input that the rest of the job went on without."""
    solved: bool
    """Whether the job ran to its end, met no problem, and left no hole."""
    scores: Scores
    """Of the rows of data sets, and of texts."""
    summary: str

    @property
    def pass_at(self) -> Mapping[int, float]:
        return {each.k: each.rate for each in self.scores.pass_at}

    @property
    def status(self) -> results.Status:
        return self._only().status

    @property
    def proof(self) -> str | None:
        return self._only().proof

    def _only(self) -> Result:
        if len(self.holes) != 1:
            raise ValueError(f"There are {len(self.holes)} holes; take one, as in results[0].")
        return self.holes[0]

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | Sequence[Result]:
        return self.holes[index]

    def __iter__(self) -> Iterator[Result]:
        return iter(self.holes)

    def __len__(self) -> int:
        return len(self.holes)

    def _caption(self) -> str:
        cut = [f"The first {SHOWN} are shown."] if len(self) > SHOWN else []
        return " ".join([self.summary, *cut, *self.problems[:SHOWN]])

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.holes[:SHOWN]), self._caption()])

    def _repr_html_(self) -> str:
        return _table((result._row() for result in self.holes[:SHOWN]), self._caption())


class Check(results.CandidateResult):
    """Lean's word on one candidate. Only the gate makes it `solved` or `sorry_decreased`."""

    def _repr_html_(self) -> str:
        detail = "\n".join(filter(None, (self.message, *self.goals, *self.depends_on)))
        return _table([(self.candidate, self.status, detail)])


class Verification(Message):
    accepted: bool
    reason: str
    axioms: tuple[str, ...]
    sandboxed: bool
    backend: BackendName = "native"
    checks: tuple[GateCheck, ...] = ()
    warning: str = ""
    """Why even an accepted file may be wrong."""

    def __bool__(self) -> bool:
        return self.accepted

    def __str__(self) -> str:
        if not self.accepted:
            return f"rejected: {self.reason}"
        axioms = f", with the axioms {', '.join(self.axioms)}" if self.axioms else ""
        return f"accepted{axioms}" + (f"; but {self.warning}" if self.warning else "")

    def _repr_html_(self) -> str:
        status = "accepted" if self.accepted else "rejected"
        return _table([("verify", status, str(self).removeprefix(status).lstrip(":,; "))])


@dataclass(frozen=True)
class Event:
    """A `result` is final. A `problem` is bad input, and a `remark` a fault that was mended."""

    kind: Literal["result", "progress", "problem", "remark"]
    message: str
    result: Result | None = None
