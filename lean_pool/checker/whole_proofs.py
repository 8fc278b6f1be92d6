"""A checker's part in verifying whole proofs: the original, and the file that each code makes."""

from collections.abc import Callable

from lean_pool.backend.gate import Checking, Gate
from lean_pool.backend.process import WorkerLostError
from lean_pool.text.answers import as_file
from lean_pool.text.header import header_of
from messages import pool
from messages.lean import BAD_STATEMENT, FileRuling, Source


def _flaw(gate: Gate, original: Source, request: pool.VerifyAll) -> str | None:
    """A statement that came with a whole file is trusted no more than that is."""
    if not request.is_answer:
        header = original.model_copy(update={"text": header_of(original.text)})
        ruling = gate.verify(header, original.text, request.policy)
        if ruling.cause == "crash":
            raise WorkerLostError(str(ruling.fault))
        if ruling.cause not in (None, "sorry"):
            return ruling.fault
    return gate.open_original(original).flaw()


def _rulings(
    gate: Gate, original: Source, request: pool.VerifyAll, how: Checking
) -> list[FileRuling]:
    has_statement = request.is_answer or request.statement is not None
    if has_statement and (flaw := _flaw(gate, original, request)):
        raise pool.LeanError(flaw)
    texts = [as_file(original.text, code) if request.is_answer else code for code in request.codes]
    return gate.verify_all(original, texts, how)


def verify_all(
    gate: Gate, source: Source, request: pool.VerifyAll, cancelled: Callable[[], bool]
) -> tuple[FileRuling, ...]:
    """Raises LeanError for a fault of the job's own source. Any other is a ruling."""
    how, statement = (
        Checking(request.policy, request.first_error, request.detailed, cancelled),
        request.statement,
    )
    original = source if statement is None else source.model_copy(update={"text": statement})
    try:
        return tuple(_rulings(gate, original, request, how))
    except pool.LeanError as error:
        if isinstance(error, WorkerLostError) or (request.is_answer and statement is None):
            raise
        if statement is None:
            ruling = FileRuling(fault=str(error), cause="error")
        else:
            ruling = FileRuling(fault=f"{BAD_STATEMENT}: {error}", cause="bad_statement")
        return (ruling,) * len(request.codes)
