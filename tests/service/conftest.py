"""Real `newsweave run` processes. Tests share one where they can, each on a desk of its own."""

from contextlib import ExitStack
from itertools import count

import numpy as np
import pytest
from server_fixtures import TOKENS, Server

_desks = count()


@pytest.fixture(scope="session")
def bulky():
    """Few items whose updates are more than a connection's buffers hold."""
    return [{"id": f"{n:0500}", "title": f"Pier {n} is closed"} for n in range(400)]


@pytest.fixture
def start(tmp_path):
    """`start(*arguments, **settings)` gives a server of the test's own, always on one store."""
    with ExitStack() as stack:
        yield lambda *arguments, **settings: Server(stack, tmp_path, *arguments, **settings)


@pytest.fixture(scope="session")
def prepared(open_newsroom, tmp_path_factory):
    """A folder whose store has the desk `merged`, and that desk's items before they merged."""
    folder, verdict = tmp_path_factory.mktemp("served"), [0.01]

    def judge(pairs):
        return np.full(len(pairs.small), verdict[0])

    def report(id_):
        return {"id": id_, "title": f"Harbour bridge closed, report {id_}", "source": id_}

    with open_newsroom(folder / "newsweave-data", judge) as newsroom:
        newsroom.feed(report("a"), report("b"), desk="merged")
        before = newsroom.items("merged")
        verdict[0] = 0.99
        newsroom.feed(report("c"), desk="merged")
    return folder, before


@pytest.fixture(scope="session")
def server(prepared):
    with ExitStack() as stack:
        server = Server(stack, prepared[0], allowed_origins="https://app.example")
        yield server
        assert server.errors() == []


@pytest.fixture
def api(server):
    """A client of an empty desk."""
    return server.client(f"desk {next(_desks)}")


@pytest.fixture(scope="session")
def news(server, harbour):
    """A client of a desk that has the harbour's news, and must be left as it is."""
    client = server.client("harbour")
    client.publish(*harbour)
    return client


@pytest.fixture(scope="session")
def locked(tmp_path_factory):
    """A server with a token for each right, in `tokens`."""
    settings = {f"{right}_token": token for right, token in TOKENS.items()}
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("locked")
        server = Server(stack, folder, log_level="debug", allowed_hosts="news.example", **settings)
        server.tokens = TOKENS
        yield server
