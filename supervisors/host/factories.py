"""Builds what each actor hosts. Each imports only what it needs."""

import functools
import importlib
from typing import Any

from actors.runtime.actor import ask, ask_and_block
from actors.runtime.mailbox import Mailbox, Post
from actors.runtime.services import FILE_SERVER
from messages.teams import TEAMS


def post(team: str) -> Post:
    return Post(team, TEAMS[team].roles)


def agent(team: str, role: str) -> Any:
    from actors.runtime.services import Remote

    return Mailbox(
        post(team), importlib.import_module(f"actors.{team}.agent").Agent(role, Remote())
    )


def supervisor(team: str) -> Any:
    from supervisors.supervisor import Supervisor
    from supervisors.team import team_named

    return Supervisor(team_named(team), post(team))


def dispatcher() -> Any:
    from lean_pool.pool.dispatcher import Dispatcher

    return Dispatcher(ask)


def checker(is_remote: bool) -> Any:
    from lean_pool.checker.actor import CheckerActor

    return CheckerActor(functools.partial(ask_and_block, FILE_SERVER) if is_remote else None)


def file_server() -> Any:
    from lean_pool.pool.mirror import FileServer

    return FileServer()


def gateway() -> Any:
    from actors.llm.gateway import Gateway

    return Gateway()


def kernel() -> Any:
    from actors.kernel.runner import Runner

    return Runner()


def kernels(names: list[str]) -> Any:
    from actors.kernel.pool import Pool

    return Pool(names, ask)
