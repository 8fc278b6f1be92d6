import asyncio

from messages.base import Message
from messages.log import Commit, Header, Turn
from supervisors.supervisor import Supervisor
from supervisors.team import Team

HEADER = Header(job="j", team="counting", at=0, versions={}, settings={})


class Number(Message):
    value: int = 0


COUNTING = Team(
    read=Turn[Number, Number].model_validate_json,
    begin=Number(),
    fold=lambda state, turn: (*(state or ()), *turn.events),
    route=lambda state, speaker, designated: "even" if speaker == "odd" else "odd",
    rules=[lambda state: "counted" if len(state) > state[0].value else None],
    revive=lambda state: None,
)


def answer(envelope):
    number, role = Number(value=envelope.payload.value + 1), envelope.recipient
    return Commit(run=envelope.run, cause=envelope.id, agent=role, payload=number, events=(number,))


class Tray:
    def __init__(self):
        self.deliveries = asyncio.Queue()
        self.send = self.deliveries.put_nowait

    def recall(self, log, run):
        pass


async def take_turns(log, turns):
    """A new supervisor on the log, for so many turns. Returns the envelopes that were answered."""
    tray, answered = Tray(), []
    supervisor = Supervisor(COUNTING, tray)
    running = asyncio.create_task(supervisor.run(log, HEADER, "r", Number(value=5)))
    await asyncio.sleep(0)
    while len(answered) < turns and not tray.deliveries.empty():
        delivery = tray.deliveries.get_nowait()
        answered.append(delivery.envelope.id)
        commit = answer(delivery.envelope)
        for following in await supervisor.commit(log, commit):
            tray.send(following)
    await supervisor.close(log)
    return answered, [number.value for number in (await running)[1:]]


def test_a_new_supervisor_goes_on_from_the_log_and_repeats_nothing(tmp_path):
    log = str(tmp_path / "log")
    assert asyncio.run(take_turns(log, 2)) == (["r#0", "r#1"], [1, 2])
    assert asyncio.run(take_turns(log, 9)) == (["r#2", "r#3", "r#4"], [1, 2, 3, 4, 5])
    assert asyncio.run(take_turns(log, 9)) == ([], [1, 2, 3, 4, 5])
