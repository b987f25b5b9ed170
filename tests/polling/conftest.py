import asyncio
import threading
import time
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from newsweave.polling.poller import Poller, health
from newsweave.polling.web import Web
from newsweave.reading.items import Reading
from newsweave.reading.parsers import Parsers
from newsweave.store.database import Store


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers, time.monotonic()))
        status, headers, body = self.server.routes.get(self.path, (404, {}, b""))
        conditions = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
        if any(self.headers[ask] == headers.get(name, 0) for name, ask in conditions.items()):
            status, body = 304, b""
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in body() if callable(body) else [body]:
                self.wfile.write(chunk.encode() if isinstance(chunk, str) else chunk)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """A web server on loopback that notes what it is asked."""

    request_queue_size = 100

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.requests = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def serve(self, path, body=b"", status=200, headers=None):
        self.routes[path] = status, headers or {}, body
        return self.url + path

    def redirect(self, path, location):
        return self.serve(path, status=302, headers={"Location": location})

    def feed(self, *titles, path="/feed", headers=None, channel="", teaser="A teaser."):
        """An entry's guid and page are the first word of its title."""
        entries = "".join(
            f"<item><guid isPermaLink='false'>{title.split()[0]}</guid><title>{title}</title>"
            f"<link>/{title.split()[0]}</link><description>{teaser}</description></item>"
            for title in titles
        )
        body = f"<rss version='2.0'><channel><title>Daily</title>{channel}{entries}</channel></rss>"
        return self.serve(path, body, headers=headers)

    def drip(self, path):
        def body():
            while True:
                yield b" "
                time.sleep(0.02)

        return self.serve(path, body)

    def asked(self, path):
        return [headers for asked, headers, _ in self.requests if asked == path]

    @property
    def paths(self):
        return [path for path, *_ in self.requests]


@pytest.fixture
def sites():
    with ExitStack() as stack:

        def start():
            site = stack.enter_context(Site())
            threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(site.shutdown)
            return site

        yield start


@pytest.fixture
def site(sites):
    return sites()


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Desk:
    """Runs pollers on one real store, and keeps what they submit."""

    def __init__(self, store, parsers):
        self.store = store
        self.parsers = parsers
        self.records = []
        self.sink = None

    async def submit(self, records):
        if self.sink:
            await self.sink(records)
        self.records += records

    @property
    def titles(self):
        return [record.title for record in self.records]

    @property
    def health(self):
        return health(self.store, "default")

    @asynccontextmanager
    async def polling(self, *feeds, interval=0.01, **limits):
        web = Web(**{"gap": 0} | limits)
        poller = Poller(
            feeds, self.store, Reading(), self.submit, interval, web=web, parsers=self.parsers
        )
        task = asyncio.create_task(poller.run())
        try:
            yield
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def until(self, condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.005)

    async def polls(self, site, path="/feed"):
        """Wait until a poll that begins from now on has ended."""
        wanted = len(site.asked(path)) + 2
        await self.until(lambda: len(site.asked(path)) >= wanted)

    async def outcome(self):
        """The health of the only feed, once it has been polled."""
        await self.until(lambda: self.health and self.health[0]["last_poll"])
        return self.health[0]


@pytest.fixture(scope="module")
def parsers():
    """Shared, since a process takes longer to start than most tests take to run."""
    with closing(Parsers()) as parsers:
        yield parsers


@pytest.fixture
def desk(tmp_path, parsers):
    with Store(tmp_path / "data", writer=True) as store:
        yield Desk(store, parsers)
