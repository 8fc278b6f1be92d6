"""What a prover role shows its model, and the candidates in the answers."""

from actors.llm import consult as model
from actors.llm.conversation import Toolbox
from actors.prover import prompts, replies, tools
from actors.prover.context import ProverContext
from messages import pool
from messages.prover import events as e


async def consult(
    context: ProverContext, template: str, samples: int = 1
) -> tuple[list[str], pool.Surroundings]:
    place, settings = await context.ask(pool.Read(**context.here())), context.state.settings
    brief = prompts.brief(context.state, context.role, place, tools=settings.calls.tools)

    def texts(tokens: int) -> tuple[str, str]:
        system = prompts.render("system", brief, settings.prompts, tokens)
        return system, prompts.render(template, brief, settings.prompts, tokens)

    own = tools.tools_of(context.role)
    answers = tuple(tool for tool in own if tool.is_answer)
    toolbox = Toolbox(own, lambda call: call.run(context), answers)
    return await model.consult(context, texts, toolbox, samples), place


async def attempts(
    context: ProverContext, method: e.Method, template: str, samples: int
) -> list[e.Attempt]:
    """The candidates in the model's answers, each once."""
    texts, place = await consult(context, template, samples)
    found: dict[str, e.Attempt] = {}
    for text in texts:
        confidence, why = context.remarks.get(text, (0.5, "from the model's reply"))
        name = context.state.task.hole.declaration
        proofs = replies.candidates(text, name, place.before, place.theorems)
        for proof in (*proofs, *replies.scoped(text, proofs)):
            attempt = e.Attempt(method=method, text=proof, confidence=confidence, explanation=why)
            found.setdefault(proof, attempt)
    return list(found.values())
