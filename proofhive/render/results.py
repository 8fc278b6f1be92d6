"""Results in words. Pure."""

from collections.abc import Iterator

from messages.chat import Usage
from messages.results import Author, Result
from messages.tactics import gist, indent

SHOWN_LINES = 8
AUTHORS: dict[Author, str] = {
    "search": "the search",
    "model": "the model",
    "both": "the model and the search together",
    "user": "your --try",
}


def count(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number} {noun}{ending}"


def place(result: Result) -> str:
    within = f"{result.line}:{result.column}" if result.row is None else result.row
    return f"{result.file}:{within}"


def headline(result: Result) -> str:
    attempt = f" (attempt {result.attempt})" if result.attempt > 1 else ""
    return f"{place(result)}: {result.status}: {result.name or result.declaration}{attempt}"


def spending(usage: Usage) -> str:
    cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}"
    return f"{usage.tokens:,} tokens, {cost}"


def _clipped(text: str) -> str:
    lines = text.split("\n")
    more = [f"… {count(len(lines) - SHOWN_LINES, 'more line')}, which --json has"]
    return "\n".join(lines if len(lines) <= SHOWN_LINES + 1 else lines[:SHOWN_LINES] + more)


def _goal(text: str) -> str:
    """With its last hypotheses, since a target alone often says little."""
    above, turnstile, target = text.rpartition("⊢")
    lines = above.split("\n")[:-1]
    shown = lines if len(lines) <= SHOWN_LINES else ["…", *lines[1 - SHOWN_LINES :]]
    return "\n".join([*shown, _clipped(turnstile + target)])


def is_change(result: Result) -> bool:
    """Whether its proof replaces one of the user's."""
    return bool(result.proof and (result.error or result.tokens_before))


def details(result: Result) -> Iterator[str]:
    if result.error:
        yield f"line {result.error_line}: " + gist(result.error)
    if result.tokens_after:
        yield (
            f"{result.tokens_before} → {count(result.tokens_after, 'token')}, "
            f"{result.heartbeats_before} → {result.heartbeats_after} heartbeats"
        )
    if not is_change(result):  # The diff shows what has changed.
        yield result.proof or result.reason
    if result.proved_by in ("model", "both"):
        yield f"-- proved by {AUTHORS[result.proved_by]}"
    yield from (f"-- Lean warns: {warning}" for warning in result.warnings)
    if result.depends_on:
        yield f"-- rests on a `sorry` in {', '.join(result.depends_on)}"
    if result.axioms:
        yield f"-- uses the axioms {', '.join(result.axioms)}"
    if result.sketch:
        yield from ("The best sketch:", indent(_clipped(result.sketch), "  "), "It leaves open:")
        yield from (indent(_goal(goal), "  ") for goal in result.open_goals)
    if result.lemmas:
        yield f"Lemmas that may help: {', '.join(result.lemmas)}"


def describe(result: Result) -> str:
    return "\n".join([headline(result), *(indent(detail, "    ") for detail in details(result))])
