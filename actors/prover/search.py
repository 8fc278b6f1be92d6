"""Search: finds lemmas that exist in the environment at the hole, with their types."""

from actors.prover.consult import consult
from actors.prover.context import ProverContext
from actors.runtime.turn import TurnResult
from messages import pool
from messages.prover import events as e
from messages.tactics import LIBRARY_CLOSERS, OPTIONAL_TACTICS

LEMMAS, LEMMAS_FOR_MODEL = 8, 24
NEAREST = 5


async def find_lemmas(context: ProverContext) -> TurnResult:
    state = context.state
    if not state.shape and (state.settings.search or state.settings.models):
        count = LEMMAS_FOR_MODEL if state.settings.models else LEMMAS
        request = pool.Describe(**context.here(), count=count, tactics=tuple(OPTIONAL_TACTICS))
        outline = await context.ask(request)
        closers = tuple(name for name in LIBRARY_CLOSERS if name in outline.tactics)
        lacking = tuple(name for name in OPTIONAL_TACTICS if name not in outline.tactics)
        context.record(e.GoalDescribed(shape=outline.shape, tactics=closers, lacking=lacking))
        context.record(e.LemmasFound(lemmas=outline.lemmas))
    for name in dict.fromkeys(state.unknown):
        nearest = await context.ask(pool.Find(**context.here(), query=name, count=NEAREST))
        context.record(e.LemmasFound(lemmas=nearest, instead_of=name))
    in_vain = not context.state.lemmas or any(not found.lemmas for found in context.state.nearest)
    if in_vain and context.may_consult and "search" not in state.consulted:
        await consult(context, "lemmas")
    if context.state.phase != "generate":
        context.record(e.LemmasFound(lemmas=()))
    return TurnResult(e.Findings(lemmas=len(context.state.lemmas) - len(state.lemmas)), "tactic")
