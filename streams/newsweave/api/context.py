"""What every route works with."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import orjson
from fastapi import Depends, Query, Request, Response

from newsweave.api.census import Census
from newsweave.api.rates import Rates
from newsweave.readers.feeds import Feeds
from newsweave.records import Record, Signal
from newsweave.search.searcher import Searcher
from newsweave.settings import Settings
from newsweave.signals import KINDS
from newsweave.store.database import Store
from newsweave.store.views import Views
from newsweave.subscriptions.tail import Tails
from newsweave.topics.making import Timelines
from newsweave.writer import Writer
from newsweave_models.language.chat import Chat

Submit = Callable[[Sequence[Record]], Awaitable[None]]
"""Returns once the records are durable."""

TIMELINES_AT_ONCE = 3
"""Each can take a second and 100 MB, so the rest wait their turn."""
WAITING_SEARCHES = 1000
PRINTABLE = r"^[^\x00]*$"
"""PostgreSQL takes no NUL in text, even to compare with."""


class Service:
    def __init__(
        self, settings: Settings, store: Store, submit: Submit, chat: Chat | None = None
    ) -> None:
        self.settings = settings
        self.store = store
        self.submit = submit
        self.searcher = Searcher(settings, store)
        self.timelines = Timelines(settings, store, chat, self.searcher)
        self.making_timelines = asyncio.Semaphore(TIMELINES_AT_ONCE)
        self.feeds = Feeds(settings, store)
        self.signals = {
            name: Writer[Signal](kind.open(settings, store)) for name, kind in KINDS.items()
        }
        """These write to the store, even in a cluster, so a feed reflects a click at once."""
        self.keeping_searches = asyncio.Semaphore(WAITING_SEARCHES)
        self.growing = asyncio.Lock()
        """Growing a list from a million queries takes over a gigabyte."""
        self.tails = Tails(store)
        self.census = Census(settings, store)
        self.rates = Rates(store)
        self.loading = False
        self.probes_only = False
        self.queues = False
        """Whether records that were submitted may still be on their way to the store."""
        self.stop = asyncio.Event()

    @contextmanager
    def views(self, desk: str) -> Iterator[Views]:
        with self.store.reading() as connection:
            yield Views(connection, desk)


class Json(Response):
    """Views are already in their published shapes, so they skip FastAPI's slow conversion."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content)


# FastAPI would send a dependency that is not a coroutine to a thread.
async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Serving = Annotated[Service, Depends(_service)]


async def _desk(
    service: Serving,
    desk: Annotated[
        str | None,
        Query(max_length=200, pattern=PRINTABLE, description="The server's own by default."),
    ] = None,
) -> str:
    return desk or service.settings.desk


Desk = Annotated[str, Depends(_desk)]
Watchlist = Annotated[str | None, Query(description="Only the stories that it tags.")]
