"""The HTTP side of `proofhive serve`: its routes, who may use them, and how much."""

import asyncio
import ipaddress
import secrets
import socket
from collections.abc import Awaitable, Callable
from functools import partial

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from messages.base import ProofhiveError
from messages.lean import FileRuling
from proofhive.servers import kimina

KEY_VARIABLE = "LEAN_SERVER_API_KEY"
MAX_BODY_BYTES = 32 * 2**20
MAX_WAITING_CHARACTERS = 2**28
HUNG_UP = 499

Check = Callable[[kimina.CheckRequest], Awaitable[list[FileRuling]]]


def listen(host: str, port: int, key: str) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not key and not ipaddress.ip_address(address[0]).is_loopback:
            raise ProofhiveError(f"Others could reach {host}, so set a key in {KEY_VARIABLE}.")
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, OverflowError, UnicodeError) as error:
        raise ProofhiveError(f"It cannot listen on port {port} of {host}: {error}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Checks:
    def __init__(self, check: Check, key: str, queue: int) -> None:
        self._check, self._key, self._queue = check, key, queue
        self._snippets = self._characters = 0

    def _authorise(self, request: Request) -> None:
        """With no key, a web page that the user has open must not be able to send snippets."""
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not self._key and "origin" in request.headers:
            raise HTTPException(403, f"A web page needs a key, which is set in {KEY_VARIABLE}")
        if self._key and not secrets.compare_digest(given.encode("latin-1"), self._key.encode()):
            raise HTTPException(401, "Invalid API key" if given else "Missing API key")

    async def _rulings(self, request: Request, asked: kimina.CheckRequest) -> list[FileRuling]:
        count, size = len(asked.snippets), len(await request.body())
        if count > self._queue:
            raise HTTPException(413, f"A request can have at most {self._queue:,} snippets")
        if self._snippets + count > self._queue or self._characters > MAX_WAITING_CHARACTERS:
            raise HTTPException(429, "No available REPLs", {"Retry-After": "1"})
        self._snippets, self._characters = self._snippets + count, self._characters + size
        work = asyncio.ensure_future(self._check(asked))
        hang_up = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait((work, hang_up), return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise ClientDisconnect
            return work.result()
        finally:
            self._snippets, self._characters = self._snippets - count, self._characters - size
            work.cancel()
            hang_up.cancel()

    async def answer(
        self, form: type[kimina.CheckRequest | kimina.VerifyRequest], request: Request
    ) -> Response:
        self._authorise(request)
        try:
            asked = form.model_validate(await request.json())
        except ValidationError as error:
            found = error.errors(include_url=False, include_context=False, include_input=False)
            return JSONResponse({"detail": found[:20]}, 422)
        except (ValueError, RecursionError) as error:
            raise HTTPException(422, f"The body is not JSON: {error}") from error
        return JSONResponse(asked.reply(await self._rulings(request, asked.as_check())))


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    status = HUNG_UP if isinstance(error, ClientDisconnect) else 500
    return JSONResponse({"detail": str(error)}, status)


def application(check: Check, key: str, queue: int, host: str) -> Starlette:
    checks, schema = Checks(check, key, queue), "/api/openapi.json"
    routes = [
        Route(path + slash, partial(checks.answer, form), methods=["POST"])
        for path, form in kimina.ROUTES.items()
        for slash in ("", "/")
    ]
    pages = dict.fromkeys(("/", "/health", "/health/"), JSONResponse({"status": "ok"}))
    pages[schema] = JSONResponse(kimina.openapi())
    routes += [Route(path, page, methods=["GET"]) for path, page in pages.items()]
    routes += [
        Route(path, RedirectResponse(schema), methods=["GET"]) for path in ("/docs", "/redoc")
    ]
    own = ["*"] if key else [host, "localhost", "127.0.0.1", "[::1]"]
    return Starlette(
        routes=routes,
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=own)],
        exception_handlers=dict.fromkeys(
            (HTTPException, ClientDisconnect, ProofhiveError), _refusal
        ),
        max_body_size=MAX_BODY_BYTES,
    )


def serve(app: Starlette, listener: socket.socket) -> None:
    """Until a signal comes. Requests in hand then have a second to end."""
    quiet = {"log_level": "critical", "access_log": False, "lifespan": "off"}
    config = uvicorn.Config(app, **quiet, timeout_graceful_shutdown=1, timeout_keep_alive=75)  # type: ignore[arg-type]
    uvicorn.Server(config).run([listener])
