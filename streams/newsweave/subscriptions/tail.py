"""Follows the end of a desk's update log on behalf of all its subscribers.

Each subscriber keeps its own place in the log and pulls. Nothing queues up for a slow one.
"""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import orjson

from newsweave.errors import ExpiredError, StoreError
from newsweave.store.database import Store
from newsweave.store.views import View, Views

POLL_SECONDS = 0.2
"""The log is polled, since its writer may be another process. Each page is a write to every
subscriber, so polling more often would slow requests."""
PAGE = 500
RECENT_PAGES = 10
CATCHING_UP = 2
"""So many subscribers read old pages at once. More would take the threads that requests need."""
AT_A_TIME = 4
"""So many subscribers go on in one round of the event loop, so that requests get in between."""

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    seq: int
    body: bytes
    update: View


class Tail:
    def __init__(self, store: Store, desk: str) -> None:
        self._store = store
        self._desk = desk
        self._head = -1
        self._recent: deque[list[Entry]] = deque(maxlen=RECENT_PAGES)
        self._grown = asyncio.Event()
        self._catching_up = asyncio.Semaphore(CATCHING_UP)
        self._turns = asyncio.Semaphore(AT_A_TIME)

    async def reach(self, seq: int) -> None:
        """Wait until the log has been read this far.

        A newcomer waits for the log's end, or it could get a copy of what was just forgotten.
        """
        while self._head < seq:
            await self._grown.wait()

    async def after(self, seq: int) -> list[Entry]:
        """The next updates. Waits until there are some."""
        await self.reach(seq + 1)
        async with self._turns:
            await asyncio.sleep(0)
        for page in reversed(self._recent):
            if page[0].seq <= seq + 1:
                return page[seq + 1 - page[0].seq :]
        async with self._catching_up:
            return await asyncio.to_thread(self._read, seq)

    async def follow(self) -> None:
        while True:
            page: list[Entry] = []
            try:
                if self._head < 0:
                    self._advance(await asyncio.to_thread(self._latest))
                page = await asyncio.to_thread(self._read, self._head)
            except ExpiredError:
                self._head = -1
                self._recent.clear()
            except StoreError:
                pass  # Probes report a store that has gone. Subscribers just wait for it.
            except Exception:
                # Nothing awaits this task, so its end would silence the desk's subscribers.
                log.exception("cannot read the update log")
            if page:
                # Forgetting an item rewrites old updates, so the copies here must go.
                if any(_rewrites(entry.update) for entry in page):
                    self._recent.clear()
                self._recent.append(page)
                self._advance(page[-1].seq)
            if len(page) < PAGE:
                await asyncio.sleep(POLL_SECONDS)

    def _advance(self, head: int) -> None:
        self._head = head
        self._grown.set()
        self._grown.clear()

    def _latest(self) -> int:
        with self._store.reading() as connection:
            return Views(connection, self._desk).seq()

    def _read(self, seq: int) -> list[Entry]:
        with self._store.reading() as connection:
            bodies = Views(connection, self._desk).updates_after(seq, PAGE)
        return [Entry(at, body, orjson.loads(body)) for at, body in enumerate(bodies, seq + 1)]


def _rewrites(update: View) -> bool:
    return update["type"] == "item.removed" or "expired" in update


class Tails:
    """A desk is followed for as long as it has a subscriber."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._open: dict[str, tuple[Tail, asyncio.Task[None]]] = {}
        self._users: Counter[str] = Counter()

    @property
    def subscribers(self) -> int:
        return self._users.total()

    @contextmanager
    def of(self, desk: str) -> Iterator[Tail]:
        if desk not in self._open:
            tail = Tail(self._store, desk)
            self._open[desk] = tail, asyncio.create_task(tail.follow())
        self._users[desk] += 1
        try:
            yield self._open[desk][0]
        finally:
            self._users[desk] -= 1
            if not self._users[desk]:
                del self._users[desk]
                self._open.pop(desk)[1].cancel()
