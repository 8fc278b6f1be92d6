"""A checker's part in verifying whole proofs: the original, and the file that each code makes."""

from collections.abc import Callable

from lean_pool.backend.gate import Checking, Gate
from lean_pool.text.answers import as_file
from lean_pool.text.header import header_of
from messages import pool
from messages.lean import FileRuling, Source


def _flaw(gate: Gate, original: Source, request: pool.VerifyAll) -> str | None:
    """A statement that came with a whole file is trusted no more than that is."""
    if not request.is_answer:
        header = original.model_copy(update={"text": header_of(original.text)})
        ruling = gate.verify(header, original.text, request.policy)
        if ruling.cause == "crash":
            raise pool.LeanError(ruling.fault)
        if ruling.cause not in (None, "sorry"):
            return ruling.fault
    return gate.open_original(original).flaw()


def verify_all(
    gate: Gate, source: Source, request: pool.VerifyAll, cancelled: Callable[[], bool]
) -> tuple[FileRuling, ...]:
    texts, original = request.codes, source
    if request.statement is not None:
        original = source.model_copy(update={"text": request.statement})
        if flaw := _flaw(gate, original, request):
            bad = FileRuling(fault=f"the statement is of no use: {flaw}", cause="bad_statement")
            return (bad,) * len(texts)
    elif request.is_answer and (flaw := gate.open_original(original).flaw()):
        raise pool.LeanError(flaw)
    if request.is_answer:
        texts = tuple(as_file(original.text, code) for code in request.codes)
    how = Checking(request.policy, request.first_error, request.detailed, cancelled)
    return tuple(gate.verify_all(original, texts, how))
