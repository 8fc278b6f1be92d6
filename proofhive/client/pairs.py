"""`Client.check_many`: a verdict for each pair of a statement and a model's reply."""

import functools
from collections.abc import Iterable

from actors.prover.replies import final_code
from lean_pool.project.lake import LakeError
from lean_pool.project.sandbox import Sandbox
from lean_pool.project.sources import check_text
from lean_pool.text.answers import candidate_result
from lean_pool.text.header import header_of
from messages.base import ProofhiveError
from messages.lean import BAD_STATEMENT, Source
from messages.notices import ProofsVerified
from messages.orders import VerifyProofs, WholeProof
from messages.settings import Settings
from proofhive.client.results import Check
from proofhive.jobs.host import HostConnection
from proofhive.settings.options import CallOptions
from proofhive.targets.datasets import given_statement
from proofhive.targets.headers import Headers

CHARACTERS_PER_ORDER = 2**24


class _RejectedError(Exception):
    """Without Lean. Its arguments are the reason and the message."""


def _problem(statement: str, header: str) -> str:
    try:
        text = given_statement(statement)
    except ProofhiveError as error:
        raise _RejectedError("bad_statement", str(error)) from error
    return text if header_of(text) or not header else f"{header}\n{text}"


def _code(reply: str) -> str:
    try:
        code = final_code(
            check_text("The reply", reply.encode(errors="replace").decode().lstrip("\ufeff"))
        )
    except ProofhiveError as error:
        raise _RejectedError("syntax", str(error)) from error
    if code is None:
        raise _RejectedError("truncated", "The reply ends inside its code or its reasoning.")
    if not code.strip():
        raise _RejectedError("empty", "The reply has no code.")
    return code


def _parts(proofs: dict[int, WholeProof]) -> list[dict[int, WholeProof]]:
    parts, size = [dict[int, WholeProof]()], 0
    for number, proof in proofs.items():
        if (size := size + len(proof.code) + len(proof.statement or "")) > CHARACTERS_PER_ORDER:
            parts, size = [*parts, {}], 0
        parts[-1][number] = proof
    return [part for part in parts if part]


def check_pairs(
    host: HostConnection,
    pairs: Iterable[tuple[str, str | None]],
    settings: Settings,
    options: CallOptions,
    sandbox: Sandbox,
) -> list[Check]:
    headers, sources = Headers(options, sandbox), list[Source]()

    @functools.cache
    def source_for(header: str) -> int | LakeError:
        try:
            sources.append(headers.source(header))
        except LakeError as error:
            return error
        return len(sources) - 1

    replies, proofs, checks = list[str](), dict[int, WholeProof](), dict[int, Check]()
    for number, (statement, reply) in enumerate(pairs):
        replies.append(reply or "")
        try:
            problem = _problem(statement, options.header)
            if isinstance(source := source_for(header_of(problem)), LakeError):
                raise _RejectedError("bad_statement", f"{BAD_STATEMENT}: {source}")
            proofs[number] = WholeProof(source=source, code=_code(reply or ""), statement=problem)
        except _RejectedError as error:
            reason, message = error.args
            checks[number] = Check(candidate="", status="rejected", reason=reason, message=message)
    order = VerifyProofs(
        sources=tuple(sources),
        proofs=(),
        settings=settings,
        checkers=options.jobs,
        is_confined=bool(sandbox.program),
    )
    for part in _parts(proofs):
        answer = host.ask(order.model_copy(update={"proofs": (*part.values(),)}), ProofsVerified)
        for (number, proof), ruling in zip(part.items(), answer.rulings, strict=True):
            backend = {"backend": order.sources[proof.source].workspace.backend}
            checks[number] = Check(**dict(candidate_result(proof.code, ruling)) | backend)
    return [checks[n].model_copy(update={"candidate": reply}) for n, reply in enumerate(replies)]
