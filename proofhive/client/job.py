"""A job that a program has submitted. A thread follows it."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path

from messages import results
from messages.base import ProofhiveError
from messages.notices import Complaint, FileSettled, Finished, Notice, Remark, RunEnded
from proofhive.client.results import Event, Result, Results
from proofhive.jobs.prove import ProveJob
from proofhive.render.results import headline


def public_result(result: results.Result) -> Result:
    return Result.model_construct(**dict(result))


class Job:
    """Made by `Client.submit`."""

    def __init__(self, proving: ProveJob, notices: Iterator[Notice], problems: list[str]) -> None:
        self._proving = proving
        self._started = time.monotonic()
        self._events = [Event("problem", message) for message in problems]
        self._holes: dict[int, tuple[Result, ...]] = {}
        self._texts: dict[str, str] = {}
        self._outcome: Results | Exception | None = None
        self._news = threading.Condition()
        threading.Thread(target=self._follow, args=(notices,), daemon=True).start()

    @property
    def id(self) -> str:
        return self._proving.folder.id

    @property
    def folder(self) -> Path:
        return self._proving.folder.path

    @property
    def timed_out(self) -> bool:
        """Whether its `time_limit` stopped it."""
        return self._proving.is_out_of_time

    def _events_of(self, notice: Notice) -> Iterator[Event]:
        match notice:
            case Complaint():
                yield Event("problem", notice.message)
            case Remark():
                yield Event("remark", notice.message)
            case RunEnded():
                yield Event("progress", f"{notice.holes_ended} of {notice.holes_found} holes done")
            case Finished():
                yield from (Event("result", headline(r), public_result(r)) for r in notice.results)
            case FileSettled():
                self._holes[notice.target] = tuple(map(public_result, notice.results))
                name = f"{notice.file}:{notice.row.number}" if notice.row else notice.file
                if notice.patched and (notice.is_solved or name not in self._texts):
                    self._texts[name] = notice.patched

    def _results(self) -> Results:
        tally = self._proving.tally
        problems = tuple(event.message for event in self._events if event.kind == "problem")
        if problems and not any(
            result.status != "error" for r in self._holes.values() for result in r
        ):
            raise ProofhiveError(" ".join(problems))
        is_whole = self._proving.record.finished and not problems
        return Results(
            job=self.id,
            folder=self.folder,
            holes=tuple(result for _, found in sorted(self._holes.items()) for result in found),
            texts=self._texts,
            problems=problems,
            solved=tally.all_solved and is_whole,
            scores=tally.scores(),
            summary=tally.summary(time.monotonic() - self._started, is_whole=is_whole),
        )

    def _follow(self, notices: Iterator[Notice]) -> None:
        outcome: Results | Exception
        try:
            for notice in notices:
                with self._news:
                    self._events += self._events_of(notice)
                    self._news.notify_all()
            outcome = self._results()
        except Exception as error:  # `result` raises it in the caller's thread.
            outcome = error
        with self._news:
            self._outcome = outcome
            self._news.notify_all()

    def done(self) -> bool:
        return self._outcome is not None

    def _event(self, number: int) -> Event | None:
        with self._news:
            self._news.wait_for(lambda: number < len(self._events) or self.done())
            return self._events[number] if number < len(self._events) else None

    def events(self) -> Iterator[Event]:
        """From the job's first to its last, waiting for each."""
        number = 0
        while event := self._event(number):
            yield event
            number += 1

    def result(self, timeout: float | None = None) -> Results:
        """Raises ProofhiveError if nothing could be run, and TimeoutError after `timeout` s."""
        with self._news:
            if not self._news.wait_for(self.done, timeout):
                raise TimeoutError(f"Job {self.id} is still running.")
        assert self._outcome is not None
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def cancel(self) -> None:
        """Stop the search. `result` then has what was proved."""
        self._proving.stop()
