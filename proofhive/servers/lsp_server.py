"""The language server. It offers "Prove", "Repair" and "Shorten", and leaves the rest to Lean's."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from actors.runtime.calls import Background
from messages.base import VERSION
from messages.results import Result
from messages.targets import Action
from proofhive.client.async_client import in_thread
from proofhive.servers.lsp_text import SOURCE, Place, Snapshot
from proofhive.servers.team import SharedTeam

PROGRESS: dict[Action, str] = {"prove": "Proving", "repair": "Repairing", "shorten": "Shortening"}
QUICK_FIX, REWRITE = lsp.CodeActionKind.QuickFix, lsp.CodeActionKind.RefactorRewrite
# A proof is checked again if the text changed while it was sought, this many times at most.
RECHECKS = 3


@dataclass
class Findings:
    """What is known of one document."""

    text: str = ""
    results: dict[Place, Result] = field(default_factory=dict)
    """For that very text."""
    proofs: dict[str, str] = field(default_factory=dict)
    """By declaration, the last proof found in any version. It is tried first."""
    background: asyncio.Task[object] | None = None


def _has_error(context: lsp.CodeActionContext) -> bool:
    errors = (d for d in context.diagnostics if d.severity == lsp.DiagnosticSeverity.Error)
    return any(error.source != SOURCE for error in errors)


def _is_wanted(kind: str, context: lsp.CodeActionContext) -> bool:
    return not context.only or any((kind + ".").startswith(each + ".") for each in context.only)


class Session:
    def __init__(self, server: LanguageServer, team: SharedTeam, *, on_save: bool) -> None:
        self._server, self._team, self._on_save = server, team, on_save
        self._documents: dict[str, Findings] = {}
        self._background = Background(lambda error: self._say(str(error)))

    def _say(self, text: str) -> None:
        message = lsp.ShowMessageParams(lsp.MessageType.Warning, f"proofhive: {text}")
        self._server.window_show_message(message)

    def _snapshot(self, uri: str) -> Snapshot:
        workspace = self._server.workspace
        document = workspace.get_text_document(uri)
        text, codec = document.source, workspace.position_codec
        return Snapshot(uri, Path(document.path), document.version, text, codec)

    def _known(self, now: Snapshot) -> Findings:
        known = self._documents.setdefault(now.uri, Findings())
        if known.text != now.text:
            known.text, known.results = now.text, {}
        return known

    def _publish(self, uri: str) -> None:
        now = self._snapshot(uri)
        found = [now.diagnostic(result) for result in self._known(now).results.values()]
        params = lsp.PublishDiagnosticsParams(uri, found, now.version)
        self._server.text_document_publish_diagnostics(params)

    def _keep(self, seen: Snapshot, result: Result) -> None:
        if seen.uri not in self._documents or result.is_unfinished:
            return
        known = self._known(self._snapshot(seen.uri))
        if result.proof:
            known.proofs[result.declaration] = result.proof
        if known.text == seen.text:
            known.results[result.line, result.column] = result
            self._publish(seen.uri)

    @contextlib.asynccontextmanager
    async def _progress(self, title: str) -> AsyncIterator[Callable[[str], None]]:
        """If the user cancels it, the task is cancelled."""
        window, task = self._server.client_capabilities.window, asyncio.current_task()
        if not (window and window.work_done_progress and task):
            yield lambda _: None
            return
        progress, token = self._server.work_done_progress, secrets.token_hex(8)
        await progress.create_async(token)
        progress.begin(token, lsp.WorkDoneProgressBegin(title=title, cancellable=True))
        progress.tokens[token].add_done_callback(lambda done: done.cancelled() and task.cancel())
        try:
            yield lambda text: progress.report(token, lsp.WorkDoneProgressReport(message=text))
        finally:
            progress.end(token, lsp.WorkDoneProgressEnd())

    async def _run(
        self, seen: Snapshot, place: Place | None, report: Callable[[str], None], action: Action
    ) -> list[Result]:
        """With no place, on every hole."""
        target = f"{seen.path}:{place[0]}:{place[1]}" if place else str(seen.path)
        span = place and seen.declaration_at(place[0])
        own = "".join(seen.lines[span[0] - 1 : span[1]]) if span else ""
        earlier = self._known(self._snapshot(seen.uri)).proofs.items()
        tries = [proof for name, proof in earlier if name.rpartition(".")[2] in own]
        options = {"tries": (*tries, *self._team.options.get("tries", ()))} if tries else {}
        unsaved = {seen.path.resolve(): seen.text}
        async with self._team.job(target, options, action=action, unsaved=unsaved) as job:
            async for event in job.events():
                # A proof that was asked for is put in at once, and a long one is no problem.
                if event.result and not (place and event.result.closed) and action != "shorten":
                    self._keep(seen, event.result)
                elif not event.result:
                    report(event.message)
            return list(await job.result())

    async def _mend(self, seen: Snapshot, place: Place, action: Action) -> None:
        async with self._progress(PROGRESS[action]) as report:
            for _ in range(RECHECKS + 1):
                results = await self._run(seen, place, report, action)
                closed, now = [r for r in results if r.replacement], self._snapshot(seen.uri)
                if not closed:
                    return self._say(results[0].reason if results else "there is nothing to do.")
                if now.text == seen.text:
                    edit = lsp.ApplyWorkspaceEditParams(now.edit(closed), "proofhive")
                    if (await self._server.workspace_apply_edit_async(edit)).applied:
                        return None
                    now = self._snapshot(seen.uri)
                if action != "shorten":
                    self._keep(seen, closed[0])
                if not (moved := seen.follow(place, now)):
                    break
                seen, place = now, moved
            return self._say(f"the text has changed, so this was not put in:\n{closed[0].proof}")

    async def execute(self, uri: str, line: int, column: int, version: int, action: Action) -> None:
        now = self._snapshot(uri)
        if not uri.startswith("file:"):
            return self._say("this buffer is no file yet; save it as a .lean file first.")
        if version != now.version and action == "prove" and (line, column) not in now.holes:
            return self._say("the text has changed; ask again.")
        self._known(now)
        work = self._background.start(self._mend(now, (line, column), action))
        try:
            await asyncio.wait([work])
        finally:
            work.cancel()
        return None

    def _offer(self, now: Snapshot, place: Place, action: Action) -> lsp.CodeAction:
        title, known = action.title(), self._known(now)
        offer = lsp.CodeAction(title, REWRITE if action == "shorten" else QUICK_FIX)
        if action != "shorten" and (found := known.results.get(place)) and found.replacement:
            offer.edit, offer.is_preferred = now.edit([found]), True
        else:
            arguments = [now.uri, *place, now.version or 0]
            offer.command = lsp.Command(title, f"proofhive.{action}", arguments=arguments)
        return offer

    def actions(self, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        """It never asks Lean: an editor shows no quick fix until every server has answered."""
        now, cursor = self._snapshot(params.text_document.uri), params.range.start
        context, offers = params.context, []
        is_asked = context.trigger_kind != lsp.CodeActionTriggerKind.Automatic
        if hole := now.hole_at(cursor):
            offers.append(self._offer(now, hole, "prove"))
        elif now.declaration_at(cursor.line + 1):
            # Only some editors pass on the errors of Lean's server, so one who asks may have one.
            if is_asked or _has_error(context):
                offers.append(self._offer(now, (cursor.line + 1, 0), "repair"))
            if is_asked and not _has_error(context):
                offers.append(self._offer(now, (cursor.line + 1, 0), "shorten"))
        return [offer for offer in offers if _is_wanted(offer.kind or "", context)]

    async def _prove_all(self, seen: Snapshot) -> None:
        async with self._progress("Proving in the background") as report:
            await self._run(seen, None, report, "prove")

    def opened(self, uri: str) -> None:
        self._known(now := self._snapshot(uri))
        if now.holes:
            self._background.start(in_thread(self._team.bring_up))

    def changed(self, uri: str) -> None:
        if uri in self._documents and self._documents[uri].results:
            self._publish(uri)

    def saved(self, uri: str) -> None:
        known = self._known(now := self._snapshot(uri))
        if self._on_save and known.background:
            known.background.cancel()
        if self._on_save and now.holes:
            known.background = self._background.start(self._prove_all(now))

    def closed(self, uri: str) -> None:
        if (known := self._documents.pop(uri, None)) and known.background:
            known.background.cancel()
        self._server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))


def server_for(team: SharedTeam, *, on_save: bool) -> LanguageServer:
    # Whole texts are sent, since pygls also ends a line at characters that Lean and editors do not.
    server = LanguageServer("proofhive", VERSION, lsp.TextDocumentSyncKind.Full)
    session = Session(server, team, on_save=on_save)
    kinds = lsp.CodeActionOptions([QUICK_FIX, REWRITE])

    @server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, kinds)
    async def actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        return session.actions(params)

    def add_command(action: Action) -> None:
        @server.command(f"proofhive.{action}")
        async def execute(uri: str, line: int, column: int, version: int) -> None:
            await session.execute(uri, line, column, version, action)

    for action in PROGRESS:
        add_command(action)

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    async def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        session.opened(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: lsp.DidChangeTextDocumentParams) -> None:
        session.changed(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
    async def saved(params: lsp.DidSaveTextDocumentParams) -> None:
        session.saved(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: lsp.DidCloseTextDocumentParams) -> None:
        session.closed(params.text_document.uri)

    return server
