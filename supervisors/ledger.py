"""Turns commits into the turns of a log, and holds the state of the runs in hand. Pure."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic

from messages.base import Message
from messages.log import SUPERVISOR, Commit, Envelope, Turn
from supervisors.team import StateT, Team

AnyTurn = Turn[Any, Any]
CANCELLED, CRASHED = "cancelled", "crash"


@dataclass(frozen=True)
class Run(Generic[StateT]):
    state: StateT
    last: AnyTurn
    parent: str | None


class Ledger(Generic[StateT]):
    """A run has one envelope in flight, or waits for its children, or has ended.

    State changes only in `record`, so the live state is the fold of the log.
    """

    def __init__(self, team: Team[StateT]) -> None:
        self._team = team
        self.runs: dict[str, Run[StateT]] = {}

    def record(self, turn: AnyTurn) -> AnyTurn:
        before = self.runs.get(turn.run) if turn.number else None
        state = self._team.fold(before.state if before else None, turn)
        self.runs[turn.run] = Run(state, turn, before.parent if before else turn.parent)
        return turn

    def forget(self, run: str) -> None:
        for member in list(self.family(run)):
            del self.runs[member]

    def family(self, run: str) -> Iterator[str]:
        """The run, and those that it is waiting for."""
        yield run
        for child in self.runs[run].last.children:
            yield from self.family(child)

    def open(self, run: str, opening: Message, at: float, parent: str | None = None) -> AnyTurn:
        draft: AnyTurn = Turn(
            run=run, number=0, at=at, agent=SUPERVISOR, parent=parent, events=(opening,)
        )
        return self._decide(draft, self._team.begin)

    def commit(self, commit: Commit[Any, Any], at: float) -> list[AnyTurn]:
        """The turns to log. There are none for a cause that was answered before."""
        if not self._awaits(commit.run, commit.cause):
            return []
        draft = self._draft(
            commit.run, at, agent=commit.agent, cause=commit.cause, events=commit.events,
            worked_s=commit.worked_s,
        )  # fmt: skip
        if not commit.children or self._foresee(draft)[1]:
            turn = self._decide(draft, commit.payload, designated=commit.designated)
            return [turn, *self._after(commit.run, at)]
        names = tuple(f"{commit.run}/{draft.number}.{i}" for i in range(len(commit.children)))
        # The parent's turn is logged last: without it, the children are simply opened again.
        turns = [
            self.open(name, opening, at, commit.run)
            for name, opening in zip(names, commit.children, strict=True)
        ]
        turns.append(self.record(draft.model_copy(update={"children": names})))
        return turns + self.join(commit.run, at)

    def crash(self, run: str, cause: str, message: str, at: float) -> list[AnyTurn]:
        if not self._awaits(run, cause):
            return []
        events = (self._team.crash(message),)
        turn = self._draft(run, at, agent=SUPERVISOR, cause=cause, events=events, ended=CRASHED)
        return [self.record(turn), *self._after(run, at)]

    def revive(self, run: str, at: float) -> list[AnyTurn]:
        event = self.runs[run].last.ended and self._team.revive(self.runs[run].state)
        if not event:
            return []
        draft = self._draft(run, at, agent=SUPERVISOR, events=(event,))
        return [self._decide(draft, self._team.begin)]

    def join(self, run: str, at: float) -> list[AnyTurn]:
        """Wake a parent, if its children have all ended or one has spoilt the others."""
        last, family = self.runs[run].last, self._team.family
        if not last.children or not family:
            return []
        turns = []
        if any(family.spoils(self.runs[child].state) for child in last.children):
            for member in reversed(list(self.family(run))[1:]):
                if not self.runs[member].last.ended:
                    waited_for = self.runs[member].last.children
                    turns.append(self._draft(member, at, agent=SUPERVISOR, ended=CANCELLED))
                    self.record(turns[-1])
                    for child in waited_for:
                        self.forget(child)
        if not all(self.runs[child].last.ended for child in last.children):
            return turns
        event = family.join([self.runs.pop(child).state for child in last.children])
        draft = self._draft(run, at, agent=SUPERVISOR, events=(event,))
        # The agent gathers what the children found even if a limit has been reached meanwhile.
        turns.append(self._send(draft, last.agent, family.rejoin))
        return turns

    def _awaits(self, run: str, cause: str) -> bool:
        sent = self.runs[run].last.sent if run in self.runs else None
        return sent is not None and sent.id == cause

    def _draft(self, run: str, at: float, **fields: Any) -> AnyTurn:
        return Turn(run=run, number=self.runs[run].last.number + 1, at=at, **fields)

    def _foresee(self, draft: AnyTurn) -> tuple[StateT, str | None]:
        state = self._team.fold(self.runs[draft.run].state if draft.number else None, draft)
        return state, next(filter(None, (rule(state) for rule in self._team.rules)), None)

    def _decide(self, draft: AnyTurn, payload: Message, designated: str | None = None) -> AnyTurn:
        state, ended = self._foresee(draft)
        if ended:
            return self.record(draft.model_copy(update={"ended": ended}))
        return self._send(draft, self._team.route(state, draft.agent, designated), payload)

    def _send(self, draft: AnyTurn, recipient: str, payload: Message) -> AnyTurn:
        envelope: Envelope[Any] = Envelope(
            id=f"{draft.run}#{draft.number}", run=draft.run, cause=draft.cause,
            sender=draft.agent, recipient=recipient, payload=payload,
        )  # fmt: skip
        return self.record(draft.model_copy(update={"sent": envelope}))

    def _after(self, run: str, at: float) -> list[AnyTurn]:
        parent = self.runs[run].parent
        return self.join(parent, at) if parent and self.runs[run].last.ended else []
