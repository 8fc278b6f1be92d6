"""Steps for inductive predicates: typing rules, operational semantics, sortedness. Pure."""

from collections.abc import Iterator, Sequence

from lean_pool.search.moves import GRIND_BEATS, Move, Path, is_type
from messages.lean import Local, Shape
from messages.tactics import grind, own_definitions

ORDERS = ("LE.le", "LT.lt", "GE.ge", "GT.gt", "Membership.mem")
EVERY_CASE_BEATS = 40_000


def _derivations(shape: Shape) -> list[Local]:
    """The hypotheses that an inductive predicate holds."""
    return [
        x
        for x in shape.locals
        if x.is_proof and x.head not in ORDERS and (x.recursive or x.head in shape.predicates)
    ]


def _closers(shape: Shape, known: Sequence[str]) -> list[str]:
    """`grind` with the predicates' constructors, and then with their inversion too."""
    names = list(dict.fromkeys((*shape.predicates, *(x.head for x in _derivations(shape)))))
    inverted = [f"cases {name}" for name in names]
    return [grind(shape, (*known, *names)), grind(shape, (*known, *names, *inverted))]


def _rule_inductions(shape: Shape, closers: Sequence[str], again: float) -> Iterator[Move]:
    """Induction on one derivation, for all values of what it does not speak of."""
    derivations = _derivations(shape)
    spoken = {name for x in shape.locals if x.is_proof for name in x.mentions}
    for first in (x for x in derivations if x.recursive):
        free = [
            x.name
            for x in shape.locals
            if not x.is_proof
            and x.name not in first.mentions
            and not (is_type(x) or x.head == "forall")
            and (x.in_target or x.name in spoken)
        ]
        step = f"induction {first.name}" + (f" generalizing {' '.join(free)}" if free else "")
        yield Move(step, 0.5 + again, 0.4 + again, kind="induction")
        for second in (x for x in derivations if x is not first):
            for position, closer in enumerate(closers):
                tactic = f"{step} <;> cases {second.name} <;> try {closer}"
                cost = 0.6 + 0.2 * position + again
                yield Move(tactic, cost, 0.2 + again, EVERY_CASE_BEATS, "induction", retries=1)


def _eliminations(shape: Shape, path: Path) -> Iterator[Move]:
    """Taking a hypothesis apart loses nothing, so one way to do that at a time is enough."""
    facts = [x for x in shape.locals if x.is_proof]
    steps = [
        *(f"obtain ⟨_, _⟩ := {x.name}" for x in facts if x.head in ("And", "Exists")),
        *(f"cases {x.name}" for x in facts if x.head == "Or"),
        *(f"cases {x.name}" for x in _derivations(shape) if not x.recursive),
    ]
    if steps:
        yield Move(steps[0], 0.15, 0.02, kind="elimination")
    if shape.head == "forall":
        yield Move(f"intro {' '.join(shape.binders)}", 0.1, 0.02, kind="intro")
    if any(x.head == "Eq" for x in facts):
        yield Move("subst_vars", 0.14, 0.02, kind="elimination")
    if "induction" in path.recent:
        again = 0.5 * path.kinds.count("inversion")
        for x in (x for x in _derivations(shape) if x.recursive):
            yield Move(f"cases {x.name}", 0.5 + again, 0.2 + again, kind="inversion")


def predicate_moves(shape: Shape, path: Path) -> Iterator[Move]:
    known = (*path.carried, *own_definitions(shape))
    if facts := shape.laws:
        yield Move(grind(shape, (*known, *facts)), 0.3, heartbeats=GRIND_BEATS, kind="grind")
    if not (shape.predicates or _derivations(shape)):
        return
    closers = _closers(shape, known)
    yield Move("contradiction", 0.05, heartbeats=400)
    for position, closer in enumerate(
        dict.fromkeys((*closers, *_closers(shape, (*known, *facts))))
    ):
        yield Move(closer, 0.5 + 0.15 * position, heartbeats=GRIND_BEATS, kind="grind")
    if shape.predicates:
        yield from _eliminations(shape, path)
        yield from _rule_inductions(shape, closers, 1.3 * path.recent.count("induction"))
