"""Every rule that ends a run, in the order in which they are checked."""

from messages.prover.state import State

FAULTS = ("lean", "provider", "provider_fatal", "crash")
"""The ends that say nothing about the hole."""


def success(state: State) -> str | None:
    return "success" if state.is_proved else None


def disproof(state: State) -> str | None:
    return "disproof" if state.counterexample else None


def halt(state: State) -> str | None:
    """A fault, or the job's budget of tokens or money."""
    return state.halt.cause if state.halt else None


def timeout(state: State) -> str | None:
    return "timeout" if state.seconds_left <= 0 else None


def iteration_limit(state: State) -> str | None:
    return "iteration_limit" if state.iterations >= state.settings.iterations else None


def stagnation(state: State) -> str | None:
    idle = state.idle_iterations >= state.settings.stagnation
    return "stagnation" if idle and "recovery" in state.strategies else None


RULES = (success, disproof, halt, timeout, iteration_limit, stagnation)


def explain(state: State) -> str:
    """Why a run ended without a proof: the rule's name, and the option that moves it."""
    settings = state.settings
    match state.ended:
        case "timeout":
            return f"timeout: no proof in {settings.timeout:g} s of work (--timeout)"
        case "iteration_limit":
            return f"iteration_limit: no proof in {settings.iterations} iterations (--iterations)"
        case "stagnation":
            hint = "; a longer --timeout searches further" if settings.search else ""
            return f"stagnation: {settings.stagnation} iterations without progress{hint}"
        case _ if state.halt:
            return f"{state.halt.cause.removesuffix('_fatal')}: {state.halt.message}"
        case _:
            return "interrupted: the job was stopped before this run ended"
