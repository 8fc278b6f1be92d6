"""The rules that end a run in any team, and how such an end is explained."""

from messages.state import RunState


def halt(state: RunState) -> str | None:
    """A fault, or a budget of tokens or money."""
    return state.halt.cause if state.halt else None


def timeout(state: RunState) -> str | None:
    return "timeout" if state.seconds_left <= 0 else None


def iteration_limit(state: RunState) -> str | None:
    return "iteration_limit" if state.iterations >= state.settings.iterations else None


def stagnation(state: RunState) -> str | None:
    return "stagnation" if state.idle_iterations >= state.settings.stagnation else None


def explain(state: RunState, lack: str, rounds: str = "iterations") -> str:
    """Why a run ended short: the rule's name, and the option that moves it."""
    settings = state.settings
    match state.ended:
        case "timeout":
            return f"timeout: {lack} in {settings.timeout:g} s of work (--timeout)"
        case "iteration_limit":
            return f"iteration_limit: {lack} in {settings.iterations} {rounds} (--iterations)"
        case "stagnation":
            return f"stagnation: {settings.stagnation} {rounds} without progress"
        case _ if state.halt:
            return f"{state.halt.cause.removesuffix('_fatal')}: {state.halt.message}"
        case _:
            return "interrupted: the job was stopped before this run ended"
