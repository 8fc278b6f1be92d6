"""What a goal's facts say of the tactics that suit it.

The portable back end knows neither a goal's constants nor its algebra, so there all may suit.
"""

from messages.lean import GoalFacts

ORDERS = ("LE.le", "GE.ge", "LT.lt", "GT.gt")
ARITHMETIC = (*ORDERS, "Eq", "False")
PRODUCTS = ("HMul.hMul", "HPow.hPow")
QUOTIENTS = ("HDiv.hDiv", "Inv.inv")
MATHEMATICS = ("Real", "Complex", "Finset", "Finset.univ", "Finset.card", "Fintype.card", "Filter")


def is_mathematics(goal: GoalFacts) -> bool:
    """Then its definitions are no program, though they may look like one."""
    return any(name in goal.symbols for name in MATHEMATICS)


def _is_known(goal: GoalFacts) -> bool:
    return bool(goal.symbols)


def mentions(goal: GoalFacts, *names: str) -> bool:
    return not _is_known(goal) or any(name in goal.symbols for name in names)


def target_mentions(goal: GoalFacts, *names: str) -> bool:
    return not _is_known(goal) or any(name in goal.target_symbols for name in names)


def computes_in(goal: GoalFacts, *classes: str) -> bool:
    """Whether it has arithmetic in a type that is in all of these classes."""
    return not _is_known(goal) or any(set(classes) <= set(own) for _, own in goal.algebras)


def has_fractions(goal: GoalFacts) -> bool:
    return computes_in(goal, "Add", "Inv") and mentions(goal, *QUOTIENTS)


def is_linear_arithmetic(goal: GoalFacts) -> bool:
    return goal.head in ARITHMETIC and computes_in(goal, "Add", "Mul")
