"""Restates a goal about strings and characters as one about lists and numbers."""

from lean_pool.search.moves import LONG, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.programs.unfolding import STRINGS
from lean_pool.search.tactics import Raw, Simp
from messages.lean import GoalFacts

CHARACTER_FUNCTIONS = (
    "Char.isLower", "Char.isUpper", "Char.isAlpha", "Char.isDigit", "Char.isAlphanum",
    "Char.isWhitespace", "Char.toLower", "Char.toUpper",
)  # fmt: skip
CODE_POINTS = (
    "← Char.toNat_inj", "Char.le_def", "Char.lt_def", "UInt32.le_iff_toNat_le",
    "UInt32.lt_iff_toNat_lt",
)  # fmt: skip


@rule(lemmas=CODE_POINTS)
def code_points(goal: GoalFacts, context: Context) -> Offers:
    has_character = any(x.head == "Char" for x in goal.locals)
    if has_character and "Char.toNat_inj" in context.existing and not context.uses_of(code_points):
        own, lemmas = goal.for_simp(goal.all_definitions), context.present(CODE_POINTS)
        pushed = ("apply_ite Char.toNat", "apply_dite Char.toNat")
        tactic = Simp(at="*").given(own, CHARACTER_FUNCTIONS, lemmas, pushed)
        yield Move(tactic, 0.3, 0.05, Effect.CHANGES, LONG)


@rule(lemmas=STRINGS, facts=["symbols"])
def string_as_list(goal: GoalFacts, context: Context) -> Offers:
    # No lemma speaks of `String.mk`, a deprecated copy of `String.ofList`. Lean warns of each use
    # of that name, but not of its equation.
    if "String.mk" in goal.symbols and (lemmas := context.present(STRINGS)):
        equations = ("String.mk.eq_def", "← String.ofList.eq_def")
        tactic = Simp(only=True, asks=True).given(equations, lemmas)
        yield Move(tactic, 0.01, 0.0, Effect.EXPOSES, normalises=True)
    if "String.toList" in goal.symbols and Effect.GENERALISES not in context.path:
        for x in (x for x in goal.locals if x.head == "String" and x.in_target):
            forget = Raw("generalize", f"{x.name}.toList = chars", at="*")
            toll = 0.1 if context.path.is_in_program or goal.definitions_without_lemmas else 0.7
            yield Move(forget, 0.5, toll, Effect.GENERALISES)
