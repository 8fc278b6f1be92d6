"""What a prover role shows its model, and the candidates in the answers."""

import functools

from actors.llm import consult as model
from actors.llm.conversation import Toolbox
from actors.prover import prompts, replies, tools
from actors.prover.context import Desk
from messages import pool
from messages.prover import events as e


async def consult(
    desk: Desk, template: str, samples: int = 1
) -> tuple[list[str], pool.Surroundings]:
    place, settings = await desk.ask(pool.Read(**desk.here())), desk.state.settings
    brief = prompts.brief(desk.state, desk.role, place, tools=settings.calls.tools)

    def texts(tokens: int) -> tuple[str, str]:
        system = prompts.render("system", brief, settings.prompts, tokens)
        return system, prompts.render(template, brief, settings.prompts, tokens)

    toolbox = Toolbox(tools.TOOLS[desk.role], functools.partial(tools.use, desk), tools.ANSWERS)
    return await model.consult(desk, texts, toolbox, samples), place


async def attempts(desk: Desk, method: e.Method, template: str, samples: int) -> list[e.Attempt]:
    """The candidates in the model's answers, each once."""
    texts, place = await consult(desk, template, samples)
    found: dict[str, e.Attempt] = {}
    for text in texts:
        confidence, why = desk.remarks.get(text, (0.5, "from the model's reply"))
        name = desk.state.task.hole.declaration
        proofs = replies.candidates(text, name, place.before, place.theorems)
        for proof in (*proofs, *replies.scoped(text, proofs)):
            attempt = e.Attempt(method=method, text=proof, confidence=confidence, explanation=why)
            found.setdefault(proof, attempt)
    return list(found.values())
