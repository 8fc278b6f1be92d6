"""Has a team check the HTTP server's snippets."""

import asyncio
import contextlib
import secrets
from collections.abc import Sequence

from lean_pool.project.sandbox import Sandbox
from lean_pool.project.sources import check_text
from lean_pool.text.header import header_of
from messages.base import ProofhiveError
from messages.lean import FileRuling, Source
from messages.notices import ProofsVerified, Ready
from messages.orders import Ping, VerifyProofs, WholeProof
from messages.settings import Settings
from proofhive.client.runner import JobRunner
from proofhive.jobs.host import HostConnection
from proofhive.servers.kimina import CheckRequest, Snippet
from proofhive.settings.options import CallOptions
from proofhive.targets.datasets import given_statement
from proofhive.targets.headers import Headers

MAX_SNIPPET_LENGTH, MAX_HEADERS = 2**20, 256
RESTARTS, RESTART_S = 2, 0.5


def _texts(snippet: Snippet) -> tuple[str, str | None] | FileRuling:
    """Its header and its statement, or why Lean need not see it."""
    try:
        if len(snippet.code) + len(snippet.statement or "") > MAX_SNIPPET_LENGTH:
            raise ProofhiveError(f"It is over the limit of {MAX_SNIPPET_LENGTH:,} characters.")
        header = header_of(check_text("The snippet", snippet.code))
    except ProofhiveError as error:
        return FileRuling(fault=str(error), cause="syntax")
    if snippet.statement is None:
        return header, None
    try:
        statement = given_statement(snippet.statement)
    except ProofhiveError as error:
        return FileRuling(fault=str(error), cause="bad_statement")
    if not (own := header_of(statement)):
        return header, f"{header}\n{statement}"
    return "\n".join(dict.fromkeys(f"{header}\n{own}".strip().split("\n"))), statement


class SnippetChecker:
    """All its requests are one job, so those that come together share their work."""

    def __init__(
        self,
        runner: JobRunner,
        settings: Settings,
        options: CallOptions,
        sandbox: Sandbox,
        *,
        first_error: bool,
    ) -> None:
        self._runner, self._first_error = runner, first_error
        self._host: HostConnection = runner.host("prover", options.jobs)
        self._headers, self._sources = (
            Headers(options, sandbox),
            dict[str, asyncio.Future[Source]](),
        )
        if self._headers.source("").workspace.backend != "native":
            raise ProofhiveError("`serve` needs the native back end; see `proofhive doctor`.")
        self._host.ask(Ping(), Ready)
        self._order = VerifyProofs(
            sources=(),
            proofs=(),
            settings=settings,
            checkers=options.jobs,
            session=secrets.token_hex(8),
            is_confined=bool(sandbox.program),
            is_answer=False,
            detailed=True,
        )

    async def _source(self, header: str) -> Source:
        """Lake is asked once for all who wait, and again later if it fails."""
        if header not in self._sources:
            if len(self._sources) >= MAX_HEADERS:
                del self._sources[next(iter(self._sources))]
            asking = asyncio.to_thread(self._headers.source, header)
            self._sources[header] = asyncio.ensure_future(asking)
        try:
            return await asyncio.shield(self._sources[header])
        except ProofhiveError:
            self._sources.pop(header, None)
            raise

    async def _ask(self, order: VerifyProofs) -> Sequence[FileRuling]:
        """A team that is lost is replaced."""
        for _ in range(RESTARTS):
            with contextlib.suppress(ProofhiveError):
                return (await self._host.ask_async(order, ProofsVerified)).rulings
            await asyncio.sleep(RESTART_S)
            self._host = await asyncio.to_thread(self._runner.host, "prover", order.checkers)
        return (await self._host.ask_async(order, ProofsVerified)).rulings

    async def rulings(self, request: CheckRequest) -> list[FileRuling]:
        sources: dict[str, tuple[int, Source]] = {}
        refused: dict[str, FileRuling] = {}
        found: list[FileRuling | WholeProof] = []
        for snippet in request.snippets:
            if isinstance(texts := _texts(snippet), FileRuling):
                found.append(texts)
                continue
            header, statement = texts
            if header not in sources and header not in refused:
                try:
                    sources[header] = len(sources), await self._source(header)
                except ProofhiveError as error:
                    refused[header] = FileRuling(fault=str(error), cause="error")
            own = {"code": snippet.code, "statement": statement}
            found.append(refused.get(header) or WholeProof(source=sources[header][0], **own))
        changes = {
            "sources": tuple(source for _, source in sources.values()),
            "proofs": tuple(each for each in found if isinstance(each, WholeProof)),
            "settings": self._order.settings.model_copy(
                update={"timeout": request.timeout or 1e-9}
            ),
            "first_error": self._first_error
            if request.first_error is None
            else request.first_error,
            "may_reuse": request.reuse,
        }
        rulings = iter(await self._ask(self._order.model_copy(update=changes)) if sources else ())
        return [each if isinstance(each, FileRuling) else next(rulings) for each in found]
