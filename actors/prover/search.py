"""Search: finds lemmas that exist in the environment at the hole, with their types."""

from actors.prover.consult import consult
from actors.prover.context import Desk
from actors.runtime.turn import Handover
from messages import pool
from messages.prover import events as e
from messages.tactics import LIBRARY_CLOSERS, OPTIONAL_TACTICS

LEMMAS, LEMMAS_FOR_MODEL = 8, 24
NEAREST = 5


async def find_lemmas(desk: Desk) -> Handover:
    state = desk.state
    if not state.shape and (state.settings.search or state.settings.models):
        count = LEMMAS_FOR_MODEL if state.settings.models else LEMMAS
        request = pool.Describe(**desk.here(), count=count, tactics=tuple(OPTIONAL_TACTICS))
        outline = await desk.ask(request)
        closers = tuple(name for name in LIBRARY_CLOSERS if name in outline.tactics)
        lacking = tuple(name for name in OPTIONAL_TACTICS if name not in outline.tactics)
        desk.record(e.GoalDescribed(shape=outline.shape, tactics=closers, lacking=lacking))
        desk.record(e.LemmasFound(lemmas=outline.lemmas))
    for name in dict.fromkeys(state.unknown):
        nearest = await desk.ask(pool.Find(**desk.here(), query=name, count=NEAREST))
        desk.record(e.LemmasFound(lemmas=nearest, instead_of=name))
    in_vain = not desk.state.lemmas or any(not found.lemmas for found in desk.state.nearest)
    if in_vain and desk.may_consult and "search" not in state.consulted:
        await consult(desk, "lemmas")
    if desk.state.phase != "generate":
        desk.record(e.LemmasFound(lemmas=()))
    return Handover(e.Findings(lemmas=len(desk.state.lemmas) - len(state.lemmas)), "tactic")
