"""Every rule that ends a prover's run, in the order in which they are checked."""

from messages.prover.state import State
from messages.tactics import unfinished_definitions
from supervisors import rules


def success(state: State) -> str | None:
    return "success" if state.is_proved else None


def disproof(state: State) -> str | None:
    return "disproof" if state.counterexample else None


def stagnation(state: State) -> str | None:
    return rules.stagnation(state) if "recovery" in state.strategies else None


RULES = (success, disproof, rules.halt, rules.timeout, rules.iteration_limit, stagnation)


def explain(state: State) -> str:
    if state.ended == "stagnation" and (names := unfinished_definitions(state.shape)):
        listed = ", ".join(f"`{name}`" for name in names)
        return f"stagnation: the goal depends on {listed}, whose body is still `sorry`"
    could_search = state.ended == "stagnation" and state.settings.search
    why = rules.explain(state, "no proof")
    if state.faults:
        return f"{why}; Lean failed on {len(state.faults)} of the steps, first: {state.faults[0]}"
    return f"{why}; a longer --timeout searches further" if could_search else why
