"""Questions for the pool that need no run: holes, lemmas and declarations for people."""

from lean_pool.text.hidden import with_hidden
from messages import pool
from messages.base import ProofhiveError
from messages.notices import Declaration, Holes, Lemmas, Notice
from messages.orders import (
    CheckCandidates,
    ListHoles,
    Lookup,
    Question,
    RunTactics,
    ShowDeclaration,
    VerifyProofs,
)
from messages.targets import chosen_holes
from supervisors.host.lean_pool import LeanPool
from supervisors.prover.candidates import check_candidates
from supervisors.prover.opening import at_hole, opened
from supervisors.prover.training import run_tactics, verify_proofs

NEAREST = 5


async def _look_up(lean: LeanPool, order: Lookup) -> Lemmas:
    async with opened(lean, order.target, order.settings) as here:
        here, _ = await at_hole(lean, here, order.target, only=False)
        if order.query:
            asked = order.model_dump(include={"query", "count", "is_pattern"})
            try:
                return Lemmas(lemmas=(await lean.ask(pool.Find(**here, **asked)))[0])
            except pool.LeanError as error:
                why = " ".join(str(error).split()).rstrip(".")
                raise ProofhiveError(f"`{order.query}` cannot be searched for: {why}.") from error
        outline, _ = await lean.ask(pool.Describe(**here, count=order.count))
        return Lemmas(lemmas=outline.lemmas)


async def _show(lean: LeanPool, order: ShowDeclaration) -> Declaration:
    async with opened(lean, order.target, order.settings) as here:
        here, _ = await at_hole(lean, here, order.target, only=False)
        if text := (await lean.ask(pool.Show(**here, name=order.name)))[0]:
            return Declaration(text=text)
        request = pool.Find(**here, query=order.name, count=NEAREST, by_spelling=True)
        return Declaration(text=None, nearest=(await lean.ask(request))[0])


async def _list_holes(lean: LeanPool, order: ListHoles) -> Holes:
    async with opened(lean, order.target, order.settings) as here:
        survey, _ = await lean.ask(pool.Open(**here))
        holes = chosen_holes(order.target, with_hidden(order.target.source.text, survey))[0]
        definitions: list[str] = []
        with_goals = [number for number, hole in holes.items() if hole.goals]
        for number in with_goals[: order.explained]:
            place = here["place"].model_copy(update={"hole": number})
            definitions += (await lean.ask(pool.Read(**here | {"place": place})))[0].definitions
    errors, distinct = tuple(survey.real_errors()), tuple(dict.fromkeys(definitions))
    return Holes(holes=tuple(holes.values()), errors=errors, definitions=distinct)


async def answer(lean: LeanPool, order: Question) -> Notice:
    match order:
        case Lookup():
            return await _look_up(lean, order)
        case CheckCandidates():
            return await check_candidates(lean, order)
        case VerifyProofs():
            return await verify_proofs(lean, order)
        case RunTactics():
            return await run_tactics(lean, order)
        case ShowDeclaration():
            return await _show(lean, order)
    return await _list_holes(lean, order)
