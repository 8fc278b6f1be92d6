"""Builds what each of the prover's actors hosts. Each imports only what it needs."""

from typing import Any

from actors.runtime.mail import Mailbox, Post
from actors.runtime.shell import ask
from messages.chat import Chat, Refusal, Reply
from messages.pool import AnswerT, Ask
from messages.settings import Role

POST = Post("prover", ("coordinator", "search", "tactic", "verifier", "critic"))
POOL, GATEWAY = "pool", "gateway"


class RemoteLean:
    async def ask(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        answer: tuple[AnswerT, float] = await ask(POOL, "ask", request)
        return answer


class RemoteModels:
    async def chat(self, request: Chat) -> tuple[Reply | Refusal, float]:
        answer: tuple[Reply | Refusal, float] = await ask(GATEWAY, "chat", request)
        return answer


def agent(role: Role) -> Any:
    from actors.prover.agent import ProverAgent

    return Mailbox(POST, ProverAgent(role, RemoteLean(), RemoteModels()))


def supervisor() -> Any:
    from supervisors.prover.team import PROVER
    from supervisors.supervisor import Supervisor

    return Supervisor(PROVER, POST)


def dispatcher() -> Any:
    from lean_pool.dispatcher import Dispatcher

    return Dispatcher(ask)


def station() -> Any:
    from lean_pool.station import Station

    return Station()


def gateway() -> Any:
    from actors.llm.gateway import Gateway

    return Gateway()
