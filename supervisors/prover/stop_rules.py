"""Every rule that ends a prover's run. To add one, make a `StopRule`, and list it in `RULES`."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from messages.prover.state import MAX_REFUSALS, State
from messages.tactics import gist
from supervisors import stop_rules

SHOWN_TRIES = 3


@dataclass(frozen=True)
class StopRule:
    name: str
    applies: Callable[[State], object]
    why: Callable[[State], str] = lambda _: ""
    """For one that ends a run without a proof: the words after its name in the result's reason."""

    def __call__(self, state: State) -> str | None:
        return self.name if self.applies(state) else None


def _is_stagnant(state: State) -> bool:
    return "recovery" in state.strategies and bool(stop_rules.stagnation(state))


def _why_stagnant(state: State) -> str:
    if names := state.unfinished_definitions:
        listed = ", ".join(f"`{name}`" for name in names)
        return f"the goal depends on {listed}, whose body is still `sorry`"
    more = "; a longer --timeout searches further" if state.settings.search else ""
    if state.goal and state.goal.unexposed:
        more = ""
    elif state.has_run_dry:
        more = "; the search tried all its moves, so state a step or a lemma with `sorry`"
    return f"{state.settings.stagnation} iterations without progress{more}"


def _refusals(state: State, tag: str) -> list[str]:
    return [gist(verdict.message) for verdict in state.verdicts if verdict.tag == tag]


def _needs_section_variable(state: State) -> bool:
    """The short search has had its chance to find a proof without it."""
    has_searched = "shallow" in state.methods and not state.pending
    return has_searched and bool(_refusals(state, "section_variable"))


def _is_refused_again(state: State) -> bool:
    """Then the cause is not in the proofs, and each further one would cost a new gate."""
    is_same = max(Counter(_refusals(state, "gate")).values(), default=0) >= MAX_REFUSALS
    return is_same and not state.settings.models


def _halt(state: State) -> str | None:
    """What a model has answered by then is still checked."""
    has_answer = any(attempt.method == "model" for attempt in state.pending)
    is_waiting = has_answer and state.halt and state.halt.cause == "provider_fatal"
    return None if is_waiting else stop_rules.halt(state)


def _timeout(state: State) -> str | None:
    """In an evaluation, it limits only Lean's check."""
    return None if state.settings.is_evaluation else stop_rules.timeout(state)


# In the order in which they are checked.
RULES: tuple[Callable[[State], str | None], ...] = (
    StopRule("success", lambda state: state.is_proved),
    StopRule("disproof", lambda state: state.counterexample),
    StopRule("scored", lambda state: state.score),
    _halt,
    StopRule(
        "nothing_shorter",
        lambda state: state.shortened,
        lambda state: (state.shortened and state.shortened.reason) or "the gate refused the proof",
    ),
    StopRule(
        "section_variable",
        _needs_section_variable,
        lambda state: f"{_refusals(state, 'section_variable')[0]}; make it one, and prove again",
    ),
    StopRule("gate", _is_refused_again, lambda state: f"it refused {state.gate_rejections} proofs"),
    _timeout,
    stop_rules.iteration_limit,
    StopRule("stagnation", _is_stagnant, _why_stagnant),
)


def explain(state: State) -> str:
    own = (rule for rule in RULES if isinstance(rule, StopRule) and rule.name == state.ended)
    rule = next(own, None)
    parts = [f"{rule.name}: {rule.why(state)}" if rule else stop_rules.explain(state, "no proof")]
    if refusals := _refusals(state, "gate"):
        parts.append(f"the gate's last reason: {refusals[-1]}")
    failed = {v.candidate: gist(v.message) for v in state.verdicts if v.tag and v.tag != "gate"}
    given = [text for text in state.settings.tries if text in failed][:SHOWN_TRIES]
    parts += [f"your `{gist(text)}` failed: {failed[text]}" for text in given]
    for name in state.goal.unexposed if state.goal else ():
        parts.append(f"`{name}` is not exposed: give it `@[expose]`, or `import all` its module")
    if state.faults:
        parts.append(f"Lean failed on {len(state.faults)} of the steps, first: {state.faults[0]}")
    parts += [f"Lean cannot read your rule `{tactic}` here" for tactic in state.offer.unusable]
    return "; ".join(parts)
