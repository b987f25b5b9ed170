"""Copies each desk's update log to Kafka. The log is the outbox, so no update can go unsent."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import orjson

from newsweave.cluster.agents import patiently
from newsweave.cluster.link import Link
from newsweave.cluster.messages import Message
from newsweave.cluster.outlet import Outlet
from newsweave.monitoring import metrics
from newsweave.store import outbox
from newsweave.store.database import Store
from newsweave.store.views import Views

PAGE = 2000
POLL_SECONDS = 0.1
"""Summarisers add to the log from other processes."""


class Relay:
    def __init__(self, store: Store, link: Link, outlet: Outlet, summarisers: bool) -> None:
        """With `summarisers`, it also tells them of the items that join events."""
        self._store = store
        self._link = link
        self._outlet = outlet
        self._summarisers = summarisers

    async def run(self) -> None:
        while True:
            self._link.committed.clear()
            if not await self._send_some(self._link.holds):
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._link.committed.wait(), POLL_SECONDS)

    async def send_last(self) -> None:
        """Once the linker has stopped, and so left its group."""
        while await self._send_some(self._link.held):
            pass

    async def _send_some(self, holds: Callable[[str], Awaitable[bool]]) -> bool:
        """A page for each desk that this linker holds. Says whether there may be more."""
        topic, more = self._outlet.topics.updates, False
        for desk, seq in (await patiently(outbox.pending, self._store, topic)).items():
            if await holds(desk):
                bodies = await patiently(self._page, desk, seq)
                with metrics.stage("relay", len(bodies)):
                    updates = [Message(topic, desk.encode(), body) for body in bodies]
                    await self._outlet.send(updates + self._to_summarise(bodies))
                await patiently(outbox.sent, self._store, topic, desk, seq + len(bodies))
                more |= len(bodies) == PAGE
        return more

    def _page(self, desk: str, seq: int) -> list[bytes]:
        with self._store.reading() as connection:
            return Views(connection, desk).updates_after(seq, PAGE)

    def _to_summarise(self, bodies: list[bytes]) -> list[Message]:
        return [
            Message(
                self._outlet.topics.to_summarise,
                update["event"].encode(),
                orjson.dumps({"desk": update["desk"], "items": update["items_added"]}),
            )
            for update in map(orjson.loads, bodies if self._summarisers else ())
            if "items_added" in update and "headline" not in update
        ]
