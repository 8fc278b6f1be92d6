"""Powers with an unknown exponent, roots and logarithms."""

import functools
import math
from collections.abc import Sequence

from lean_pool.search.moves import INTERPRETED, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.mathlib.numbers import EVERY_CASE
from lean_pool.search.tactics import OnAll, Raw, Simp, Tactic, steps
from messages.lean import GoalFacts

MAX_PERIOD, MAX_CASES = 40, 60
LOGARITHMS = (
    "Real.logb", "Real.log_mul", "Real.log_div", "Real.log_inv", "Real.log_rpow", "Real.log_pow",
    "Real.log_sqrt", "Real.log_exp",
)  # fmt: skip


def period(base: int, modulus: int) -> int | None:
    """After how many steps its powers repeat, if they come back to 1 soon."""
    return next((n for n in range(1, MAX_PERIOD + 1) if pow(base, n, modulus) == 1), None)


def _reduced(name: str, base: int, exponent: str, modulus: int, length: int) -> Tactic:
    claim = f"{base} ^ {exponent} % {modulus} = {base} ^ ({exponent} % {length}) % {modulus}"
    split = f"conv_lhs => rw [← Nat.div_add_mod {exponent} {length}, pow_add, pow_mul]"
    return steps(
        Raw("have", f"{name} : {claim} := by\n  {split}\n  simp [Nat.mul_mod, Nat.pow_mod]"),
        Raw("have", f": {exponent} % {length} < {length} := by omega"),
        Raw("have", f": 0 < {base} ^ {exponent} := by positivity"),
    )


def _by_periods(found: Sequence[tuple[int, str, int]], modulus: int) -> Tactic:
    """For each power: its base, its exponent and its period."""
    facts, cases = [], list[Tactic]()
    for number, (base, exponent, length) in enumerate(found):
        reduced, rest = (f"{name}{number or ''}" for name in ("hp", "hr"))
        facts.append(_reduced(reduced, base, exponent, modulus, length))
        cases.append(Raw("interval_cases", f"{rest} : {exponent} % {length}"))
        cases.append(Simp(only=True, at=reduced).given(["Nat.reducePow"]))
    return steps(*facts, OnAll(functools.reduce(OnAll, cases), Raw("omega"), may_fail=True))


@rule(tactics=["interval_cases x"], facts=["symbols"])
def periodic_powers(goal: GoalFacts, context: Context) -> Offers:
    """The remainders of `2 ^ n` repeat, so take each remainder of `n` by their period."""
    whole = [p for p in goal.powers if p.carrier == p.exponent_type == "Nat"]
    for modulus in goal.moduli[:3] if not context.uses_of(periodic_powers) else ():
        lengths = ((p.base, p.exponent, period(p.base or 0, modulus or 1)) for p in whole)
        found = [(base, exponent, n) for base, exponent, n in lengths if base and n]
        if found and math.prod(length for _, _, length in found) <= MAX_CASES:
            yield Move(_by_periods(found, modulus), 0.3, 0.4, Effect.TRANSLATES, EVERY_CASE)


def _factors(number: int) -> list[tuple[int, int]]:
    from flint import fmpz  # It is slow to import.

    return [(int(prime), times) for prime, times in fmpz(number).factor()]


def _without_squares(number: int) -> Tactic | None:
    whole = math.prod(prime ** (times // 2) for prime, times in _factors(number))
    rest = f" * {number // whole**2}" if number > whole**2 else ""
    claim = f"√{number} = {whole}{rest.replace('* ', '* √')}"
    proof = f"rw [show ({number} : ℝ) = {whole} ^ 2{rest} by norm_num]\n  simp"
    return Raw("have", f"root{number} : {claim} := by\n  {proof}") if whole > 1 else None


@rule(tactics=["norm_num"], facts=["symbols"])
def roots_of_numerals(goal: GoalFacts, context: Context) -> Offers:
    """Take the squares out of them, so that `√12` and `√27` become multiples of `√3`."""
    numbers = [n for function, n in goal.at_numerals if function == "Real.sqrt" and n > 1]
    if facts := {f"root{n}": fact for n in numbers if (fact := _without_squares(n))}:
        place = " ".join([*(x.name for x in goal.hypotheses), "⊢"]) if goal.hypotheses else ""
        rewriting = steps(Simp(only=True, at=place).given(facts), Raw("clear", " ".join(facts)))
        yield Move(steps(*facts.values(), rewriting), 0.1, 0.0, Effect.TRANSLATES, INTERPRETED)


def _by_primes(number: int) -> Raw:
    factors = _factors(number)
    product = " * ".join(f"{p} ^ {n}" if n > 1 else str(p) for p, n in factors)
    total = " + ".join(f"{n} * " * (n > 1) + f"Real.log {p}" for p, n in factors)
    rewrite = f"rw [show ({number} : ℝ) = {product} by norm_num]"
    simp = Simp().given(["Real.log_mul"] * (len(factors) > 1))
    return Raw("have", f"log{number} : Real.log {number} = {total} := by\n  {rewrite}\n  {simp}")


@rule(lemmas=LOGARITHMS, facts=["symbols"])
def logarithms(goal: GoalFacts, context: Context) -> Offers:
    """Take them of an equation between powers, and expand them down to those of primes."""
    if not (lemmas := context.present(LOGARITHMS)) or context.uses_of(logarithms) > 3:
        return
    expand = Simp(only=True, asks=True, options=("(disch := positivity)",), at="*").given(lemmas)
    if "Real.log" in goal.symbols or "Real.logb" in goal.symbols:
        yield Move(expand, 0.15, 0.05, Effect.TRANSLATES, INTERPRETED)
    if any(power.carrier == "Real" for power in goal.powers):
        for x in [x for x in goal.hypotheses if x.head == "Eq"][-3:]:
            taken = Raw("replace", f"{x.name} := congrArg Real.log {x.name}")
            yield Move(steps(taken, expand), 0.35, 0.15, Effect.TRANSLATES, INTERPRETED)
    numbers = [n for function, n in goal.at_numerals if function == "Real.log" and n > 1]
    primes = sorted({prime for number in numbers for prime, _ in _factors(number)})
    facts = [_by_primes(number) for number in numbers if number not in primes]
    facts += [Raw("have", f": 0 < Real.log {prime} := by positivity") for prime in primes]
    if facts and Effect.NOTES not in context.path:
        yield Move(steps(*facts), 0.2, 0.05, Effect.NOTES, INTERPRETED)
