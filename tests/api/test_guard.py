"""The guard in states that a server on loopback does not get into."""

import asyncio

import httpx2
import pytest
from starlette.requests import Request
from starlette.responses import Response

from newsweave.api import guard
from newsweave.settings import Settings


def answer(app=None, content=None, name="news.example", **settings):
    async def ask():
        transport = httpx2.ASGITransport(guard.Guard(app or Response(), Settings(**settings)))
        async with httpx2.AsyncClient(transport=transport) as client:
            return await client.post(f"http://{name}/", content=content)

    return asyncio.run(ask())


def test_a_public_address_answers_to_any_name_until_names_are_given():
    assert answer(host="0.0.0.0").status_code == 200
    assert answer(host="0.0.0.0", allowed_hosts=["other.example"]).status_code == 403


def test_a_replica_can_be_scraped_by_its_address_though_names_are_given():
    settings = {"name": "192.0.2.7:8000", "allowed_hosts": ["other.example"]}
    assert answer(host="0.0.0.0", **settings).status_code == 200
    assert answer(host="127.0.0.1", **settings).status_code == 403


@pytest.mark.parametrize(("error", "status"), [(KeyError, 500), (asyncio.CancelledError, 503)])
def test_a_request_that_is_cut_short_gets_a_problem_that_tells_no_secret(error, status):
    async def app(*_):
        raise error("hush")

    reply = answer(app, host="0.0.0.0")
    assert reply.json()["status"] == reply.status_code == status
    assert "content-security-policy" in reply.headers
    assert "hush" not in reply.text


def test_a_body_that_never_ends_gets_408(monkeypatch):
    monkeypatch.setattr(guard, "BODY_SECONDS", 0.01)

    async def app(scope, receive, _):
        await Request(scope, receive).body()

    async def body():
        yield b"["
        await asyncio.Event().wait()

    assert answer(app, body(), host="0.0.0.0").status_code == 408
