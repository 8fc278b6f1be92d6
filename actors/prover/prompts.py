"""Fills the prompt templates with what a model needs to see, within a budget of tokens."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path

from actors.llm.templates import BYTES_PER_TOKEN, Templates
from messages.lean import BrokenProof, Lemma, Verdict
from messages.pool import Surroundings
from messages.prover.events import Branch, LemmasFound, StepOutcome, search_label
from messages.prover.state import State

FAILURES = 3
MEMORY = 10
LEMMAS = 8


@dataclass(frozen=True)
class PromptVariables:
    """The variables of every template. docs/models.md describes them."""

    role: str
    header: str
    statement: str
    tools: bool = False
    search: bool = False
    strategy: str = ""
    definitions: tuple[str, ...] = ()
    above: str = ""
    declaration: str = ""
    whole: bool = True
    goals: tuple[str, ...] = ()
    lemmas: tuple[Lemma, ...] = ()
    nearest: tuple[LemmasFound, ...] = ()
    failures: tuple[Verdict, ...] = ()
    tried: tuple[str, ...] = ()
    looked_up: tuple[str, ...] = ()
    advice: str = ""
    sketch: str = ""
    open_goals: tuple[str, ...] = ()
    proved: tuple[StepOutcome, ...] = ()
    banned: tuple[str, ...] = ()
    broken: BrokenProof | None = None
    seen: tuple[str, ...] = ()
    alteration: str = ""
    is_step: bool = False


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


def _written(state: State, since: int = 0) -> list[Verdict]:
    """On the failed candidates that the model or the user wrote."""
    symbolic = {a.text for a in state.attempts if a.method in ("closers", "induction", "library")}
    symbolic |= {search_label(attempt.method) for attempt in state.attempts}
    failed = (verdict for verdict in state.verdicts[since:] if verdict.tag)
    return list({v.candidate: v for v in failed if v.candidate not in symbolic}.values())


def _lemmas(state: State) -> tuple[Lemma, ...]:
    """Those that are near a wrong name are shown beside that."""
    near = {lemma.name for found in state.nearest for lemma in found.lemmas}
    unwanted = near.union(state.settings.policy.ban)
    useful = (x for x in state.lemmas if not x.is_instance and x.name not in unwanted)
    return tuple(sorted(useful, key=lambda lemma: -lemma.score)[:LEMMAS])


def brief(state: State, role: str, place: Surroundings) -> PromptVariables:
    goals, written = state.task.hole.goals, _written(state)
    rest = place.declaration[len(place.before) :]
    whole = bool(re.search(r":=\s*(by)?\s*$", place.before)) and rest.strip() in ("sorry", "admit")
    whole = whole and not re.search(r":=\s*by\s+\S", place.before)
    statement = place.comment + place.declaration if whole else as_theorem(goals[0])
    posed = state.task.posed if whole else None
    shown = f"{posed.header}{posed.statement}" if posed else place.above
    best = None if state.sketch and state.sketch.is_refuted else state.sketch
    return PromptVariables(
        role=role,
        tools=state.settings.calls.tools,
        search=state.settings.search,
        strategy=state.strategy,
        header=posed.header if posed else place.header,
        definitions=tuple(text for text in place.definitions if text not in shown),
        above="" if posed else place.above,
        declaration=f"{place.before}/- the hole -/ {rest}",
        statement=posed.statement if posed else statement,
        whole=whole,
        goals=goals,
        lemmas=_lemmas(state),
        nearest=state.nearest[-FAILURES:],
        failures=tuple(written[-FAILURES:]),
        tried=tuple(map(_gist, written[:-FAILURES]))[-MEMORY:],
        looked_up=state.looked_up[-MEMORY:],
        advice=state.advice,
        sketch=best.text if best else "",
        open_goals=best.goals if best else (),
        proved=tuple(step for step in state.past_steps if step.proof),
        banned=state.settings.policy.ban,
        broken=state.task.hole.broken,
        alteration=next((each.alteration for each in state.branches if each.alteration), ""),
    )


def news(state: State, role: str, place: Surroundings, branch: int) -> str:
    """What has happened since the model last spoke, in the branch that goes on."""
    given, told = brief(state, role, place), state.told
    own = state.branches[branch] if state.branches else Branch(entries=())
    written = sorted(
        _written(state, told.verdicts), key=lambda v: v.candidate not in own.candidates
    )
    is_sketch_new = state.sketch != told.sketch and given.sketch not in own.verbatim
    fresh = replace(
        given,
        lemmas=tuple(lemma for lemma in given.lemmas if lemma.name not in told.lemmas),
        nearest=state.nearest[told.nearest :][-FAILURES:],
        failures=tuple(written[:FAILURES]),
        tried=tuple(map(_gist, written[FAILURES:]))[:MEMORY],
        looked_up=(),
        advice=state.advice if state.advice != told.advice else "",
        sketch=given.sketch if is_sketch_new else "",
        open_goals=given.open_goals if state.sketch != told.sketch else (),
        proved=tuple(step for step in state.past_steps[told.steps :] if step.proof),
        broken=None,
        seen=own.verbatim,
        alteration=own.alteration,
        is_step=not state.trunk,
    )
    return render("next", fresh, state.settings.prompts, state.settings.calls.prompt_tokens)


def for_evaluation(state: State) -> tuple[str, str]:
    """The system text and the prompt. Nothing of the problem is ever cut."""
    assert state.task.posed
    given = vars(PromptVariables(role="evaluate", **dict(state.task.posed)))
    own = state.settings.prompts
    name = "prove" if "prove.jinja" in own and "evaluate.jinja" not in own else "evaluate"
    return TEMPLATES.fill("system", given, own), TEMPLATES.fill(name, given, own)


def _halved(given: PromptVariables) -> list[PromptVariables]:
    """Ways to say less, the least harmful first. The goal itself is never cut."""
    commands = given.above.split("\n\n")
    above = "\n\n".join(commands[(len(commands) + 1) // 2 :])
    clipped = tuple(
        v.model_copy(update={"message": v.message[: max(200, len(v.message) // 2)]})
        for v in given.failures
    )
    return [
        replace(given, above=above if len(commands) > 4 else given.above),
        replace(given, looked_up=given.looked_up[(len(given.looked_up) + 1) // 2 :]),
        replace(given, lemmas=given.lemmas[: max(4, len(given.lemmas) // 2)]),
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
