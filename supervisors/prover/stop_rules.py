"""Every rule that ends a prover's run. To add one, make a `StopRule`, and list it in `RULES`."""

from collections.abc import Callable
from dataclasses import dataclass

from messages.prover.state import State
from supervisors import stop_rules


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
    return f"{state.settings.stagnation} iterations without progress{more}"


# In the order in which they are checked.
RULES: tuple[Callable[[State], str | None], ...] = (
    StopRule("success", lambda state: state.is_proved),
    StopRule("disproof", lambda state: state.counterexample),
    stop_rules.halt,
    stop_rules.timeout,
    stop_rules.iteration_limit,
    StopRule("stagnation", _is_stagnant, _why_stagnant),
)


def explain(state: State) -> str:
    own = (rule for rule in RULES if isinstance(rule, StopRule) and rule.name == state.ended)
    rule = next(own, None)
    parts = [f"{rule.name}: {rule.why(state)}" if rule else stop_rules.explain(state, "no proof")]
    if state.faults:
        parts.append(f"Lean failed on {len(state.faults)} of the steps, first: {state.faults[0]}")
    parts += [f"Lean cannot read your rule `{tactic}` here" for tactic in state.offer.unusable]
    return "; ".join(parts)
