"""Fills the prompt templates with what a model needs to see, within a budget of tokens."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path

from actors.llm.templates import BYTES_PER_TOKEN, Templates
from messages.lean import BrokenProof, Lemma, Verdict
from messages.pool import Surroundings
from messages.prover.events import LemmasFound, StepOutcome, search_label
from messages.prover.state import State

FAILURES = 3
MEMORY = 10


@dataclass(frozen=True)
class PromptVariables:
    """The variables of every template. docs/models.md describes them."""

    role: str
    tools: bool
    strategy: str
    header: str
    definitions: tuple[str, ...]
    above: str
    declaration: str
    statement: str
    whole: bool
    goals: tuple[str, ...]
    lemmas: tuple[Lemma, ...]
    nearest: tuple[LemmasFound, ...]
    failures: tuple[Verdict, ...]
    tried: tuple[str, ...]
    advice: str
    sketch: str
    open_goals: tuple[str, ...]
    proved: tuple[StepOutcome, ...]
    banned: tuple[str, ...]
    broken: BrokenProof | None


TEMPLATES = Templates(
    Path(__file__).with_name("templates"), [f.name for f in fields(PromptVariables)]
)


def as_theorem(goal: str) -> str:
    """A goal as Lean prints it, written as a theorem: the form that prover models know."""
    context, _, target = goal.rpartition("⊢ ")
    entries = [" ".join(entry.split()) for entry in re.split(r"\n(?=\S)", context.strip())]
    binders = [
        f"[{entry.partition(' : ')[2]}]" if entry.startswith("inst") else f"({entry})"
        for entry in entries
        if " : " in entry
    ]
    return f"{' '.join(['theorem goal', *binders])} :\n    {target} := by\n  sorry"


def _gist(verdict: Verdict) -> str:
    candidate, message = (" ".join(text.split()) for text in (verdict.candidate, verdict.message))
    return f"{candidate[:120]} -- {message[:120]}"


def brief(state: State, role: str, place: Surroundings, *, tools: bool) -> PromptVariables:
    goals = state.task.hole.goals
    symbolic = {a.text for a in state.attempts if a.method in ("closers", "induction", "library")}
    symbolic |= {search_label(attempt.method) for attempt in state.attempts}
    failed = [verdict for verdict in state.verdicts if verdict.tag]
    written = list({v.candidate: v for v in failed if v.candidate not in symbolic}.values())
    rest = place.declaration[len(place.before) :]
    whole = bool(re.search(r":=\s*(by)?\s*$", place.before)) and rest.strip() in ("sorry", "admit")
    whole = whole and not re.search(r":=\s*by\s+\S", place.before)
    notes = [f"{a.text[:120]} -- {a.explanation[:120]}" for a in state.noted]
    best = None if state.sketch and state.sketch.is_refuted else state.sketch
    return PromptVariables(
        role=role,
        tools=tools,
        strategy=state.strategy,
        header=place.header,
        definitions=tuple(text for text in place.definitions if text not in place.above),
        above=place.above.replace(place.header, "", 1).strip(),
        declaration=f"{place.before}/- the hole -/ {rest}",
        statement=place.declaration if whole else as_theorem(goals[0]),
        whole=whole,
        goals=goals,
        lemmas=tuple(x for x in state.lemmas if x.name not in state.settings.policy.ban),
        nearest=state.nearest[-FAILURES:],
        failures=tuple(written[-FAILURES:]),
        tried=(*map(_gist, written[:-FAILURES]), *notes)[-MEMORY:],
        advice=state.advice,
        sketch=best.text if best else "",
        open_goals=best.goals if best else (),
        proved=tuple(step for step in state.past_steps if step.proof),
        banned=state.settings.policy.ban,
        broken=state.task.hole.broken,
    )


def _halved(given: PromptVariables) -> list[PromptVariables]:
    """Ways to say less, the least harmful first. The goal itself is never cut."""
    lines = given.above.split("\n")
    above = "\n".join(lines[(len(lines) + 1) // 2 :])
    clipped = tuple(
        v.model_copy(update={"message": v.message[: max(200, len(v.message) // 2)]})
        for v in given.failures
    )
    return [
        replace(given, above=above if len(lines) > 8 else given.above),
        replace(given, lemmas=given.lemmas[: max(6, len(given.lemmas) // 2)]),
        replace(given, failures=given.failures[-1:], tried=given.tried[-3:]),
        replace(given, above=above),
        replace(given, failures=clipped),
        replace(given, lemmas=given.lemmas[: len(given.lemmas) // 2], tried=()),
        replace(given, sketch="", open_goals=(), proved=(), declaration=""),
        replace(given, definitions=given.definitions[: len(given.definitions) // 2]),
        replace(given, failures=(), nearest=()),
    ]


def render(name: str, given: PromptVariables, own: Mapping[str, str], tokens: int) -> str:
    while True:
        text = TEMPLATES.tidy(name, vars(given), own)
        smaller = next((each for each in _halved(given) if each != given), None)
        if len(text.encode()) <= tokens * BYTES_PER_TOKEN or not smaller:
            return text
        given = smaller
