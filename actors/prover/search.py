"""Search: finds lemmas that exist in the environment at the hole, with their types."""

from actors.prover.consult import consult
from actors.prover.context import ProverContext
from actors.runtime.turn import TurnResult
from messages import pool
from messages.prover import events as e

LEMMAS, LEMMAS_FOR_MODEL = 8, 24
NEAREST, FITTING = 5, 2


async def _describe(context: ProverContext) -> pool.Offer:
    settings = context.state.settings
    count = LEMMAS_FOR_MODEL if settings.models else LEMMAS
    request = pool.Describe(
        **context.here(),
        count=count,
        steering=pool.Steering.of(settings),
        is_for_model=bool(settings.models),
        closers_first=context.state.planned[:1] == ("closers",),
    )
    outline = await context.ask(request)
    context.record(e.GoalDescribed(shape=outline.goal))
    context.record(e.LemmasFound(lemmas=outline.lemmas))
    return outline.offer


async def _replacements(context: ProverContext, name: str) -> tuple[str, ...]:
    """For a lemma that does not fit, those that conclude the goal come before similar names."""
    exists = name in context.state.mismatched
    fitting = [lemma for lemma in context.state.lemmas if exists and lemma.applies][:FITTING]
    request = pool.Find(**context.here(), query=name, count=NEAREST + exists, by_spelling=True)
    nearest = await context.ask(request)
    context.record(e.LemmasFound(lemmas=nearest, instead_of=name, exists=exists))
    return tuple(dict.fromkeys(x.name for x in (*fitting, *nearest) if x.name != name))


async def find_lemmas(context: ProverContext) -> TurnResult:
    state = context.state
    is_wanted = (state.settings.search or state.settings.models) and not state.task.hole.long
    offer = await _describe(context) if is_wanted and not state.goal else None
    wrong = dict.fromkeys((*state.unknown, *state.mismatched))
    replacements = {name: await _replacements(context, name) for name in wrong}
    in_vain = not context.state.lemmas or any(not found.lemmas for found in context.state.nearest)
    if in_vain and context.may_consult and "search" not in state.consulted:
        await consult(context, "lemmas")
    if context.state.phase != "generate":
        context.record(e.LemmasFound(lemmas=()))
    new = len(context.state.lemmas) - len(state.lemmas)
    return TurnResult(e.Findings(lemmas=new, offer=offer, replacements=replacements), "tactic")
