"""A team with no Lean in it: two agents count to a goal. Run as a module, it does so on Ray."""

import asyncio
import json
import os
import sys
from pathlib import Path

from actors.runtime import cluster
from actors.system.processes import end_session
from messages.base import Message
from messages.log import SUPERVISOR, Commit, Header, Turn
from supervisors.supervisor import Supervisor
from supervisors.team import Team

HEADER = Header(job="j", team="counting", at=0, versions={}, settings={})


class Number(Message):
    value: int = 0
    error: str = ""


def fold(state, turn):
    return (*(state or ()), *turn.events)


COUNTING = Team(
    read=Turn[Number, Number].model_validate_json,
    begin=Number(),
    fold=fold,
    route=lambda state, speaker, designated: "even" if speaker == "odd" else "odd",
    rules=[lambda state: "counted" if len(state) > state[0].value else None],
    crash=lambda message: Number(error=message),
)


class Counter:
    async def act(self, state, envelope):
        number = Number(value=envelope.payload.value + 1)
        if number.value == 13:
            raise ValueError("unlucky")
        role = envelope.recipient
        return Commit(
            run=envelope.run, cause=envelope.id, agent=role, payload=number, events=(number,)
        )


def post():
    from actors.runtime.mailbox import Post

    return Post("counting", ("odd", "even"))


def supervisor():
    return Supervisor(COUNTING, post())


def agent():
    from actors.runtime.mailbox import Mailbox

    return Mailbox(post(), Counter())


async def count(log, goals):
    from actors.runtime.actor import ask, spawn

    builds = {SUPERVISOR: supervisor, "odd": agent, "even": agent}
    actors = [spawn(post().address(role), build) for role, build in builds.items()]
    name = post().address(SUPERVISOR)
    states = await asyncio.gather(
        *(ask(name, "run", log, HEADER, str(n), Number(value=n)) for n in goals)
    )
    del actors
    return [[number.error or number.value for number in state[1:]] for state in states]


def main():
    try:
        cluster.start_private(Path.cwd())
        goals = [int(goal) for goal in sys.argv[1:]]
        print(json.dumps(asyncio.run(count(str(Path.cwd() / "log"), goals))), flush=True)
    finally:
        end_session(os.getsid(0))
    os._exit(0)
