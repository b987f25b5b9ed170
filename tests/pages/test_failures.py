"""Failures that no route answers."""

import asyncio

import httpx2
import pytest

from newsweave.api.app import create_app
from newsweave.api.context import Service
from newsweave.settings import Settings


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("http://localhost/broken", 500, "log has the cause"),
        ("http://news.example/", 403, "allowed_hosts"),
        ("http://localhost/items/%00", 404, "has a NUL"),
    ],
)
def test_a_browser_gets_a_page_and_a_program_a_problem(shared_newsroom, address, status, words):
    app = create_app(Service(Settings(), shared_newsroom.store, None))
    app.get("/broken")(lambda: 1 / 0)

    async def ask(kind):
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as client:
            return await client.get(address, headers={"Accept": kind})

    for kind in "text/html", "application/problem+json":
        reply = asyncio.run(ask(kind))
        assert (reply.status_code, reply.headers["content-type"].split(";")[0]) == (status, kind)
        assert words in reply.text
