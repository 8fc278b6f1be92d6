"""One hole's place in its file: puts trials and queries there, and has Lean read the result."""

import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from lean_pool.backend.process import WorkerLostError
from lean_pool.portable.batch import Block, Entry, write_block
from lean_pool.portable.draft import Draft, Span
from lean_pool.portable.runner import Answer, Server
from lean_pool.portable.session import HeldFile, Session
from lean_pool.portable.survey import OPEN_SECONDS, Surveyed
from lean_pool.text.commands import Command, column_of, command_index, without_proofs
from lean_pool.text.header import header_end, header_of
from messages.lean import Hole


def text_above(surveyed: Surveyed, index: int, *, skips_proofs: bool) -> str:
    """Up to a command. The header is written one way, since the server ends if it changes."""
    text, above = surveyed.text, surveyed.commands[:index]
    start = header_end(text)
    body = (without_proofs(text, above) if skips_proofs else text)[: surveyed.commands[index].start]
    return f"{header_of(text)}\n{' ' * column_of(text, start)}{body[start:]}"


def with_block(
    above: str,
    surveyed: Surveyed,
    number: int,
    entries: Sequence[Entry],
    heartbeats: int | None = None,
) -> tuple[str, Block]:
    """A text that ends with a hole's command, and has these entries in the hole."""
    text, offset, hole = surveyed.text, surveyed.offsets[number], surveyed.survey.holes[number]
    command = surveyed.commands[command_index(surveyed.commands, offset)]
    draft = Draft(above + text[command.start : command.body])
    if heartbeats is not None:
        margin = " " * column_of(text, command.body)
        draft.add(f"set_option maxHeartbeats {heartbeats} in\n{margin}")
    draft.add(text[command.body : offset])
    block = write_block(draft, entries, is_term=hole.kind == "term", margin=hole.column + 2)
    draft.add(text[offset + len(hole.word) : command.stop])
    return str(draft), block


class Site:
    """`uncharged` brackets the work that is not counted towards the hole's time."""

    def __init__(
        self,
        session: Session,
        held: HeldFile,
        number: int,
        uncharged: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.session, self.held, self.number, self.uncharged = session, held, number, uncharged
        self.surveyed = held.surveyed
        self.index = command_index(self.surveyed.commands, self.surveyed.offsets[number])

    @property
    def hole(self) -> Hole:
        return self.surveyed.survey.holes[self.number]

    @property
    def commands_above(self) -> Sequence[Command]:
        return self.surveyed.commands[: self.index]

    @functools.cached_property
    def _above(self) -> str:
        return text_above(self.surveyed, self.index, skips_proofs=self.held.skips_proofs)

    def keep_proofs(self) -> bool:
        """Stop skipping the proofs above the hole. Returns whether they were being skipped."""
        skipped, self.held.skips_proofs = self.held.skips_proofs, False
        vars(self).pop("_above", None)
        return skipped

    def _elaborate(self, text: str, seconds: float) -> Answer:
        session, runner = self.session, self.session.runner
        if not isinstance(runner, Server):
            return runner.elaborate(text, seconds + 2 * self.surveyed.survey.seconds)
        try:
            if session.elaborated != self._above or not runner.is_running:
                session.is_warm &= runner.is_running
                with self.uncharged():
                    runner.elaborate(self._above, OPEN_SECONDS)
                session.elaborated = self._above
            return runner.elaborate(text, seconds)
        except WorkerLostError:
            session.elaborated = None
            raise

    def run(
        self, entries: Sequence[Entry], heartbeats: int | None, seconds: float
    ) -> tuple[Answer, Block]:
        text, block = with_block(self._above, self.surveyed, self.number, entries, heartbeats)
        return self._elaborate(text, seconds), block

    def ask(
        self, queries: Sequence[str], seconds: float, options: Sequence[str] = ()
    ) -> tuple[Answer, list[Span]]:
        """Each query is a command, which stands just before the hole's own."""
        draft = Draft(self._above)
        for option in options:
            draft.line(f"set_option {option}")
        # A syntax error at a command's end is reported where the next one starts.
        spans = [(draft.line(query)[0], draft.line("section end")[0] + 2) for query in queries]
        return self._elaborate(str(draft), seconds), [(start + 1, stop) for start, stop in spans]
