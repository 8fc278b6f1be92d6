"""When to ask the worker for a suggestion, and the moves that come of one."""

from collections.abc import Sequence

from lean_pool.backend.questions import Suggestion
from lean_pool.search.moves import Effect, Move, Path, Trait
from lean_pool.search.rule import Context, Offers, Question, rule
from lean_pool.search.rules.programs.unfolding import calls_recursion, has_loop, wrappers
from lean_pool.search.sources.lemmas import Lemmas, usable, with_lemmas
from lean_pool.search.sources.suggestions import Suggestions
from lean_pool.search.tactics import Written, read
from messages.lean import GoalFacts, Lemma

# An invariant that passed its tests is nearly always right, so its goals go before all others.
HEAD_START = 0.5
FOLDS = ("List.foldl", "List.foldr")
# They suit every comparison, so the ranker has no reason to choose them.
ORDER_LAWS = ("le_rfl", "le_trans", "le_of_lt", "lt_of_le_of_lt", "lt_of_lt_of_le")


def _steps(goal: GoalFacts, context: Context, found: Sequence[Suggestion]) -> Offers:
    for position, suggestion in enumerate(found):
        yield Move(read(suggestion.tactic), 0.1 * position, 0.1 + 0.3 * position, Effect.CHANGES)


@rule(facts=["tests"])
def chain(goal: GoalFacts, context: Context) -> Offers:
    """Chain the constructors of an inductive predicate and the theorems about it."""
    if goal.predicates:
        yield Question(Suggestions("chain", 2000), 0.12, _steps)


def _calculation_cost(goal: GoalFacts) -> float:
    """A goal with several larger numerals asks for a calculation, and seldom for a few lemmas."""
    return 0.8 if sum(number > 2 for number in goal.numerals) > 1 else 0.0


