"""Runs a candidate for a writer who wants to hear everything, and the search at each `sorry`."""

import contextlib
from collections.abc import Callable, Iterable

from lean_pool.backend.screen import Screen
from lean_pool.checker.sketches import sketch_steps
from lean_pool.search.explore import Explorer
from lean_pool.text.guard import objection
from lean_pool.text.patcher import patch
from messages import pool
from messages.lean import Gap, Problem, Verdict

# With these, the candidate may not run in the file, or there is no more to be learnt there.
FINAL_TAGS = (None, "forbidden", "syntax", "timeout", "crash")


def verdict_on(screen: Screen, text: str) -> Verdict:
    late = Verdict(candidate=text, tag="timeout", message="ran out of time")
    return next(iter(screen.verdicts([text], None, first=False, detailed=True)), late)


def _within(screen: Screen, text: str, problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Those that are about the hole's declaration, by the candidate's own lines."""
    start = patch(screen.file.source.text, [(screen.hole, text)], reflow=False).edits[0]

    def line(problem: Problem) -> int:
        is_inside = (start.line, start.column) <= (problem.line, problem.column)
        number = problem.line - start.line + 1
        return number if is_inside and number <= text.count("\n") + 1 else 0

    known = {error.text for error in screen.file.survey.errors}
    own = (each for each in problems if each.line >= screen.hole.first_line)
    return tuple(Problem(line=line(p), text=p.text) for p in own if line(p) or p.text not in known)


def _searched(gap: Gap, screen: Screen, request: pool.Explore) -> Gap:
    with contextlib.suppress(pool.LeanError):
        if found := screen.counterexample(0):
            return gap.model_copy(update={"counterexample": str(found)})
    with contextlib.suppress(pool.LeanError):
        return gap.model_copy(update={"proof": Explorer(screen, request).run().proof})
    return gap


def try_out(
    screen: Screen, request: pool.TryOut, screen_for: Callable[[pool.Request], Screen]
) -> pool.Tryout:
    text = request.text
    verdict = verdict_on(screen, text)
    if verdict.tag in FINAL_TAGS or objection(text, allow_native=request.policy.allow_native):
        only = (Problem(line=verdict.line, text=verdict.message),) if verdict.tag else ()
        return pool.Tryout(verdict=verdict, errors=only)
    try:
        survey = screen.sketch_survey(text, max(screen.seconds_left, 1))
    except pool.LeanError as error:
        return pool.Tryout(verdict=verdict, errors=(Problem(line=0, text=str(error)),))
    steps = [step for step in sketch_steps(screen, text) if step.hole.goals]
    gaps = [Gap(line=step.hole.line, goals=step.hole.goals) for step in steps]
    for number, step in enumerate(steps):
        seconds = min(request.search_s, screen.seconds_left / (len(steps) - number))
        if seconds > 0 and not step.hole.obstacle:
            shared = {name: getattr(request, name) for name in pool.Request.model_fields}
            search = pool.Explore(
                **shared | {"place": step.place, "seconds": seconds},
                heartbeats=int(pool.HEARTBEATS_PER_SECOND * seconds),
                steering=request.steering,
            )
            gaps[number] = _searched(gaps[number], screen_for(search), search)
    errors = _within(screen, text, survey.real_errors())
    found = pool.Tryout(
        verdict=verdict,
        errors=tuple(sorted(errors, key=lambda error: error.line or float("inf"))),
        suggestions=tuple(each for each in _within(screen, text, survey.notes) if each.line),
        sorries=tuple(gaps),
    )
    if errors or not gaps or not all(gap.proof for gap in gaps):
        return found
    proofs = [(step.hole, gap.proof or "") for step, gap in zip(steps, gaps, strict=True)]
    with screen.overtime(request.search_s):
        completed = verdict_on(screen, patch(text, proofs, reflow=False).text)
    return found if completed.tag else found.model_copy(update={"completed": completed})
