"""Makes requests that are bounded in size, time, number and reach."""

import asyncio
import logging
import socket
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from http.client import responses
from importlib.metadata import version
from typing import Any

import httpx2
from httpx2 import URL

from newsweave.polling import schedule
from newsweave.polling.feed import is_fetchable
from newsweave.polling.reach import FetchError, SiteDownError, step

PRODUCT = "Newsweave"
# Slow feeds take ten seconds or so. The limit is on the whole answer, redirects included.
TIME_LIMIT = 30.0
# RFC 9309 asks for at least five. HTTPS, `www.` and a trailing slash take three.
MOST_REDIRECTS = 5
# With the 20 MB limit on a feed, this bounds downloads in progress to 640 MB.
MOST_REQUESTS = 32
# Two, so that one hanging address does not shut out the rest of its host.
MOST_PER_HOST = 2
# The customary pace of a polite crawler, and within Mastodon's 300 requests in five minutes.
HOST_GAP = 1.0

# The HTTP client logs whole addresses and headers, which hold the tokens of private feeds.
_fetching = ContextVar("fetching", default=False)
for _name in ("httpx2", "httpcore2.http11"):
    logging.getLogger(_name).addFilter(lambda _: not _fetching.get())


@dataclass(frozen=True, slots=True)
class Wanted:
    accept: str
    most_bytes: int
    truncate: bool = False
    """Take the first `most_bytes` of a longer body, where otherwise it is refused."""
    only_html: bool = False


@dataclass(frozen=True, slots=True)
class Answer:
    url: URL
    """The address after redirects."""
    status: int
    headers: httpx2.Headers
    charset: str | None
    body: bytes
    inside: bool
    """Only private servers had a say in it. See `reach.step`."""


@dataclass(slots=True)
class _Host:
    slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MOST_PER_HOST))
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    next_start: float = 0


async def resolve(host: str) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        # A proxy may know the name. Without one the connection fails, or is itself checked.
        return []
    return [str(address[0]) for *_, address in found]


class Web:
    def __init__(
        self,
        *,
        seconds: float = TIME_LIMIT,
        gap: float = HOST_GAP,
        transport: httpx2.AsyncBaseTransport | None = None,
        resolve: Callable[[str], Awaitable[list[str]]] = resolve,
    ) -> None:
        self._seconds = seconds
        self._gap = gap
        self._resolve = resolve
        self._slots = asyncio.Semaphore(MOST_REQUESTS)
        self._hosts: defaultdict[bytes, _Host] = defaultdict(_Host)
        headers = {
            "User-Agent": f"{PRODUCT}/{version('newsweave')} (feed reader)",
            # Each request makes its own connection, so that each one's address is checked.
            "Connection": "close",
        }
        self._client = httpx2.AsyncClient(headers=headers, timeout=None, transport=transport)

    async def aclose(self) -> None:
        await self._client.aclose()

    async def get(
        self,
        url: URL,
        wanted: Wanted,
        *,
        inside: bool,
        headers: Mapping[str, str] | None = None,
        permit: Callable[[URL], Awaitable[None]] | None = None,
    ) -> Answer:
        """A 2xx or 304 answer, or FetchError. `permit` sees each address first, and may raise."""
        headers = {"Accept": wanted.accept, **(headers or {})}
        request = self._client.build_request("GET", url, headers=headers)
        left = self._seconds
        for _ in range(MOST_REDIRECTS + 1):
            if not is_fetchable(request.url):
                raise FetchError("redirected to an address that is not HTTP or HTTPS")
            if permit:
                await permit(request.url)
            async with self._turn(request.url):
                began = time.monotonic()
                response, body, inside = await self._ask(request, wanted, inside, left)
                left -= time.monotonic() - began
            if response.next_request is None:
                _check_status(response)
                status, charset = response.status_code, response.charset_encoding
                return Answer(request.url, status, response.headers, charset, body, inside)
            # The client has taken the credentials out of it if it leaves their origin.
            request = response.next_request
        raise FetchError(f"redirected more than {MOST_REDIRECTS} times")

    @asynccontextmanager
    async def _turn(self, url: URL) -> AsyncIterator[None]:
        """The wait for a host comes first, so that it takes no slot from the others."""
        host = self._hosts[url.netloc]
        async with host.slots:
            async with host.queue:
                await asyncio.sleep(host.next_start - time.monotonic())
                await self._slots.acquire()
                host.next_start = time.monotonic() + self._gap
            try:
                yield
            finally:
                self._slots.release()

    async def _ask(
        self, request: httpx2.Request, wanted: Wanted, inside: bool, seconds: float
    ) -> tuple[httpx2.Response, bytes, bool]:
        host = request.url.raw_host.decode()
        request.extensions["trace"] = peer = _PeerCheck(host, inside)
        quiet = _fetching.set(True)
        try:
            async with asyncio.timeout(seconds):
                peer.still_inside = step(inside, await self._resolve(host))
                async with aclosing(await self._client.send(request, stream=True)) as response:
                    body = await _body(response, wanted) if response.is_success else b""
                    return response, body, peer.still_inside
        except TimeoutError:
            raise SiteDownError(f"no whole answer within {self._seconds:g} seconds") from None
        except httpx2.ProtocolError:
            # Its own message can quote a header.
            raise SiteDownError("the answer was cut off, or is not HTTP") from None
        except httpx2.DecodingError:
            raise FetchError("the answer's compression is damaged") from None
        except (httpx2.TransportError, OSError) as error:
            reason = str(error) or type(error).__name__
            raise SiteDownError(f"the connection to {host} failed: {reason}") from None
        finally:
            self._client.cookies.clear()
            _fetching.reset(quiet)


class _PeerCheck:
    """Checks the address connected to, since a name can resolve differently the second time."""

    def __init__(self, host: str, inside: bool) -> None:
        self._host = host
        self._inside = inside
        self._direct = False
        self.still_inside = False

    async def __call__(self, event: str, info: Mapping[str, Any]) -> None:
        if event == "connection.connect_tcp.started":
            # Any other host is the operator's proxy.
            self._direct = info["host"] == self._host
        elif event == "connection.connect_tcp.complete" and self._direct:
            stream = info["return_value"]
            try:
                self.still_inside = step(self._inside, [stream.get_extra_info("server_addr")[0]])
            except FetchError:
                await stream.aclose()
                raise


async def _body(response: httpx2.Response, wanted: Wanted) -> bytes:
    header = response.headers.get
    if wanted.only_html and "html" not in header("content-type", "html").lower():
        raise FetchError("the page is not HTML")
    # Layers multiply, and can expand to nothing visible while they hold up the event loop.
    if "," in header("content-encoding", ""):
        raise FetchError("the answer is compressed more than once")
    body = bytearray()
    # The client unpacks a megabyte at a time, so a bomb is stopped before it takes up memory.
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > wanted.most_bytes:
            if wanted.truncate:
                return bytes(body[: wanted.most_bytes])
            raise FetchError(f"the answer is larger than the limit of {wanted.most_bytes:,} bytes")
    return bytes(body)


def _check_status(response: httpx2.Response) -> None:
    status = response.status_code
    if response.is_success or status == httpx2.codes.NOT_MODIFIED:
        return
    down = response.is_server_error or status == httpx2.codes.TOO_MANY_REQUESTS
    raise (SiteDownError if down else FetchError)(
        f"HTTP {status} {responses.get(status, '')}".strip(),
        status,
        schedule.retry_after(response.headers, time.time()),
    )