@rule(lemmas=ORDER_LAWS, facts=["terms"])
@with_lemmas
def compose(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    """Build a term from the hypotheses and the best lemmas, through definitions and `↔`."""
    is_logical = goal.hypotheses or goal.binders or goal.head != "Eq"
    if is_logical and not context.path.is_in_program:
        names = dict.fromkeys((*context.present(ORDER_LAWS), *(x.name for x in lemmas)))
        is_start = context.path.has_only(Effect.INTRODUCES)
        for cost, heartbeats in ((0.5, 600), (1.2, 6000)) if is_start else ((0.8, 600),):
            source = Suggestions("compose", heartbeats, tuple(names))
            yield Question(source, cost + _calculation_cost(goal), _steps)


def _closers(goal: GoalFacts, context: Context, found: Sequence[Suggestion]) -> Offers:
    for suggestion in found:
        yield Move(Written(suggestion.tactic), 0.0)


def _rewrites(cost: float, heartbeats: int, lemmas: Sequence[Lemma]) -> Offers:
    names = tuple(lemma.name for lemma in lemmas)
    yield Question(Suggestions("rewrites", heartbeats, names), cost, _closers)


def _long_rewrites(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    return _rewrites(0.0, 2000, usable(context, lemmas))


@rule(facts=["terms"])
@with_lemmas
def rewrite_chain(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    """Several rewrites in a row. The later ones need lemmas that the goal itself is less like."""
    if goal.head == "forall" or context.path.is_in_program:
        return
    # What is said of a list or a number more often needs an induction.
    more = _calculation_cost(goal) + 0.4 * any(x.recursive and x.in_target for x in goal.values)
    if context.path.has_only(Effect.INTRODUCES):
        yield from _rewrites(more + 0.5, 500, lemmas)
        yield Question(Lemmas(is_wide=True), more + 1.3, _long_rewrites)
    else:
        yield from _rewrites(more + 0.9, 300, lemmas)


@rule(facts=["tests"])
def tested_witness(goal: GoalFacts, context: Context) -> Offers:
    """For `∃`, small terms that pass the tests."""
    if goal.head == "Exists":
        yield Question(Suggestions("witnesses"), 1.5 if goal.predicates else 0.55, _steps)


def _is_testable(goal: GoalFacts, path: Path) -> bool:
    """Whether the goal shows the program's loops, as they were written."""
    hiding = wrappers(goal)
    is_wrapped = any(d.name in hiding and not d.indirect for d in goal.definitions)
    is_as_written = all(effect.has(Trait.TESTABLE) for effect in path.effects)
    return is_as_written and (path.is_in_program or not is_wrapped)


def _depth(path: Path) -> int:
    """How many invariants the goal is inside of."""
    is_outside = path.last in (Effect.USES_LEMMA, Effect.EXPOSES)
    return 0 if is_outside else path.count(Effect.STATES_INVARIANT)


def _stating(found: Suggestion, cost: float, toll: float, effect: Effect, opening: Effect) -> Move:
    """`have … := ?_` leaves the goal with the new fact, and then the fact to prove."""
    uses = tuple(Move(read(use), 0.0, 0.0, Effect.USES_LEMMA) for use in found.uses)
    openings = tuple(
        Move(read(text), 0.5 * position, 0.4 * position, opening)
        for position, text in enumerate(found.openings)
    )
    next_moves = (uses, openings) if openings else ()
    tactic = Written(found.tactic)
    return Move(tactic, cost, toll, effect, hides=found.function, next_moves=next_moves)


def _invariants(goal: GoalFacts, context: Context, found: Sequence[Suggestion]) -> Offers:
    for position, suggestion in enumerate(found):
        tactic, toll = Written(suggestion.tactic), 0.35 * position - HEAD_START
        if suggestion.prepares and suggestion.function:
            yield Move(tactic, 0.0, toll, Effect.OPENS_LOOP, hides=suggestion.function)
        elif suggestion.prepares:
            yield Move(tactic, 0.0, -0.1, Effect.EXPOSES)
        else:
            yield _stating(suggestion, 0.0, toll, Effect.STATES_INVARIANT, Effect.OPENS_LOOP)


def _ask_for_invariants(goal: GoalFacts, path: Path) -> Offers:
    if not (has_loop(goal) and _is_testable(goal, path)):
        return
    # A loop gives another its first state, or a function calls another. Any other loop that is left
    # after an invariant is more likely part of the specification.
    is_needed = not goal.binders if path.last is Effect.STATES_INVARIANT else calls_recursion(goal)
    cost = 0.02 + (0.15 if is_needed else 0.5 + HEAD_START) * _depth(path)
    cost += 0.4 if Effect.DIVIDES in path else 0
    yield Question(Suggestions("invariants"), cost, _invariants)


@rule(facts=["tests"])
def loop_invariant(goal: GoalFacts, context: Context) -> Offers:
    """For a `for` or `while` loop."""
    return _ask_for_invariants(goal, context.path) if "ForIn.forIn" in goal.symbols else ()


@rule(facts=["tests"], invents=True)
def recursion_invariant(goal: GoalFacts, context: Context) -> Offers:
    """For a fold, or a function with an accumulator. A plain induction often serves there too."""
    return () if "ForIn.forIn" in goal.symbols else _ask_for_invariants(goal, context.path)


def _guesses(goal: GoalFacts, context: Context, found: Sequence[Suggestion]) -> Offers:
    for position, guess in enumerate(found):
        yield _stating(guess, 0.3 + 0.25 * position, 0.0, Effect.STATES_LEMMA, Effect.INDUCTS)


@rule(facts=["tests"], invents=True)
def guess_lemma(goal: GoalFacts, context: Context) -> Offers:
    """Two small terms that have the same values in all tests make a lemma to try."""
    path = context.path
    is_own = any(d.is_local and d.recursive for d in goal.definitions)
    has_subject = is_own or goal.predicates or any(name in goal.symbols for name in FOLDS)
    is_start = path.has_only(Effect.EXPOSES, Effect.INTRODUCES) or path.last is Effect.OPENS_LOOP
    if has_subject and is_start and _is_testable(goal, path):
        yield Question(Suggestions("lemmas"), 0.45 + (0.5 + HEAD_START) * _depth(path), _guesses)


@rule(facts=["tests"])
def spell_out_notation(goal: GoalFacts, context: Context) -> Offers:
    """Where the project's own instance says what `∈` or `+` means."""
    if goal.has_own_notation and context.uses_of(spell_out_notation) < 2:
        yield Question(Suggestions("notation"), 0.45, _steps)
