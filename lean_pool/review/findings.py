"""What a review reports: each cause once, with its consequences beneath it."""

from collections.abc import Iterator

from lean_pool.review.declarations import Declarations
from lean_pool.summary.facts import Reference
from messages.base import Message


class Remark(Message):
    file: str
    line: int
    message: str


class Finding(Remark):
    consequences: tuple[Remark, ...] = ()


def remark_on(side: Declarations, key: Reference, message: str) -> Remark:
    return Remark(file=side.modules[key.module].unit.path, line=side.line(key), message=message)


class Findings:
    def __init__(self) -> None:
        self._causes: dict[Remark, dict[tuple[str, int, str], Remark]] = {}

    def add(self, cause: Remark, *consequences: Remark) -> None:
        """Of several consequences for one declaration, whose name comes first, one is kept."""
        known = self._causes.setdefault(cause, {})
        for each in consequences:
            known.setdefault((each.file, each.line, each.message.split()[0]), each)

    def note(self, file: str, message: str, line: int = 1) -> None:
        self.add(Remark(file=file, line=line, message=message))

    def __iter__(self) -> Iterator[Finding]:
        def place(remark: Remark) -> tuple[str, int]:
            return remark.file, remark.line

        for cause in sorted(self._causes, key=place):
            consequences = sorted(self._causes[cause].values(), key=place)
            yield Finding(**dict(cause), consequences=tuple(consequences))
