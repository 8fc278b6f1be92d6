"""What the MCP tools return: the fields of `--json` that an agent needs, with columns from 1."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import BaseModel

from lean_pool.review.findings import Finding
from messages import lean, results

MAX_ITEMS, MAX_TEXT, MAX_DECLARATION = 40, 1500, 8000


def clipped(text: str) -> str:
    """From its middle, since a goal's target comes last."""
    half = MAX_TEXT // 2
    return text if len(text) <= MAX_TEXT else f"{text[:half]}\n…\n{text[-half:]}"


def shortened(finding: Finding) -> Finding:
    return finding.model_copy(update={"consequences": finding.consequences[:MAX_ITEMS]})


def _goals(goals: Sequence[str]) -> list[str]:
    return [clipped(goal) for goal in goals[:8]]


class Result(BaseModel):
    """`replacement` is the exact text for the span from `line`, `column` up to the end's."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    declaration: str
    status: results.Status
    proof: str | None
    proved_by: results.Author | None
    replacement: str | None
    reason: str
    depends_on: list[str]
    axioms: list[str]
    error: str | None
    sketch: str | None
    open_goals: list[str]
    lemmas: list[str]
    tokens_before: int | None
    tokens_after: int | None
    heartbeats_before: int | None
    heartbeats_after: int | None

    @classmethod
    def of(cls, result: results.Result) -> Self:
        changes = {
            "column": result.column + 1,
            "end_column": (result.end_column or 0) + 1,
            "error": result.error and clipped(result.error),
            "reason": clipped(result.reason),
            "open_goals": _goals(result.open_goals),
        }
        return cls(**result.model_dump() | changes)


class Results(BaseModel):
    summary: str
    results: list[Result]
    left_out: int
    """Results beyond those listed. The job's folder has them all."""
    problems: list[str]
    written: bool
    timed_out: bool
    job: str


class Hole(BaseModel):
    line: int
    column: int
    declaration: str
    goals: list[str]
    obstacle: str | None

    @classmethod
    def of(cls, hole: lean.Hole) -> Self:
        return cls(**hole.model_dump() | {"column": hole.column + 1, "goals": _goals(hole.goals)})


class Error(BaseModel):
    line: int
    column: int
    message: str


class Holes(BaseModel):
    holes: list[Hole] = []
    definitions: list[str] = []
    errors: list[Error] = []
    left_out: int = 0
    timed_out: bool = False


class Said(BaseModel):
    line: int | None
    """Within the snippet. Goals that are left at its end have none."""
    message: str

    @classmethod
    def all(cls, problems: Sequence[lean.Problem]) -> list[Self]:
        return [cls(line=p.line or None, message=clipped(p.text)) for p in problems[:MAX_ITEMS]]


class Check(BaseModel):
    candidate: str
    status: Literal["solved", "sorry_decreased", "rejected"]
    proof: str | None
    reason: str
    message: str
    goals: list[str]
    depends_on: list[str]
    axioms: list[str]
    errors: list[Said]
    suggestions: list[Said]
    sorries: list[lean.Gap]

    @classmethod
    def of(cls, check: results.CandidateResult) -> Self:
        gaps = check.sorries[:MAX_ITEMS]
        changes = {
            "message": clipped(check.message),
            "goals": _goals(check.goals),
            "errors": Said.all(check.errors),
            "suggestions": Said.all(check.suggestions),
            "sorries": [gap.model_copy(update={"goals": tuple(_goals(gap.goals))}) for gap in gaps],
        }
        return cls(**check.model_dump() | changes)


class Checks(BaseModel):
    results: list[Check] = []
    timed_out: bool = False


class Lemma(BaseModel):
    name: str
    type: str
    unproved: bool
    """It rests on a `sorry`."""

    @classmethod
    def of(cls, lemma: lean.Lemma) -> Self:
        return cls(name=lemma.name, type=clipped(lemma.type), unproved=lemma.rests_on_sorry)


class Declaration(BaseModel):
    text: str | None = None
    nearest: list[Lemma] = []
    timed_out: bool = False


class Lemmas(BaseModel):
    results: list[Lemma] = []
    timed_out: bool = False


class Verification(BaseModel):
    accepted: bool = False
    reason: str = ""
    axioms: list[str] = []
    findings: list[Finding] = []
    warning: str = ""
    timed_out: bool = False
