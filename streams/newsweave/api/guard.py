"""Stands before every route: keeps other sites' pages out, bounds bodies, and marks responses."""

import asyncio
import ipaddress
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from newsweave.api.problems import problem
from newsweave.monitoring import metrics
from newsweave.settings import Settings

_LARGE = ("/v1/items", "/v1/clicks", "/v1/queries", "/v1/outlets", "/v1/embeddings")
LARGEST_BODY = 16_000_000
"""Room for the longest record, at three bytes a character."""
LARGEST_OTHER_BODY = 64_000
BODY_SECONDS = 60

_ALWAYS = {
    "content-security-policy": "default-src 'none'; base-uri 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "private, no-cache",
}

log = logging.getLogger(__name__)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        present: Callable[[Request, Response], Response] = lambda _, failure: failure,
    ) -> None:
        """`present` may put a page in the place of a problem."""
        self._app = app
        self._present = present
        self._hosts = {_host_name(host) for host in settings.allowed_hosts}
        self._origins = set(settings.allowed_origins)
        # On a public address the names are not known, and there a token keeps other sites out.
        self._public = not is_loopback(settings.host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, answered = time.perf_counter(), False
        # Monitors and feed readers send HEAD, which FastAPI does not route. uvicorn, which keeps
        # the first scope, leaves the body out. A stream's would never end.
        if scope["method"] == "HEAD" and scope["path"] != "/v1/updates":
            scope = {**scope, "method": "GET"}

        async def marked(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                headers = MutableHeaders(scope=message)
                for name, value in _ALWAYS.items():
                    headers.setdefault(name, value)
                route, status = getattr(scope.get("route"), "path", "other"), message["status"]
                metrics.REQUEST_SECONDS.labels(route, status).observe(time.perf_counter() - started)
                log.debug("answered", extra={"route": route, "status": status})
            await send(message)

        async def refuse(failure: Response) -> None:
            if not answered:
                await self._present(Request(scope), failure)(scope, receive, marked)

        headers = Headers(scope=scope)
        try:
            self._check(scope, headers)
            await self._app(scope, _bounded(scope, headers, receive), marked)
        except HTTPException as refusal:
            await refuse(problem(refusal.status_code, refusal.detail))
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:
            # uvicorn cancels what is left at a stop, and would answer 500 and log a traceback.
            await refuse(problem(503, "the server is stopping", {"Retry-After": "5"}))
        except Exception:
            log.exception("a request failed")
            await refuse(problem(500, "the server's log has the cause"))

    def _check(self, scope: Scope, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        name = _host_name(host)
        # A page can point its own name at this machine, and so become the server's own origin.
        # It cannot do so with a bare address, which is how scrapers and probes reach a replica.
        unnamed = self._public and (not self._hosts or _is_address(name))
        if not (unnamed or is_loopback(name) or name in self._hosts):
            raise HTTPException(403, "this host name is not in the setting allowed_hosts")
        origin = headers.get("origin")
        if origin is None:
            # Scripts and images are fetched with no Origin. Following a link shows a page nothing.
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
            allowed = not foreign or headers.get("sec-fetch-dest") == "document"
        else:
            allowed = origin in self._origins or origin.partition("://")[2] == host
        if not allowed:
            raise HTTPException(403, "this page's origin is not in the setting allowed_origins")
        if "\0" in scope["path"]:
            raise HTTPException(404, "no id has a NUL in it")


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return False


def _host_name(host: str) -> str:
    with suppress(ValueError):
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    return ""


def _bounded(scope: Scope, headers: Headers, receive: Receive) -> Receive:
    """Starlette's own limit answers in plain text, and waits for a body without end."""
    large = scope["path"] in _LARGE
    large |= scope["path"].startswith("/v1/watchlists")
    large |= scope["path"].endswith("/split")
    most = LARGEST_BODY if large else LARGEST_OTHER_BODY
    too_large = HTTPException(413, f"the body is larger than the limit of {most:,} bytes")
    if int(headers.get("content-length", 0)) > most:
        raise too_large
    deadline: float | None = asyncio.get_running_loop().time() + BODY_SECONDS
    size = 0

    async def bounded() -> Message:
        nonlocal size, deadline
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"the body took more than {BODY_SECONDS} s") from None
        if (size := size + len(message.get("body", b""))) > most:
            raise too_large
        if not message.get("more_body"):
            deadline = None
        return message

    return bounded
