"""The MCP server. Its arguments are named as in lean-lsp-mcp, and columns count from 1 as there."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar, get_args

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations
from pydantic import Field

from actors.llm.templates import shortened
from actors.system.deadline import Deadline
from lean_pool.project.sandbox import Sandbox
from lean_pool.review.branch import review
from messages import notices
from messages.base import VERSION, ProofhiveError
from messages.orders import ListHoles, ShowDeclaration
from messages.settings import Settings
from messages.targets import Action
from proofhive.client.arguments import single_target
from proofhive.client.async_client import in_thread
from proofhive.client.queries import check_order, checks_of, search_order
from proofhive.jobs.verify import verify
from proofhive.servers import mcp_results as out
from proofhive.servers.team import SharedTeam
from proofhive.settings.options import CallOptions
from proofhive.settings.resolve import without_models
from proofhive.targets.scope import search_scope

INSTRUCTIONS = """\
Finds and checks Lean 4 proofs, with no key. Lean itself checks every proof that is reported. \
Files are read from the disk, and are changed only where a call sets `write`. \
Lines and columns count from 1."""
BEAT_S = 2.0
# Many clients give up on a call after 60 s, and would then miss its partial results.
TIMEOUT_S = 50.0
MAX_PATH, MAX_NAME = 4000, 255

FilePath = Annotated[str, Field(description="A .lean file: absolute, or from the server's folder")]
Line = Annotated[int | None, Field(ge=1, description="From 1. By default, the whole file")]
Column = Annotated[int | None, Field(ge=1, description="From 1, where a line has several holes")]
Name = Annotated[str | None, Field(description="A declaration, in place of a line")]
Write = Annotated[bool, Field(description="Put the proofs into the file")]
Timeout = Annotated[float, Field(gt=0, le=86400, description="Seconds for the whole call")]

T = TypeVar("T")
P = ParamSpec("P")


def _target(file_path: str, line: int | None, column: int | None, name: str | None) -> str:
    if name and line is not None:
        raise ProofhiveError("Give a line or a theorem_name, and not both.")
    if line is None:
        return f"{file_path}:{name}" if name else file_path
    return f"{file_path}:{line}" if column is None else f"{file_path}:{line}:{column - 1}"


def _check_path(name: str, path: str) -> None:
    """Those that no system call would take."""
    if "\0" in path:
        raise ProofhiveError(f"{name} has a NUL character, which no file's name can have.")
    encoded = path.encode(errors="replace")
    if len(encoded) > MAX_PATH or max(map(len, encoded.split(b"/"))) > MAX_NAME:
        raise ProofhiveError(f"{name} is longer than a file's name can be.")


def _with_plain_errors(tool: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    """The SDK shows the model the text of no error but its own kind."""

    @functools.wraps(tool)
    async def wrapped(*arguments: P.args, **named: P.kwargs) -> T:
        try:
            for name, value in named.items():
                if name.endswith("_path"):
                    _check_path(name, str(value))
            return await tool(*arguments, **named)
        except ProofhiveError as error:
            raise ToolError(str(error)) from error

    return wrapped


async def _watched(
    work: Awaitable[T], ctx: Context, standing: Callable[[], str] = lambda: "Lean is at work"
) -> T:
    """Reports progress in seconds, since the value must rise and no total is known."""
    task, seconds = asyncio.ensure_future(work), 0.0
    try:
        while not task.done():
            await ctx.report_progress(seconds, None, standing())
            await asyncio.wait([task], timeout=BEAT_S)
            seconds += BEAT_S
        return task.result()
    finally:
        task.cancel()


async def _within(seconds: float, work: Awaitable[T], ctx: Context) -> T | None:
    try:
        async with asyncio.timeout(seconds):
            return await _watched(work, ctx)
    except TimeoutError:
        return None


class Tools:
    def __init__(self, team: SharedTeam, *, unsafe: bool) -> None:
        self._team, self._unsafe = team, unsafe

    def _settings(self, path: str) -> tuple[Settings, CallOptions]:
        return without_models(self._team.options, Path(path).absolute())

    async def _run(
        self, target: str, timeout_s: float, ctx: Context, *, action: Action, write: bool
    ) -> out.Results:
        standing = ["Lean is reading the file"]

        async def run() -> out.Results:
            async with self._team.job(target, {}, action=action, write=write) as job:
                async for event in job.events():
                    standing[0] = event.message if event.kind != "result" else standing[0]
                found = await job.result()
            ran_out = any(result.reason.startswith("timeout") for result in found)
            return out.Results(
                summary=found.summary,
                results=[out.Result.of(result) for result in found.holes[: out.MAX_ITEMS]],
                left_out=max(0, len(found) - out.MAX_ITEMS),
                problems=[*found.problems[: out.MAX_ITEMS]],
                written=write and bool(found.texts) and not found.problems,
                timed_out=job.timed_out or ran_out,
                job=found.job,
            )

        with Deadline(timeout_s).enforced("no job was started; try again"):
            return await _watched(run(), ctx, lambda: standing[0])

    async def prove(
        self,
        ctx: Context,
        file_path: FilePath,
        line: Line = None,
        column: Column = None,
        theorem_name: Name = None,
        write: Write = False,
        timeout_s: Timeout = TIMEOUT_S,
    ) -> out.Results:
        """Search for a whole proof of each `sorry`. A false goal gets a counterexample, and a miss
        the best partial proof, its open goals and lemmas that may help."""
        target = _target(file_path, line, column, theorem_name)
        return await self._run(target, timeout_s, ctx, action="prove", write=write)

    async def repair(
        self,
        ctx: Context,
        file_path: FilePath,
        line: Line = None,
        column: Column = None,
        theorem_name: Name = None,
        write: Write = False,
        timeout_s: Timeout = TIMEOUT_S,
    ) -> out.Results:
        """Mend each proof that has an error, with the smallest change. No statement is changed."""
        target = _target(file_path, line, column, theorem_name)
        return await self._run(target, timeout_s, ctx, action="repair", write=write)

    async def shorten(
        self,
        ctx: Context,
        file_path: FilePath,
        line: Line = None,
        theorem_name: Name = None,
        write: Write = False,
        timeout_s: Timeout = TIMEOUT_S,
    ) -> out.Results:
        """Make right proofs short and plain: drop unused steps and lemmas, and search for fewer
        steps. No statement is changed. A comment on a step that is replaced goes with it."""
        target = _target(file_path, line, None, theorem_name)
        return await self._run(target, timeout_s, ctx, action="shorten", write=write)

    async def holes(
        self, ctx: Context, file_path: FilePath, timeout_s: Timeout = TIMEOUT_S
    ) -> out.Holes:
        """List a file's `sorry`s with their goals, the definitions that those reach, and errors."""

        def order() -> ListHoles:
            settings, options = self._settings(file_path)
            target = single_target(Path(file_path), options, pin=True)
            return ListHoles(target=target, settings=settings, explained=out.MAX_ITEMS)

        if not (found := await _within(timeout_s, self._team.ask(order, notices.Holes), ctx)):
            return out.Holes(timed_out=True)
        return out.Holes(
            holes=[out.Hole.of(hole) for hole in found.holes[: out.MAX_ITEMS]],
            errors=[
                out.Error(line=each.line, column=each.column + 1, message=out.clipped(each.text))
                for each in found.errors[: out.MAX_ITEMS]
            ],
            definitions=[*map(out.clipped, found.definitions[: out.MAX_ITEMS])],
            left_out=sum(max(0, len(each) - out.MAX_ITEMS) for each in (found.holes, found.errors)),
        )

    async def check(
        self,
        ctx: Context,
        file_path: FilePath,
        snippets: Annotated[list[str], Field(min_length=1, max_length=out.MAX_ITEMS)],
        line: Line = None,
        column: Column = None,
        theorem_name: Name = None,
        timeout_s: Timeout = TIMEOUT_S,
    ) -> out.Checks:
        """Try several tactic blocks at one `sorry`. Each comes back `solved`, with its axioms
        checked, or with every error, goal and suggestion. A sketch will do: the search tries to
        prove each `sorry` in it, and `proof` is then the whole."""
        target = Path(_target(file_path, line, column, theorem_name))
        asking = self._team.ask(
            lambda: check_order(
                target, snippets, *self._settings(file_path), unsafe=self._unsafe, explains=True
            ),
            notices.CandidatesChecked,
        )
        if not (found := await _within(timeout_s, asking, ctx)):
            return out.Checks(timed_out=True)
        checks = [out.Check.of(check) for check in checks_of(snippets, found)]
        return out.Checks(results=checks, timed_out=any(c.reason == "timeout" for c in checks))

    async def search(
        self,
        ctx: Context,
        query: Annotated[str, Field(description="Words, or a pattern such as `_ ++ [] = _`")] = "",
        file_path: Annotated[str, Field(description="A file, or a project's folder")] = ".",
        line: Annotated[int | None, Field(ge=1, description="Of a `sorry`")] = None,
        num_results: Annotated[int, Field(ge=1, le=100)] = 8,
        timeout_s: Timeout = TIMEOUT_S,
    ) -> out.Lemmas:
        """Find lemmas offline, the project's own too: by words, by a pattern as Loogle does or,
        with no query, by the goal of a `sorry`."""
        at = _target(file_path, line, None, None)
        asking = self._team.ask(
            lambda: search_order(query.strip(), at, num_results, self._settings(file_path)[0]),
            notices.Lemmas,
        )
        if not (found := await _within(timeout_s, asking, ctx)):
            return out.Lemmas(timed_out=True)
        return out.Lemmas(results=[*map(out.Lemma.of, found.lemmas)])

    async def declaration(
        self,
        ctx: Context,
        name: Annotated[str, Field(min_length=1, max_length=300)],
        file_path: Annotated[str, Field(description="A file, or a project's folder")] = ".",
        timeout_s: Timeout = TIMEOUT_S,
    ) -> out.Declaration:
        """Show a lemma's statement, a definition's body, or a type's fields or constructors. A
        wrong name gets the nearest real ones."""

        def order() -> ShowDeclaration:
            settings = self._settings(file_path)[0]
            target = search_scope(file_path, settings.backend, needs_goal=False)
            return ShowDeclaration(target=target, name=name.strip(), settings=settings)

        if not (found := await _within(timeout_s, self._team.ask(order, notices.Declaration), ctx)):
            return out.Declaration(timed_out=True)
        text = found.text and shortened(found.text, out.MAX_DECLARATION)
        return out.Declaration(text=text, nearest=[*map(out.Lemma.of, found.nearest)])

    def _verify(self, file: Path, original: str, since: str) -> out.Verification:
        settings, options = self._settings(str(file))
        sandbox = Sandbox.required(unsafe=self._unsafe)
        if not since:
            verdict = verify(Path(original or file), file, sandbox, settings, options)
            reason = out.clipped(verdict.reason)
            return out.Verification(**verdict.model_dump() | {"reason": reason})
        found = review(since, [file], sandbox, settings)
        return out.Verification(
            accepted=not found.findings,
            findings=[out.shortened(each) for each in found.findings[: out.MAX_ITEMS]],
            warning=found.warning,
        )

    async def verify(
        self,
        ctx: Context,
        file_path: FilePath,
        original_path: Annotated[str, Field(description="The file as it was, with holes")] = "",
        changed_since: Annotated[str, Field(description="A git reference, such as HEAD")] = "",
        timeout_s: Timeout = TIMEOUT_S,
    ) -> out.Verification:
        """Whether a file has no error, `sorry` or unusual axiom, and still states all that
        `original_path` did. With `changed_since`, list instead each statement whose meaning has
        changed, and each axiom or `sorry` that was added."""
        work = in_thread(lambda: self._verify(Path(file_path), original_path, changed_since))
        return await _within(timeout_s, work, ctx) or out.Verification(timed_out=True)


def server_for(team: SharedTeam, *, unsafe: bool) -> "MCPServer[Any]":
    server: MCPServer[Any] = MCPServer("proofhive", instructions=INSTRUCTIONS, version=VERSION)
    tools = Tools(team, unsafe=unsafe)
    for name in ("prove", "repair", "shorten", "holes", "check", "search", "declaration", "verify"):
        # Each builds the project and runs its code, which only `verify` confines.
        hints = ToolAnnotations(
            read_only_hint=False,
            destructive_hint=name in get_args(Action),
            open_world_hint=name != "verify" or unsafe,
        )
        server.tool(annotations=hints)(_with_plain_errors(getattr(tools, name)))
    return server
