"""Critic: classifies failures, and says who should deal with them."""

import re
from collections import Counter
from collections.abc import Iterable

from actors.prover import sketches
from actors.prover.consult import consult
from actors.prover.context import ProverContext
from actors.runtime.turn import TurnResult
from messages.lean import Verdict
from messages.prover import events as e
from messages.prover.state import State
from messages.settings import Role
from messages.tactics import NAME, unknown_name

ALIKE = 3
"""More failures of one kind than this go to the Coordinator."""
ADVICE_LENGTH = 1000
VARIABLE_LENGTH = 2
"""An unknown name that is no longer was meant for a variable, and no lemma can replace it."""

MISMATCH = re.compile(r"(?i)\A[^\n]*type mismatch")
# Where such a message shows the function whose argument is wrong, or else the term that is.
APPLIED = re.compile(rf"in the application\s+@?({NAME.pattern})")
GIVEN = re.compile(rf"[^\n]*\n\s+@?({NAME.pattern})")


def classify(verdict: Verdict) -> e.Failure:
    """By the tag that Lean put on its message. Lean has none for a type mismatch."""
    match verdict.tag:
        case "unknown_identifier" | "unsolved_goals" | "timeout" | "sorry" as failure:
            return failure
        case "error" if MISMATCH.match(verdict.message):
            return "type_mismatch"
        case "error":
            return "unknown_identifier" if unknown_name(verdict.message) else "tactic_failed"
        case _:
            return "other"


def mismatched_lemma(state: State, verdict: Verdict) -> str | None:
    """The lemma at the head of the term whose type was wrong, if the candidate cites it."""
    if not MISMATCH.match(verdict.message):
        return None
    found = APPLIED.search(verdict.message) or GIVEN.match(verdict.message)
    local = {x.name for x in state.goal.locals} if state.goal else set()
    is_cited = found and found[1] in NAME.findall(verdict.candidate)
    return found[1] if found and is_cited and found[1].partition(".")[0] not in local else None


def _new_names(state: State, names: Iterable[str | None]) -> tuple[str, ...]:
    asked = {*state.unknown, *state.mismatched, *(found.instead_of for found in state.nearest)}
    return tuple(name for name in dict.fromkeys(names) if name and name not in asked)


def _diagnosis(state: State, commonest: e.Failure | None) -> e.Diagnosis:
    verdicts, report = state.undiagnosed, state.report or e.Report(failures=0)
    unfinished = (v.candidate for v in verdicts if v.tag == "unsolved_goals")
    unknown = filter(None, (unknown_name(v.message) for v in verdicts))
    return e.Diagnosis(
        failure=commonest,
        unknown=_new_names(state, (name for name in unknown if len(name) > VARIABLE_LENGTH)),
        mismatched=_new_names(state, (mismatched_lemma(state, v) for v in verdicts)),
        promising=tuple(text for text in unfinished if text in state.settings.tries),
        faulty=report.crashing,
        is_too_narrow=report.ran_dry,
    )


async def diagnose(context: ProverContext) -> TurnResult:
    state = context.state
    failures = tuple(classify(verdict) for verdict in state.undiagnosed)
    counts = Counter(state.failures + failures)
    commonest = max(failures, key=counts.__getitem__, default=None)
    diagnosis = _diagnosis(state, commonest)
    escalated = (
        (commonest is not None and counts[commonest] > ALIKE)
        or state.idle_iterations > 0
        or not state.planned
        or sketches.untried(state) is not None
    )
    repeats = bool(failures) and state.idle_iterations == 1
    if repeats and context.may_consult and "critic" not in state.consulted:
        advice = "".join(await consult(context, "critique"))[:ADVICE_LENGTH]
        diagnosis = diagnosis.model_copy(update={"advice": advice})
    context.record(e.Diagnosed(failures=failures, escalated=escalated))
    for_search = diagnosis.unknown or diagnosis.mismatched
    designated: Role = "coordinator" if escalated else "search" if for_search else "tactic"
    return TurnResult(diagnosis, designated)
