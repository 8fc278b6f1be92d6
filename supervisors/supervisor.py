"""Logs each commit, and says where the next envelopes go. It awaits no agent."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol

from actors.system import logs
from messages.base import Message, ProofhiveError
from messages.log import Commit, Delivery, Envelope, Header, Note
from supervisors.eventlog import EventLog
from supervisors.ledger import CANCELLED, AnyTurn, Ledger
from supervisors.team import StateT, Team

MAX_LOSSES = 3

_logger = logs.logger_for("supervisor")


class Agents(Protocol):
    """Reaches the agents without waiting for them."""

    def send(self, delivery: Delivery) -> None: ...

    def recall(self, log: str, run: str) -> None:
        """Have the agents drop their work on a run."""


@dataclass
class OpenLog(Generic[StateT]):
    """One job's log, and its runs in hand."""

    log: EventLog
    ledger: Ledger[StateT]
    waiters: dict[str, asyncio.Future[StateT]] = field(default_factory=dict)
    suspended: bool = False
    failure: ProofhiveError | None = None
    lost: Counter[str] = field(default_factory=Counter)
    """By envelope, how often its agent was restarted before it answered."""
    bindings: dict[str, Any] = field(default_factory=logs.bindings)
    """Those of the job, for the actors' log."""


class Supervisor(Generic[StateT]):
    """Jobs are known by the path of their log. Any call may be repeated after a crash."""

    def __init__(self, team: Team[StateT], agents: Agents) -> None:
        self._team, self._agents = team, agents
        self._open_logs: dict[str, OpenLog[StateT]] = {}

    def _open_log(self, log: str, header: Header) -> OpenLog[StateT]:
        if log not in self._open_logs:
            self._open_logs[log] = OpenLog(EventLog(Path(log), header), Ledger(self._team))
        open_log = self._open_logs[log]
        if open_log.failure:
            raise open_log.failure
        return open_log

    def _load(self, open_log: OpenLog[StateT], run: str) -> list[AnyTurn]:
        """Fold what the log holds of a run. Returns the turns that a crash kept from it."""
        for line in open_log.log.earlier(run):
            open_log.ledger.record(self._team.read(line))
        if run not in open_log.ledger.runs:
            return []
        children = open_log.ledger.runs[run].last.children
        turns = [turn for child in children for turn in self._load(open_log, child)]
        return turns + open_log.ledger.join(run, time.time())

    async def open(self, log: str, header: Header) -> None:
        self._open_log(log, header)

    async def run(self, log: str, header: Header, run: str, opening: Message) -> StateT:
        """Start a run, or go on with it, and return its state once it ends or is suspended.

        If a fault ended it before the time in `header`, it gets another try.
        """
        open_log = self._open_log(log, header)
        if run in open_log.waiters:
            return await asyncio.shield(open_log.waiters[run])
        turns = self._load(open_log, run)
        if run not in open_log.ledger.runs:
            turns = [open_log.ledger.open(run, opening, time.time())]
        elif open_log.ledger.runs[run].last.at < header.at and not open_log.suspended:
            turns += open_log.ledger.revive(run, time.time())
        open_log.waiters[run] = asyncio.get_running_loop().create_future()
        waiter = open_log.waiters[run]
        self._write(log, turns)
        if not waiter.done() and (open_log.suspended or open_log.ledger.runs[run].last.ended):
            self._release(open_log, run)
        elif not waiter.done():
            for delivery in self._deliveries(log, list(open_log.ledger.family(run))):
                self._agents.send(delivery)
        return await waiter

    async def commit(self, log: str, commit: Commit[Any, Any]) -> list[Delivery] | None:
        """None if the run is not in hand."""
        return self._step(log, commit.run, lambda ledger: ledger.commit(commit, time.time()))

    async def crash(self, log: str, run: str, cause: str, message: str) -> list[Delivery] | None:
        return self._step(log, run, lambda ledger: ledger.crash(run, cause, message, time.time()))

    async def note(self, log: str, header: Header, key: str, event: Message) -> None:
        note: Note[Any] = Note(at=time.time(), event=event, key=f"{key}@{header.at}")
        self._open_log(log, header).log.note(note)

    async def activities(self, log: str, most: int) -> tuple[str, ...]:
        runs = self._open_logs[log].ledger.runs.values() if log in self._open_logs else ()
        speakers = ((run, run.last.sent) for run in runs if not run.last.ended)
        said = (
            self._team.activity(run.state, sent.recipient if sent else None)
            for run, sent in speakers
        )
        return tuple(itertools.islice(filter(None, said), most))

    async def redeliver(self, restarted: Collection[str]) -> None:
        """Send again whatever was logged but never answered, once these roles have restarted.

        A turn that several restarts have cut short may be their cause, so it ends its run.
        """
        for log, open_log in list(self._open_logs.items()):
            for delivery in self._deliveries(log, list(open_log.ledger.runs)):
                envelope, following = delivery.envelope, [delivery]
                open_log.lost[envelope.id] += envelope.recipient in restarted
                if open_log.lost[envelope.id] >= MAX_LOSSES:
                    why = f"the {envelope.recipient} agent's process ended {MAX_LOSSES} times in "
                    why += "one turn, perhaps for lack of memory"
                    following = await self.crash(log, envelope.run, envelope.id, why) or []
                with logs.bound(**open_log.bindings):
                    _logger.warning("redelivery", run=envelope.run, agent=envelope.recipient)
                    for each in following:
                        self._agents.send(each)

    async def suspend(self, log: str) -> None:
        """Stop a job's runs where they are. The log can take them up again."""
        self._agents.recall(log, "")
        if open_log := self._open_logs.get(log):
            open_log.suspended = True
            for run in list(open_log.waiters):
                self._release(open_log, run)

    async def close(self, log: str) -> None:
        await self.suspend(log)
        if open_log := self._open_logs.pop(log, None):
            open_log.log.close()

    def _step(
        self, log: str, run: str, step: Callable[[Ledger[StateT]], list[AnyTurn]]
    ) -> list[Delivery] | None:
        if log not in self._open_logs or run not in self._open_logs[log].ledger.runs:
            return None
        turns = step(self._open_logs[log].ledger)
        self._write(log, turns)
        return self._deliveries(log, list(dict.fromkeys(turn.run for turn in turns)))

    def _write(self, log: str, turns: list[AnyTurn]) -> None:
        open_log = self._open_logs[log]
        try:
            open_log.log.append(turns)
        except ProofhiveError as error:
            open_log.failure = error
            open_log.ledger.runs.clear()
            while open_log.waiters:
                open_log.waiters.popitem()[1].set_exception(error)
        for turn in turns:
            if turn.ended:
                _logger.info("run_ended", run=turn.run, agent=turn.agent, by=turn.ended)
            if turn.ended == CANCELLED:
                self._agents.recall(log, turn.run)
            elif turn.ended and turn.run in open_log.waiters:
                self._release(open_log, turn.run)

    def _release(self, open_log: OpenLog[StateT], run: str) -> None:
        waiter = open_log.waiters.pop(run)
        if not waiter.cancelled():
            waiter.set_result(open_log.ledger.runs[run].state)
        open_log.ledger.forget(run)

    def _deliveries(self, log: str, names: list[str]) -> list[Delivery]:
        runs = self._open_logs[log].ledger.runs
        return [
            Delivery(log=log, envelope=Envelope(**dict(run.last.sent)), state=run.state)
            for run in (runs[name] for name in names if name in runs)
            if run.last.sent
        ]
