"""The holes of a sketch, and what is left of a proof that fails."""

from collections.abc import Callable

from lean_pool.backend.screen import Screen
from lean_pool.text.patcher import patch
from messages import pool
from messages.lean import Verdict
from messages.pool import LeanError, Sketch


def sketch_steps(screen: Screen, sketch: str) -> tuple[pool.Step, ...]:
    place = screen.request.place
    start = patch(screen.file.source.text, [(screen.hole, sketch)], reflow=False).edits[0]
    lines = sketch.split("\n")
    steps = []
    for number, hole in enumerate(screen.sketch_survey(sketch).holes):
        line, column = hole.line - start.line + 1, hole.column - start.column
        if 1 <= line <= len(lines) and 0 <= column < len(lines[line - 1]):
            inner = {"hole": number, "sketches": (*place.sketches, (place.hole, sketch))}
            within = hole.model_copy(update={"line": line, "column": column})
            steps.append(pool.Step(place=place.model_copy(update=inner), hole=within))
    return tuple(steps)


def accepted(screen: Screen, text: str) -> Sketch | None:
    """The sketch with its goals, if the file takes it with no new error."""
    known = {error.text for error in screen.file.survey.errors}
    if any(error.text not in known for error in screen.sketch_survey(text).real_errors()):
        return None
    goals = tuple(goal for step in sketch_steps(screen, text) for goal in step.hole.goals)
    return Sketch(text=text, goals=goals) if goals else None


def what_works(
    screen: Screen, proof: str, screen_for: Callable[[pool.Request], Screen]
) -> Sketch | None:
    """A broken proof with a `sorry` for each step that fails. `screen_for` opens one of those."""
    if not (text := screen.salvage(proof, None)):
        return None
    sketch = accepted(screen, text.replace("all_goals sorry", "sorry")) or accepted(screen, text)
    for step in sketch_steps(screen, sketch.text) if sketch else ():
        inner = screen_for(screen.request.model_copy(update={"place": step.place}))
        if sketch and step.hole.goals and inner.counterexample(0):
            return sketch.model_copy(update={"is_refuted": True})
    return sketch


def salvaged(screen: Screen, verdict: Verdict, heartbeats: int | None) -> Verdict:
    """The verdict with what still works of its candidate, and the goals at the failing steps."""
    if verdict.tag in (None, "forbidden", "crash") or screen.seconds_left <= 0:
        return verdict
    try:
        sketch = screen.salvage(verdict.candidate, heartbeats)
        steps = sketch_steps(screen, sketch) if sketch else ()
    except LeanError:
        return verdict
    goals = tuple(goal for step in steps for goal in step.hole.goals)
    if not sketch or goals == screen.hole.goals:
        return verdict.model_copy(update={"goals": verdict.goals or screen.hole.goals})
    return verdict.model_copy(update={"sketch": sketch, "goals": goals or verdict.goals})
