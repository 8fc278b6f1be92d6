"""Results in words. Pure."""

from collections import Counter
from dataclasses import dataclass, field

from messages.chat import Usage
from messages.results import Result
from messages.tactics import indent


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def headline(result: Result) -> str:
    return f"{result.file}:{result.line}:{result.column}: {result.status}: {result.declaration}"


def describe(result: Result) -> str:
    details = [result.proof or result.reason]
    if result.depends_on:
        details.append(f"-- rests on a `sorry` in {', '.join(result.depends_on)}")
    if result.axioms:
        details.append(f"-- uses the axioms {', '.join(result.axioms)}")
    if result.sketch:
        details += ["The best sketch:", indent(result.sketch, "  "), "It leaves open:"]
        details += [indent(goal, "· ") for goal in result.open_goals]
    return "\n".join([headline(result), *(indent(detail, "    ") for detail in details)])


@dataclass
class Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)

    def add(self, result: Result) -> None:
        self.statuses[result.status] += 1
        self.usage += Usage(
            input_tokens=result.input_tokens,
            output_tokens=result.output_tokens,
            cost=result.cost_usd,
        )

    @property
    def all_solved(self) -> bool:
        return self.statuses.keys() <= {"solved"}

    def summary(self, seconds: float) -> str:
        if not self.statuses:
            return "No holes found."
        parts = ", ".join(f"{number} {status}" for status, number in self.statuses.most_common())
        text = f"{count(self.statuses.total(), 'hole')} in {seconds:.1f} s: {parts}."
        if not self.usage.tokens:
            return text
        cost = "cost unknown" if self.usage.cost is None else f"${self.usage.cost:.4f}"
        return f"{text} {self.usage.tokens:,} tokens, {cost}."
