"""A sweep's verdict, as `--json` prints it and the client returns it."""

from html import escape
from typing import Literal

from messages.base import Message
from messages.results import Author
from proofhive.render.results import count
from proofhive.render.tables import table

LISTED = 40


class ArmSummary(Message):
    """One arm's figures. A target is solved if any seed solved it."""

    arm: str
    targets: int
    measured: int
    """The targets with a cell that is not missing. The rates are of these."""
    solved: int
    undecided: int
    """Unsolved targets with a missing cell."""
    seeds: int
    """As many as each measured target has had."""
    rate: float
    """pass@k for that many."""
    interval: tuple[float, float]
    pass_at: dict[int, float]
    proved_by: dict[Author, int]
    """Its cells that have a proof."""
    cells: int
    missing: int
    tokens: int
    cost_usd: float | None
    cost_per_solve: float | None
    elapsed_s: float

    def row(self) -> list[str]:
        low, high = self.interval
        cost = "unknown" if self.cost_usd is None else f"${self.cost_usd:.4f}"
        each = "–" if self.cost_per_solve is None else f"${self.cost_per_solve:.4f}"
        fewer = f" in {count(self.seeds, 'seed')}" if self.missing else ""
        return [
            self.arm,
            f"{self.solved} of {self.measured}",
            f"{self.rate:.0%} ({low:.0%} to {high:.0%}){fewer}" if self.measured else "–",
            ", ".join(f"@{k} {rate:.0%}" for k, rate in self.pass_at.items()) or "–",
            f"{self.missing} of {self.cells}",
            f"{self.elapsed_s:.1f} s",
            cost,
            each,
        ]


class EqualCost(Message):
    """Each pair has the arm's figure, and then the baseline's."""

    unit: str
    cost: float
    solved: tuple[float, float]
    """The targets that each is expected to solve for that."""
    ratio: float
    """Of what the arm's cells cost to what the baseline's do."""


class ArmVerdict(Message):
    """The test, pass@1 and the costs rest on the cells that both arms ran."""

    arm: str
    verdict: Literal["BEATS", "NO BEATS", "INCONCLUSIVE"]
    reason: str
    only_arm: tuple[str, ...]
    only_baseline: tuple[str, ...]
    p: float
    p_corrected: float
    pass_at_1: tuple[float, float]
    equal_cost: EqualCost | None
    warnings: tuple[str, ...]

    def value(self) -> str:
        single = "pass@1: {:.1%} against {:.1%}".format(*self.pass_at_1)
        if not (equal := self.equal_cost):
            return f"{single}."
        amount = f"{equal.cost:,.0f}" if equal.cost >= 100 else f"{equal.cost:.3g}"
        return (
            f"{single}, at {equal.ratio:.3g} times the {equal.unit}. At equal cost ({amount} "
            f"{equal.unit}): {equal.solved[0]:.1f} targets against {equal.solved[1]:.1f}."
        )

    def weight(self) -> str:
        corrected = f", or {self.p_corrected:.3g} corrected for the number of arms"
        return (
            f"It alone solved {count(len(self.only_arm), 'target')}, and the baseline alone "
            f"{len(self.only_baseline)}. Exact paired test: p = {self.p:.3g}"
            f"{corrected if self.p_corrected != self.p else ''}."
        )


HEADINGS = (
    "arm", "solved", "rate (95%)", "pass@k", "missing cells", "work", "cost", "cost per solve",
)  # fmt: skip


class Comparison(Message):
    """`str` gives it as the command line prints it."""

    verdicts: tuple[ArmVerdict, ...]
    baseline: str
    arms: tuple[ArmSummary, ...]
    caveats: dict[str, str]
    remarks: tuple[str, ...]
    job: str = ""
    folder: str = ""

    def headline(self, verdict: ArmVerdict) -> str:
        return f"{verdict.verdict}: {verdict.arm} against {self.baseline}: {verdict.reason}."

    def differences(self) -> list[tuple[str, tuple[str, ...]]]:
        sides = (
            side
            for each in self.verdicts
            for side in (
                (f"Solved by {each.arm} and not by {self.baseline}", each.only_arm),
                (f"Solved by {self.baseline} and not by {each.arm}", each.only_baseline),
            )
        )
        return [side for side in sides if side[1]]

    def __str__(self) -> str:
        lines = []
        for each in self.verdicts:
            lines += [self.headline(each), f"  {each.weight()}", f"  {each.value()}"]
            lines += [f"  Warning: {warning}" for warning in each.warnings]
        lines += ["", table((arm.row() for arm in self.arms), HEADINGS), ""]
        lines += [f"{name}: {text}" for name, text in self.caveats.items()]
        for title, targets in self.differences():
            lines += ["", f"{title}:", *(f"  {name}" for name in targets[:LISTED])]
            if len(targets) > LISTED:
                lines.append(f"  and {len(targets) - LISTED} more")
        return "\n".join([*lines, "", *self.remarks[:LISTED]]).strip("\n")

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{escape(str(self))}</pre>'
