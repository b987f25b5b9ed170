"""A real `newsweave run` process, and a client for it."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families
from site_fixtures import PATIENCE, wait_for

FIXTURES = Path(__file__).parents[1] / "fixtures"
TOKENS = {right: f"{right}-token-for-the-tests" for right in ("read", "publish", "edit")}


class Client(httpx2.Client):
    """Every reply must have the policy, and every failure must be a problem."""

    def __init__(self, url, desk=None, token=None):
        super().__init__(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            params={"desk": desk} if desk else {},
            timeout=PATIENCE,
            trust_env=False,
            event_hooks={"response": [self._check]},
        )
        self.desk = desk

    def build_request(self, method, url, **more):
        # Parameters given with a request would replace the client's own.
        params = self.params.merge(httpx2.URL(url).params).merge(more.pop("params", None))
        return super().build_request(method, url, params=params, **more)

    def _check(self, reply):
        assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]
        assert reply.headers["x-content-type-options"] == "nosniff"
        if reply.is_error and reply.request.method != "HEAD":
            assert reply.headers["content-type"] == "application/problem+json"
            problem = json.loads(reply.read())
            assert problem["status"] == reply.status_code
            assert problem["title"] and problem["detail"]

    def read(self, path, **params):
        return self.get(path, params=params).raise_for_status().json()

    def publish(self, *records):
        return self.post("/v1/items", json=records).raise_for_status().json()

    def every(self, path, field="results", **params):
        page = self.read(path, **params)
        rest = self.every(path, field, **params | {"cursor": page["next"]}) if page["next"] else []
        return page[field] + rest

    def head_seq(self):
        return self.read("/v1/stories", limit=1)["seq"]

    @contextmanager
    def subscribe(self, headers=None, **params):
        """Gives a function that reads the updates up to a `seq`."""
        with self.stream("GET", "/v1/updates", params=params, headers=headers) as reply:
            assert reply.headers["content-type"].startswith("text/event-stream")
            lines = reply.iter_lines()

            def up_to(seq):
                updates, id_ = [], None
                for line in lines:
                    name, _, value = line.partition(": ")
                    if name == "id":
                        id_ = int(value)
                    elif name == "data":
                        updates.append(json.loads(value))
                        assert updates[-1]["seq"] == id_
                    elif not line and (id_ or 0) >= seq:
                        break
                return updates

            yield up_to

    def log(self):
        with self.subscribe(after=0) as up_to:
            return up_to(self.head_seq())

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


class Server:
    def __init__(self, stack, folder, *arguments, **settings):
        self._stack = stack
        self.data = folder / "newsweave-data"
        self._log = folder / "log"
        env = {k: v for k, v in os.environ.items() if not k.startswith("NEWSWEAVE_")}
        env |= {f"NEWSWEAVE_{name.upper()}": value for name, value in settings.items()}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "newsweave", "run", "--port", "0", *map(str, arguments)],
                cwd=folder,
                env=env | {"no_proxy": "*"},
                stdin=subprocess.PIPE,
                stderr=log,
            )
        stack.enter_context(self.process)
        stack.callback(self.process.kill)
        self.url = wait_for(self._announced)

    def _announced(self):
        assert self.process.poll() is None, self._log.read_text()
        return next((line["url"] for line in self.logged() if "url" in line), None)

    def logged(self):
        return list(map(json.loads, self._log.read_text().split("\n")[:-1]))

    def errors(self):
        return [line for line in self.logged() if line["level"] == "ERROR"]

    def client(self, desk=None, token=None):
        return self._stack.enter_context(Client(self.url, desk, token))

    def connect(self, request):
        """A bare connection with little room for a reply, which has sent the start of a request."""
        connection = self._stack.enter_context(socket.socket())
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        # The server's own buffer grows with the size of a segment.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
        connection.settimeout(PATIENCE)
        connection.connect(("127.0.0.1", httpx2.URL(self.url).port))
        connection.sendall(request.replace("\n", " HTTP/1.1\r\nHost: localhost\r\n", 1).encode())
        return connection

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def harbour():
    return list(map(json.loads, (FIXTURES / "harbour/items.jsonl").read_text().splitlines()))
