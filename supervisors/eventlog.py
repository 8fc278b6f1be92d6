"""The event log on disk: JSON Lines, appended to by one writer."""

import fcntl
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from messages.base import Message, ProofhiveError
from messages.log import FORMAT, Header, Note, Turn
from messages.notices import Noted

LOG_NAME = "events.jsonl"

OPENING = re.compile(rb'\{"kind":"(\w+)"')

EntryT = TypeVar("EntryT")


def read_lines(path: Path, start: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each whole line with its offset. A torn last line is dropped."""
    try:
        with path.open("rb") as file:
            offset = file.seek(start)
            for line in file:
                if line.endswith(b"\n") and line.strip():
                    yield offset, line
                offset += len(line)
    except OSError as error:
        raise ProofhiveError(f"{path} cannot be read: {error.strerror}.") from error


def damaged(path: Path, number: int) -> ProofhiveError:
    return ProofhiveError(f"{path} is damaged: line {number} is not a line of an event log.")


def read_header(path: Path) -> Header:
    line = next(read_lines(path), (0, b""))[1]
    try:
        header = Header.model_validate_json(line)
    except ValidationError as error:
        raise damaged(path, 1) from error
    if header.format > FORMAT:
        raise ProofhiveError(f"{path} has format {header.format}, which needs a newer proofhive.")
    return header


def read_entries(
    path: Path, kind: str, read: Callable[[bytes], EntryT]
) -> Iterator[tuple[int, EntryT]]:
    """The lines of one kind, each with its offset."""
    for number, (offset, line) in enumerate(read_lines(path), 1):
        try:
            quick = OPENING.match(line)
            if (quick[1].decode() if quick else json.loads(line)["kind"]) == kind:
                yield offset, read(line)
        except (ValueError, KeyError, TypeError) as error:
            raise damaged(path, number) from error


def read_turns(path: Path, read: Callable[[bytes], Turn[Any, Any]]) -> Iterator[Turn[Any, Any]]:
    opened: set[str] = set()
    for _, turn in read_entries(path, "turn", read):
        if turn.number and turn.run not in opened:
            raise ProofhiveError(f"{path} is damaged: run {turn.run} lacks its first line.")
        opened.add(turn.run)
        yield turn


def read_notes(path: Path, kind: type[EntryT]) -> Iterator[EntryT]:
    """The job's own events of one kind, in order."""
    notes = read_entries(path, "note", Note[Noted].model_validate_json) if path.exists() else ()
    return (note.event for _, note in notes if isinstance(note.event, kind))


class LogBusyError(ProofhiveError):
    """Another supervisor holds the log."""


class EventLog:
    """Holds the log's lock until it is closed, or its process ends."""

    def __init__(self, path: Path, header: Header) -> None:
        self._path = path
        try:
            self._file = path.open("a+b", buffering=0)
        except OSError as error:
            raise ProofhiveError(f"{path} cannot be written: {error.strerror}.") from error
        self._noted: set[str] = set()
        self._earlier: dict[str, list[tuple[int, int]]] = {}
        self._size = 0
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._index()
            if not self._size:
                self.append([header])
        except BlockingIOError:
            self.close()
            raise LogBusyError(f"{path} is being written by a job that is running.") from None
        except ProofhiveError:
            self.close()
            raise

    def _index(self) -> None:
        for number, (offset, line) in enumerate(read_lines(self._path), 1):
            self._size = offset + len(line)
            try:
                entry = json.loads(line)
                if entry["kind"] == "turn":
                    if entry["number"] == 0:
                        self._earlier[entry["run"]] = []
                    self._earlier[entry["run"]].append((offset, len(line)))
                elif entry.get("key"):
                    self._noted.add(entry["key"])
            except (ValueError, KeyError, TypeError) as error:
                raise damaged(self._path, number) from error
        self._file.truncate(self._size)

    def earlier(self, run: str) -> list[bytes]:
        """The turns that a run already had when the log was opened."""
        spans = self._earlier.pop(run, ())
        return [os.pread(self._file.fileno(), size, offset) for offset, size in spans]

    def append(self, entries: Iterable[Message]) -> None:
        """All of the entries, or none of them."""
        data = b"".join(entry.model_dump_json().encode() + b"\n" for entry in entries)
        try:
            done = 0
            while done < len(data):
                done += os.write(self._file.fileno(), data[done:])
        except OSError as error:
            self._file.truncate(self._size)
            raise ProofhiveError(f"{self._path} cannot be written: {error.strerror}.") from error
        self._size += len(data)

    def note(self, note: Note[Any]) -> None:
        """A supervisor that died just after logging a note is asked for it again."""
        if note.key not in self._noted:
            self.append([note])

    def close(self) -> None:
        self._file.close()
