"""What a rule offers the search: a tactic, with what it costs and what it does. Pure."""

import math
from dataclasses import dataclass, replace
from enum import Enum, Flag, auto

from lean_pool.search.tactics import Tactic


class Trait(Flag):
    """What the search may assume of the goals that a step leaves."""

    NONE = 0
    SAFE = auto()
    """They are true if the goal was, so a partial proof may end at them."""
    DOUBTFUL = auto()
    """They may well be false, which a test on small values often shows."""
    LONGER = auto()
    """Their being longer is no sign that they are harder."""
    PLANNED = auto()
    """Their number is no sign of that either."""
    CONDITION = auto()
    """They are plain statements about a program, which suit `grind` as they stand."""
    TESTABLE = auto()
    """They have the program as it was written, so tests can still find its invariants."""
    NEW_START = auto()
    """They are new statements, which may need an induction of their own."""


_PROGRAM = Trait.LONGER | Trait.CONDITION | Trait.TESTABLE


class Effect(Enum):
    """What a move does to a goal. Later rules can see it on their path."""

    CLOSES = "closes the goal, or is of no use", Trait.NONE
    CHANGES = "changes it in some other way", Trait.NONE
    GUESSES = "picks one way to go on, as `apply` does", Trait.DOUBTFUL
    INTRODUCES = "introduces variables", Trait.SAFE | Trait.TESTABLE
    DIVIDES = "divides the target into its parts", Trait.SAFE | Trait.TESTABLE
    SPLITS = "splits an `if` or a `match`", Trait.SAFE | Trait.TESTABLE
    TAKES_CASES = "takes the cases of a variable or a hypothesis", Trait.SAFE
    USES_HYPOTHESIS = "takes a hypothesis apart, or substitutes it", Trait.SAFE
    ELIMINATES = "does that, and no other way need be tried", Trait.PLANNED
    SIMPLIFIES = "runs `simp`", Trait.SAFE
    UNFOLDS = "unfolds one definition", Trait.SAFE
    EXTENDS = "compares two things part by part", Trait.SAFE
    TRANSLATES = "says the same in other terms", Trait.LONGER
    NOTES = "notes standard facts, which `simp` would drop again", Trait.LONGER
    FOLLOWS = "takes the next step of a similar proof", Trait.LONGER | Trait.PLANNED
    INDUCTS = "starts an induction", Trait.SAFE | Trait.LONGER
    GENERALISES = "makes the statement more general", Trait.DOUBTFUL | Trait.NEW_START
    STATES_LEMMA = "states a guessed lemma", Trait.LONGER | Trait.PLANNED | Trait.NEW_START
    STATES_FACT = "states what a solver has found", Trait.LONGER | Trait.PLANNED
    EXPOSES = "unfolds a program as far as its loops", _PROGRAM | Trait.SAFE
    RESTATES = "restates a condition of a program", Trait.CONDITION
    STATES_INVARIANT = "states a loop's invariant", _PROGRAM | Trait.SAFE | Trait.PLANNED
    OPENS_LOOP = "starts the induction for an invariant", _PROGRAM | Trait.SAFE | Trait.PLANNED
    STEPS_LOOP = "goes on to a loop's next state", _PROGRAM | Trait.SAFE | Trait.PLANNED
    USES_LEMMA = "uses what was just stated", _PROGRAM | Trait.PLANNED

    def has(self, trait: Trait) -> bool:
        return trait in self.value[1]


# Lean's default limit, which a tactic has when a person types it.
TYPED_BEATS = 200_000


@dataclass(frozen=True)
class Budget:
    """How long a move may run, in thousands of heartbeats.

    It is first cut short, and comes again later with more. `engine/effort.py` has the amounts.
    """

    most: int = 3000
    share: float | None = None
    """Of the usual first limit. Without it, that depends on the tactic."""
    is_long: bool = False
    """It starts with the limit of a second try."""
    rarely_loops: bool = False
    """For a `simp` that is given nothing new but the goal's own definitions."""
    is_main: bool = False
    """For a `grind` that is the likely way to close a program's condition, and gets more there."""
    is_decider: bool = False
    """Tidying a goal seldom changes its answer, so each of its failures puts off the next try."""

    def up_to(self, most: int) -> "Budget":
        return replace(self, most=most)

    def long(self) -> "Budget":
        return replace(self, is_long=True)


