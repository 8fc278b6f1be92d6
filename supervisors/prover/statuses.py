"""Gives each hole its status, from its run and from the gate's ruling on all patches. Pure."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from messages.lean import Dependency, Hole, Ruling, is_among
from messages.pool import Sketch, Survey
from messages.prover.events import Scored
from messages.prover.state import State
from messages.results import Result, Status
from messages.tactics import gist
from messages.targets import Row, Target
from supervisors.prover.stop_rules import explain

OBSTACLES = ("true_placeholder_goal", "data_hole", "not_repairable", "hidden_sorry")
USEFUL_LEMMAS = 5
REASON_LENGTH = 3000
# The ranker gives less to a lemma that shares only common symbols with the goal.
USEFUL_SCORE = 0.65

Known = Mapping[str, Sequence[Result]]
"""Results by module."""


def untried(job: str, file: str, hole: Hole) -> Result:
    """The result for a hole with an obstacle."""
    refused = hole.obstacle in OBSTACLES
    detail = hole.detail or "Lean never reaches this hole"
    reason = hole.obstacle if hole.obstacle and refused else f"lean: {detail}"
    if hole.doubt and not hole.hint:
        reason += f": {hole.doubt}, so the text is left as it is"
    elif hole.obstacle == "not_repairable":
        reason += ": the error is in a statement or a definition, and not in a proof"
        reason += f"; write {hole.hint}" if hole.hint else ""
    elif hole.obstacle == "hidden_sorry":
        reason += ": a tactic or a macro here stands for a `sorry`; write `sorry` in its place"
    return Result(
        job=job,
        file=file,
        line=hole.line,
        column=hole.column,
        declaration=hole.declaration,
        status="refused" if refused else "error",
        reason=reason,
        **_error(hole),
    )


def _error(hole: Hole) -> dict[str, Any]:
    """The one that a repair met."""
    if hole.broken:
        return {"error": hole.broken.error, "error_line": hole.broken.error_line}
    is_error = hole.obstacle == "not_repairable"
    return {"error": hole.detail, "error_line": hole.line} if is_error else {}


def in_row(result: Result, target: Target) -> Result:
    """With what it takes to find its target."""
    about: dict[str, Any] = {"file": target.file, "backend": target.source.workspace.backend}
    if row := target.row:
        about |= {"row": row.number, "name": row.name, "split": row.split, "attempt": row.attempt}
    return result.model_copy(update=about)


def unfit(row: Row | None, survey: Survey) -> dict[str, str] | None:
    """Why a data set's problem is not the one that it is meant to be, if it is not."""
    if not row or row.whole:
        return None
    for hole in survey.holes:
        if hole.obstacle == "data_hole":
            reason = f"data_hole: the row's answer `{hole.declaration}` is still a `sorry`"
            return {"status": "refused", "reason": reason}
    for error in survey.errors:
        return {"status": "error", "reason": f"lean: line {error.line}: {error.text}"}
    return None


def _best_sketch(state: State) -> Sketch | None:
    if state.best_sketch or state.task.hole.broken:
        return state.sketch
    false = {step.step.hole.goals[0] for step in state.past_steps if step.counterexample}
    salvaged = [v for v in state.verdicts if v.sketch and false.isdisjoint(v.goals)]
    fewest = min(reversed(salvaged), key=lambda verdict: len(verdict.goals), default=None)
    return Sketch(text=fewest.sketch or "", goals=fewest.goals) if fewest else state.partial


def _help(state: State) -> dict[str, Any]:
    """What a run that failed has found."""
    sketch = _best_sketch(state)
    sketch = None if sketch and sketch.is_refuted else sketch
    likely = (x for x in state.lemmas if x.score >= USEFUL_SCORE)
    return {
        "sketch": sketch and sketch.text,
        "open_goals": sketch.goals if sketch else state.task.hole.goals,
        "lemmas": tuple(x.name for x in likely if not x.rests_on_sorry)[:USEFUL_LEMMAS],
    }


def partial_proof(state: State) -> str | None:
    """What may stand at a hole that was not closed. A broken proof is cut at its failing steps."""
    if state.task.hole.broken:
        return state.partial.text if state.partial else None if state.is_cut_short else "sorry"
    sketch = None if state.counterexample else _best_sketch(state)
    return sketch.text if sketch else None


def _score(score: Scored) -> dict[str, Any]:
    """Its reason starts with a word for the cause."""
    if not (ruling := score.ruling):
        why = "the reply was cut off" if score.flaw == "truncated" else "the reply has no code"
        return {"status": "no_progress", "reason": f"{score.flaw}: {why}"}
    if ruling.fault:
        status, cause = (
            ("refused", "policy") if ruling.cause == "forbidden" else ("no_progress", ruling.cause)
        )
        return {"status": status, "reason": f"{cause}: {ruling.fault[:REASON_LENGTH]}"}
    checked = ruling.model_dump(include={"axioms", "checks"})
    proof = {"proof": score.code, "proved_by": "model"}
    return {"status": "solved", "reason": "success", **proof, **checked}


