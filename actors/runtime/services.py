"""The actors that serve every team, as an agent reaches them: by name."""

from typing import cast

from actors.runtime.actor import ask
from messages.chat import Chat, Refusal, Reply
from messages.kernel import Execute, Execution
from messages.pool import AnswerT, Ask

POOL, GATEWAY, FILE_SERVER, KERNELS = "pool", "gateway", "file_server", "kernels"


class Remote:
    async def ask(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        return cast(tuple[AnswerT, float], await ask(POOL, "ask", request))

    async def chat(self, request: Chat) -> tuple[Reply | Refusal, float]:
        return cast(tuple[Reply | Refusal, float], await ask(GATEWAY, "chat", request))

    async def execute(self, request: Execute) -> Execution:
        return cast(Execution, await ask(KERNELS, "execute", request))