USUAL = Budget()
LONG = Budget(is_long=True)
TYPED = Budget(TYPED_BEATS)
GRIND = Budget(6000)
LONG_GRIND = Budget(6000, is_long=True)
MAIN_GRIND = Budget(6000, is_main=True)
# A lemma that fits is unified quickly. One that does not can take long to fail.
UNIFYING = Budget(share=1 / 8)
# A library's tactics are interpreted, and so cost several times what core Lean's do.
INTERPRETED = Budget(50_000, share=4)
DECIDING = replace(INTERPRETED, is_decider=True)


@dataclass(frozen=True)
class Move:
    """A cost is roughly the surprise of needing a step: the search tries cheap paths first."""

    tactic: Tactic
    cost: float
    toll: float = 0.0
    """What it adds to the cost of every move at the goals that it leaves."""
    effect: Effect = Effect.CLOSES
    budget: Budget = USUAL
    normalises: bool = False
    """What it leaves is as provable as the goal, and simpler, so the search prefers that."""
    is_long_shot: bool = False
    """Nothing in the goal calls for it, so it is no advice to give in a partial proof."""
    is_quick: bool = False
    """At the hole's own goal, it is also among the first candidates, before any search."""
    carries: tuple[str, ...] = ()
    """Lemmas that later `simp`s on this path should keep using."""
    hides: str = ""
    """A function that later steps on this path should leave alone."""
    otherwise: "Move | None" = None
    """A weaker form of it, which is worth trying only if this one fails."""
    next_moves: tuple[tuple["Move", ...], ...] = ()
    """For each goal that it leaves, the only moves to try. With none, all are."""
    rule: str = ""
    """The search fills in this and the next."""
    retries: int = 0


def rank_cost(position: int) -> float:
    """What it costs to be this far down a list of alternatives."""
    return 0.5 * math.log1p(position)


@dataclass(frozen=True)
class Path:
    """The steps that led from the hole to a goal."""

    effects: tuple[Effect, ...] = ()
    rules: tuple[str, ...] = ()
    carried: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    tactics: tuple[str, ...] = ()

    def after(self, move: Move) -> "Path":
        return Path(
            (*self.effects, move.effect),
            (*self.rules, move.rule),
            tuple(dict.fromkeys(self.carried + move.carries)),
            (*self.hidden, move.hides),
            (*self.tactics, move.tactic.text),
        )

    def __len__(self) -> int:
        return len(self.effects)

    def __contains__(self, effect: Effect) -> bool:
        return effect in self.effects

    def count(self, effect: Effect) -> int:
        return self.effects.count(effect)

    def has_only(self, *effects: Effect) -> bool:
        return all(effect in effects for effect in self.effects)

    @property
    def last(self) -> Effect | None:
        return self.effects[-1] if self.effects else None

    @property
    def recent(self) -> tuple[Effect, ...]:
        """The steps since the statement last became a new one."""
        starts = [at for at, effect in enumerate(self.effects) if effect.has(Trait.NEW_START)]
        return self.effects[starts[-1] + 1 :] if starts else self.effects

    @property
    def is_in_program(self) -> bool:
        return Effect.EXPOSES in self.effects

    @property
    def is_condition(self) -> bool:
        """Whether the goal is a plain statement about a program, which `simp` has not changed."""
        for effect in reversed(self.effects):
            if effect not in (Effect.INDUCTS, Effect.SPLITS):
                is_case = effect is Effect.STATES_LEMMA and self.last is Effect.INDUCTS
                return is_case or effect.has(Trait.CONDITION)
        return False
