"""A web site for a running service to call, and a way to wait. Also loaded as a plugin."""

import queue
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

PATIENCE = 120


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Site(ThreadingHTTPServer):
    """Serves `pages`, and takes webhook messages with whatever `status` it has at the time."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.status, self.messages = {}, 204, queue.Queue()

    def message(self):
        return self.messages.get(timeout=PATIENCE)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(200, self.server.pages[self.path].encode())

    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["content-length"])), self.server.status
        self.server.messages.put((body, dict(self.headers)))
        if status:
            self._answer(status, b"")

    def _answer(self, status, body):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture(scope="session")
def eventually():
    return wait_for
