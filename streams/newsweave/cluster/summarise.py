"""The summarise role: revises the wording of the events that linkers have added to."""

from collections import defaultdict

from pydantic import BaseModel, ValidationError

from newsweave.cluster import messages
from newsweave.cluster.agents import patiently
from newsweave.cluster.consuming import Consumer, Fetch
from newsweave.cluster.outlet import Outlet
from newsweave.records import Reject
from newsweave.store.database import Store
from newsweave.timelines.summariser import summarise

ITEMS_AT_ONCE = 512
"""The desk's linker waits while these are written."""


class _Joined(BaseModel):
    desk: str
    items: list[str]


class Summarise:
    def __init__(self, store: Store, outlet: Outlet) -> None:
        self._store = store
        self._outlet = outlet

    async def __call__(self, consumer: Consumer, fetch: Fetch) -> None:
        desks: defaultdict[str, list[str]] = defaultdict(list)
        for message in (message for its in fetch.messages.values() for message in its):
            try:
                joined = _Joined.model_validate_json(message.value or b"")
                desks[joined.desk] += joined.items
            except ValidationError:
                reject = Reject(
                    messages.origin_of(message), "only linkers may write to this topic", ""
                )
                await self._outlet.send(
                    [messages.dead_letter(reject, self._outlet.topics, message.value)]
                )
        for desk, items in desks.items():
            for start in range(0, len(items), ITEMS_AT_ONCE):
                await patiently(summarise, self._store, desk, items[start : start + ITEMS_AT_ONCE])
        if fetch.messages:
            offsets = {partition: its[-1].offset + 1 for partition, its in fetch.messages.items()}
            await consumer.settle(fetch, offsets)
