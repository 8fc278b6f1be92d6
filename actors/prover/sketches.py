"""Splits a sketch into child runs, and puts together what they proved."""

import re

from actors.prover import budgets, consult
from actors.prover.context import ProverContext
from messages import pool
from messages.lean import Hole, Verdict
from messages.prover import events as e
from messages.prover.state import State

MAX_STEPS = 16
MODEL_ROUNDS = 4


def _is_meant(state: State, verdict: Verdict) -> bool:
    """Whether the model meant it for a sketch. The steps of such a one get the model too."""
    may_split = state.task.depth < state.settings.sketch_depth
    return state.methods[-1:] == ("sketch",) or (may_split and verdict.tag == "sorry")


def untried(state: State) -> Verdict | None:
    """On the salvaged candidate of the latest round that leaves the fewest goals."""
    fresh = [v for v in state.latest if v.sketch and (state.settings.search or _is_meant(state, v))]
    if state.proof or any(verdict.sketch in state.sketches for verdict in fresh):
        return None
    return min(fresh, key=lambda verdict: len(verdict.goals), default=None)


def _goals(hole: Hole) -> tuple[str, ...]:
    """Without the names of their cases, which differ from one sketch to the next."""
    return tuple(re.sub(r"\Acase .*\n", "", goal) for goal in hole.goals)


def _is_tested(state: State, step: pool.Step) -> bool:
    passed = [old.step.hole for old in state.past_steps if old.is_tested]
    passed += [state.task.hole] if state.is_tested else []
    return _goals(step.hole) in map(_goals, passed)


def _target(step: pool.Step) -> tuple[str, ...]:
    return tuple(goal.rpartition("⊢ ")[2] for goal in step.hole.goals)


def _child(state: State, step: pool.Step, seconds: float, *, with_model: bool) -> e.Opened:
    """A step that was proved under an earlier sketch starts with that proof."""
    proofs = (old.proof for old in state.past_steps if _target(old.step) == _target(step))
    tries = tuple(dict.fromkeys(filter(None, proofs)))
    settings = state.settings
    symbolic = bool(tries) + (len(budgets.SYMBOLIC) if settings.search else 0)
    changes = {
        "tries": tries,
        "timeout": 0.8 * seconds if with_model else min(pool.STEP_SEARCH_S, seconds / 2),
        "iterations": max(1, symbolic + with_model * min(MODEL_ROUNDS, settings.iterations)),
        "models": settings.models if with_model else {},
    }
    return state.task.model_copy(
        update={
            "place": step.place,
            "hole": step.hole.model_copy(update={"declaration": state.task.hole.declaration}),
            "step": step,
            "searched": False,
            "posed": None,
            "conversation": consult.for_children(state) if with_model else (),
            "is_tested": _is_tested(state, step),
            "depth": state.task.depth + 1,
            "settings": settings.model_copy(update=changes),
        }
    )


async def split(context: ProverContext, verdict: Verdict) -> tuple[e.Opened, ...]:
    """A sketch's steps get the model. A failed proof's gaps get the search alone."""
    state, sketch = context.state, verdict.sketch or ""
    with_model = _is_meant(state, verdict)
    steps = await context.ask(pool.Split(**context.here(), sketch=sketch))
    open_steps = [step for step in steps if step.hole.goals]
    hopeless = {old.step.hole.goals for old in state.past_steps if old.exhausted and not with_model}
    hopeless |= {old.step.hole.goals for old in state.past_steps if old.counterexample}
    useless = len(open_steps) > MAX_STEPS or any(
        step.hole.goals in hopeless or step.hole.obstacle == "data_hole" for step in open_steps
    )
    context.record(e.Sketched(sketch=sketch, steps=() if useless else steps))
    if useless or context.seconds_left <= 0:
        return ()
    return tuple(
        _child(state, step, context.seconds_left, with_model=with_model) for step in open_steps
    )


async def gather(context: ProverContext) -> None:
    """Propose the assembled proof, or keep the sketch with its proved steps filled in."""
    state, outcomes = context.state, context.state.steps
    assert state.split
    for outcome in outcomes:
        if outcome.halt and outcome.halt.cause == "provider_fatal":
            context.record(outcome.halt)
        if outcome.counterexample:
            goal = outcome.step.hole.goals[outcome.counterexample.goal].rpartition("⊢ ")[2]
            remark = f"The step `{goal}` cannot be proved: {outcome.counterexample}."
            return context.record(e.SketchKept(sketch=None, open_goals=(), remark=remark))
    proofs = [(outcome.step.hole, outcome.proof) for outcome in outcomes if outcome.proof]
    # Under `all_goals`, a step may have had no goal at all.
    proofs += [(step.hole, "trivial") for step in state.split.steps if not step.hole.goals]
    text = await context.ask(
        pool.Assemble(**context.here(), sketch=state.split.sketch, proofs=tuple(proofs))
    )
    left = tuple(goal for each in outcomes if not each.proof for goal in each.step.hole.goals)
    context.record(e.SketchKept(sketch=text if left else None, open_goals=left))
    if not left:
        why = "each step of the sketch is proved"
        attempt = e.Attempt(method="assembly", text=text, confidence=0.95, explanation=why)
        context.record(e.Proposed(method="assembly", attempts=(attempt,)))
    return None
