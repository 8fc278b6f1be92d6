"""Mathlib's tactics that decide a goal by themselves, each where the goal's facts call for it."""

from collections.abc import Callable, Sequence

from lean_pool.search.moves import DECIDING, Budget, Move
from lean_pool.search.rule import Context, Offers, Rule
from lean_pool.search.rules.mathlib import shapes
from lean_pool.search.rules.mathlib.shapes import ORDERS, PRODUCTS, computes_in, target_mentions
from lean_pool.search.tactics import Raw
from messages.lean import GoalFacts

PROPERTIES = ("Continuous", "Measurable", "Differentiable", "ContDiff", "Analytic", "Integrable")
SUMS = ("HAdd.hAdd", "HSub.hSub", "Neg.neg")
# These search by themselves, and mostly end early or not at all.
SEARCHING = Budget(16_000, share=2)
# After other steps they seldom find what they did not find before.
LATER_COST = 0.7
# This follows the form of the target, so it is slow only where it gets lost in a definition.
STRUCTURAL = Budget(4000, share=0.5)


def _closer(
    name: str, cost: float, suits: Callable[[GoalFacts], bool], budget: Budget = DECIDING
) -> Rule:
    def moves(goal: GoalFacts, context: Context) -> Offers:
        if suits(goal):
            more = LATER_COST if budget is SEARCHING and context.path else 0
            yield Move(Raw(name), cost + more, budget=budget, is_quick=cost < 0.8)

    return Rule(name, moves, tactics=(name,))


def _is_identity(goal: GoalFacts, operators: Sequence[str], *classes: str) -> bool:
    return goal.head == "Eq" and target_mentions(goal, *operators) and computes_in(goal, *classes)


ring = _closer(
    "ring", 0.25, lambda goal: _is_identity(goal, (*SUMS, *PRODUCTS, "HDiv.hDiv"), "Add", "Mul")
)
linarith = _closer("linarith", 0.3, shapes.is_linear_arithmetic)
positivity = _closer(
    "positivity",
    0.35,
    lambda goal: goal.head in (*ORDERS, "Ne") and computes_in(goal, "LE"),
    STRUCTURAL,
)
fun_prop = _closer("fun_prop", 0.2, lambda goal: any(word in goal.head for word in PROPERTIES))
abel = _closer("abel", 0.6, lambda goal: _is_identity(goal, SUMS, "Add"))
group = _closer(
    "group", 0.6, lambda goal: _is_identity(goal, (*shapes.QUOTIENTS, "HPow.hPow"), "Inv")
)
noncomm_ring = _closer("noncomm_ring", 1.3, lambda goal: _is_identity(goal, PRODUCTS, "Mul", "Neg"))
bound = _closer(
    "bound", 1.2, lambda goal: goal.head in ORDERS and computes_in(goal, "Mul", "Inv"), SEARCHING
)
tauto = _closer("tauto", 0.75, lambda goal: target_mentions(goal, "And", "Or", "Exists"), SEARCHING)
aesop = _closer("aesop", 0.7, lambda goal: True, SEARCHING)
nlinarith = _closer(
    "nlinarith",
    0.7,
    lambda goal: shapes.is_linear_arithmetic(goal) and shapes.mentions(goal, *PRODUCTS),
)
