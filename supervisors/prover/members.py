"""Builds what each of the prover's actors hosts. Each imports only what it needs."""

import functools
from typing import Any

from actors.runtime.mail import Mailbox, Post
from actors.runtime.shell import ask, ask_and_block
from messages.chat import Chat, Refusal, Reply
from messages.pool import AnswerT, Ask
from messages.settings import ROLES, Role

POST = Post("prover", ROLES)
POOL, GATEWAY, DEPOT = "pool", "gateway", "depot"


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


def station(is_remote: bool) -> Any:
    from lean_pool.station import Station

    return Station(functools.partial(ask_and_block, DEPOT) if is_remote else None)


def depot() -> Any:
    from lean_pool.mirror import Depot

    return Depot()


def gateway() -> Any:
    from actors.llm.gateway import Gateway

    return Gateway()