def accepted_steps(state: State) -> int:
    """The attempts that Lean took without an error, whether or not they closed the hole."""
    plain = {
        attempt.text for attempt in state.attempts if attempt.method in ("model", "sketch", "given")
    }
    is_proved = state.proof or (state.score and state.score.ruling and not state.score.ruling.fault)
    partial = {
        v.candidate
        for v in state.verdicts
        if v.candidate in plain and v.goals and v.tag in ("unsolved_goals", "sorry")
    }
    steps = {step.step.hole.goals for step in state.past_steps if step.proof}
    return (
        bool(is_proved) + len(partial) + len(steps) + state.accepted_tryouts + bool(state.partial)
    )


def _outcome(state: State) -> dict[str, Any]:
    if state.score:
        return _score(state.score)
    if state.proof:
        proof = state.proof.proof
        said = (text for v in state.verdicts if v.candidate == proof for text in v.deprecations)
        warnings = tuple(dict.fromkeys(map(gist, said)))
        found = {"proof": proof, "proved_by": state.proof.author, "warnings": warnings}
        return {"status": "solved", "reason": "success", **found}
    if state.counterexample:
        values = state.counterexample
        return {"status": "disproved", "reason": str(values), "checks": values.checks}
    status: Status = "error" if state.is_cut_short else "no_progress"
    return {"status": status, "reason": explain(state), **_help(state)}


def _sizes(state: State) -> dict[str, int]:
    """Of a proof that was to be shortened."""
    found = state.shortened
    sizes = {"before": found.before, "after": state.proof and found.after} if found else {}
    return {f"{what}_{when}": n for when, size in sizes.items() for what, n in size or ()}


def of_run(state: State) -> Result:
    """The result as the run left it."""
    task = state.task
    result = Result(
        job=task.job,
        run=state.run,
        file=task.file,
        line=task.hole.line,
        column=task.hole.column,
        declaration=task.hole.declaration,
        elapsed_s=round(state.worked_s + state.gate_s, 3),
        lean_s=round(state.lean_s + state.gate_s, 3),
        total_s=round(state.updated_at - state.started_at, 3),
        iterations=state.iterations,
        lemmas_found=len(state.lemmas),
        tactics_tried=sum(bool(each.text) for each in state.attempts) + state.searched_steps,
        verifications=len(state.verdicts) + state.searched_steps,
        gate_rejections=state.gate_rejections,
        input_tokens=state.usage.input_tokens,
        output_tokens=state.usage.output_tokens,
        cost_usd=state.usage.cost,
        **_outcome(state),
        **_sizes(state),
        **_error(task.hole),
    )
    return ruled(result, state.proof.ruling, {}) if state.proof and state.proof.ruling else result


def _behind(dependency: Dependency, known: Known) -> list[Result]:
    """The results of the holes that a dependency stands for."""
    results = known.get(dependency.module, ())
    if dependency.position:
        return [r for r in results if (r.line, r.column) == dependency.position]
    return [r for r in results if dependency.only_holes and r.declaration == dependency.holder]


def proved(result: Result, proof: str) -> Result:
    """Of a run that was stopped while its proof waited for the gate."""
    changes = {"status": "solved", "proof": proof, "reason": "success", "sketch": None}
    return result.model_copy(update=changes | {"open_goals": (), "lemmas": ()})


def dropped(result: Result, reason: str) -> Result:
    changes = {"status": "no_progress", "proof": None, "depends_on": (), "reason": reason}
    gone = dict.fromkeys(("proved_by", "replacement", "tokens_after", "heartbeats_after"))
    return result.model_copy(update=changes | gone | {"checks": ()})


def ruled(result: Result, ruling: Ruling, known: Known) -> Result:
    """A closed hole's result, given what its declaration rests on."""
    if ruling.fault:
        return dropped(result, f"gate: {ruling.fault}")
    depends_on: list[str] = []
    axioms = list(ruling.axioms)
    for dependency in ruling.dependencies:
        if not (others := _behind(dependency, known)):
            depends_on.append(dependency.holder)
        for other in others:
            if other.status == "disproved":
                why = f"rests_on_disproved: {other.declaration} is {other.reason}"
                return dropped(result, why)
            depends_on += other.depends_on if other.closed else [dependency.holder]
            axioms += other.axioms
    return result.model_copy(
        update={
            "status": "sorry_decreased" if depends_on else "solved",
            "depends_on": tuple(dict.fromkeys(depends_on)),
            "axioms": tuple(dict.fromkeys(axioms)),
            "checks": ruling.checks,
        }
    )


def newly_open(
    result: Result, ruling: Ruling, known: Known, behind_old: Collection[str]
) -> list[str]:
    """The declarations with open holes that a repair rests on, and the old proof did not."""
    new = tuple(each for each in ruling.dependencies if each.is_new(behind_old))
    still_open = ruled(result, ruling.model_copy(update={"dependencies": new}), known).depends_on
    return [name for name in still_open if not is_among(name, behind_old)]
