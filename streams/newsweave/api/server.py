"""Listens, and serves the routes until told to stop."""

import asyncio
import logging
import socket
from contextlib import AbstractContextManager, nullcontext

import uvicorn
from fastapi import FastAPI

from newsweave.api import connections
from newsweave.api.app import create_app
from newsweave.api.context import Service
from newsweave.api.guard import is_loopback
from newsweave.errors import InputError
from newsweave.settings import Settings

DRAIN_SECONDS = 8
"""Docker waits 10 s before it kills."""
STALLED_SECONDS = 2
"""A client that has stopped reading gets no longer than this."""

log = logging.getLogger(__name__)


def listen(settings: Settings) -> socket.socket:
    host, port = settings.host, settings.port
    if not is_loopback(host) and not settings.tokens:
        raise InputError(
            f"other machines could reach {host}, so it needs a token. Set NEWSWEAVE_READ_TOKEN, "
            "NEWSWEAVE_PUBLISH_TOKEN or NEWSWEAVE_EDIT_TOKEN, or leave out --host."
        )
    connections.make_room()
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The process has other parts to stop as well."""
        return nullcontext()


async def serve(service: Service, listener: socket.socket, stop: asyncio.Event) -> None:
    service.stop = stop
    await serve_app(create_app(service), listener, stop)


async def serve_app(app: FastAPI, listener: socket.socket, stop: asyncio.Event) -> None:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = _Server(config)
    url = address_of(listener)
    async with asyncio.TaskGroup() as tasks:
        serving = tasks.create_task(server.serve([listener]))
        log.info("listening on %s", url, extra={"url": url})
        await stop.wait()
        server.should_exit = True
        await asyncio.wait([serving], timeout=STALLED_SECONDS)
        for connection in list(server.server_state.connections):
            if connection.transport.get_write_buffer_size():
                connection.transport.abort()
