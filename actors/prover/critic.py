"""Critic: classifies failures, and says who should deal with them."""

import re
from collections import Counter

from actors.prover import plan
from actors.prover.consult import consult
from actors.prover.context import ProverContext
from actors.runtime.turn import TurnResult
from messages.lean import Verdict
from messages.prover import events as e
from messages.settings import Role
from messages.tactics import unknown_name

ALIKE = 3
"""More failures of one kind than this go to the Coordinator."""
ADVICE_LENGTH = 1000

MISMATCH = re.compile(r"(?i)\A[^\n]*type mismatch")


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


async def diagnose(context: ProverContext) -> TurnResult:
    state = context.state
    failures = tuple(classify(verdict) for verdict in state.undiagnosed)
    asked = {found.instead_of for found in state.nearest}
    names = dict.fromkeys(filter(None, (unknown_name(v.message) for v in state.undiagnosed)))
    unknown = tuple(name for name in names if name not in asked)
    counts = Counter(state.failures + failures)
    commonest = max(failures, key=counts.__getitem__, default=None)
    escalated = (
        (commonest is not None and counts[commonest] > ALIKE)
        or state.idle_iterations > 0
        or plan.is_exhausted(state)
        or plan.untried_sketch(state) is not None
    )
    advice = ""
    repeats = bool(failures) and state.idle_iterations == 1
    if repeats and context.may_consult and "critic" not in state.consulted:
        advice = "".join((await consult(context, "critique"))[0])[:ADVICE_LENGTH]
    context.record(
        e.Diagnosed(failures=failures, unknown=unknown, advice=advice, escalated=escalated)
    )
    designated: Role = "coordinator" if escalated else "search" if unknown else "tactic"
    return TurnResult(e.Diagnosis(failure=commonest), designated)
