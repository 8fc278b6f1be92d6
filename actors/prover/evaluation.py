"""An evaluation's run: the Tactic agent asks its model once, and the Verifier scores the reply."""

from actors.llm import consult as model
from actors.prover import prompts, replies
from actors.prover.context import ProverContext
from actors.runtime.turn import TurnResult
from messages import pool
from messages.base import ProofhiveError
from messages.chat import Refusal, Said
from messages.events import Halted
from messages.prover import events as e

# A reply may take as long as it likes, unless it stalls. `timeout` is for Lean.
REPLY_S = 86400.0


async def ask(context: ProverContext) -> TurnResult:
    try:
        system, prompt = prompts.for_evaluation(context.state)
    except ProofhiveError as error:
        context.record(Halted(cause="provider_fatal", message=str(error)))
        return TurnResult(e.Proposal(attempts=0))
    chat = model.chat_for(context, system, (Said(text=prompt),), seconds=REPLY_S, is_measured=True)
    outcome, context.worked_s = await context.services.models.chat(chat)
    model.record_reply(context, chat, (), outcome)
    if isinstance(outcome, Refusal):
        cause = model.HALTS.get(outcome.cause, "provider")
        context.record(Halted(cause=cause, message=outcome.message))
    return TurnResult(e.Proposal(attempts=int(not context.state.halt)))


async def score(context: ProverContext) -> TurnResult:
    settings = context.state.settings
    reply = context.state.completion or context.state.task.completion
    assert reply
    code = None if reply.is_truncated else replies.final_code(reply.text)
    if code is None or not code.strip():
        context.record(e.Scored(flaw="truncated" if code is None else "empty"))
        return TurnResult(e.Report(failures=1))
    limits = context.here(pool.DEEP) | {"seconds": settings.timeout}
    ruling = await context.ask(pool.Verify(**limits, code=code, is_confined=settings.is_confined))
    context.record(e.Scored(code=code, ruling=ruling))
    return TurnResult(e.Report(failures=int(bool(ruling.fault))))


ROLES = {"tactic": ask, "verifier": score}
