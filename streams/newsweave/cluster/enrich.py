"""The enrich role: from producers' messages to parcels for each desk's linker."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from newsweave.batching import batches
from newsweave.cluster import letters, messages, parcels
from newsweave.cluster.agents import patiently
from newsweave.cluster.messages import Message
from newsweave.cluster.ordered import Ordered, Read
from newsweave.cluster.outlet import Outlet
from newsweave.cluster.parcels import Enriched
from newsweave.enriching import Enricher
from newsweave.errors import PoolError, RecordError
from newsweave.monitoring import metrics
from newsweave.reading.forms import ITEMS
from newsweave.reading.items import Reading
from newsweave.records import Deletion, Item, Reject

log = logging.getLogger(__name__)


class Enrich(Ordered[Item | Deletion]):
    def __init__(self, reading: Reading, enricher: Enricher, outlet: Outlet) -> None:
        readings = {
            outlet.topics.articles: replace(reading, kind="article"),
            outlet.topics.posts: replace(reading, kind="post"),
        }
        super().__init__(ITEMS, readings)
        self._enricher = enricher
        self._outlet = outlet

    async def _take(self, released: list[Read[Item | Deletion]]) -> None:
        desks, dead = await patiently(self._enrich, released)
        await asyncio.gather(self._outlet.send(dead), *map(self._pass_on, desks))

    def _enrich(
        self, released: list[Read[Item | Deletion]]
    ) -> tuple[list[list[Enriched]], list[Message]]:
        items = [one for _, records in released for one in records if isinstance(one, Item)]
        profiles = self._profiles(items)
        desks: defaultdict[str, list[Enriched]] = defaultdict(list)
        dead = []
        for message, records in released:
            origin, sent = messages.origin_of(message), message.timestamp / 1000
            for one in records:
                if isinstance(one, Reject):
                    dead.append(letters.dead_letter(one, self._outlet.topics, message.value))
                else:
                    found = next(profiles) if isinstance(one, Item) else ()
                    desks[one.desk].append(Enriched(one, origin, sent, *found))
        return list(desks.values()), dead

    def _profiles(self, items: list[Item]) -> Iterator[tuple[float, bytes]]:
        for batch in batches(items):
            try:
                with metrics.stage("enrich", len(batch)):
                    found = list(map(parcels.packed, self._enricher(batch)))
            except PoolError:
                raise
            except Exception:
                # The linker tries these itself, and sets aside the one at fault.
                log.exception("a batch could not be enriched")
                found = [(0, b"")] * len(batch)
            yield from found

    async def _pass_on(self, desk: Sequence[Enriched]) -> None:
        topics = self._outlet.topics
        for part in parcels.cut(desk):
            record, parcel = part[0].record, parcels.pack(part, self._enricher.signature)
            try:
                await self._outlet.send([Message(topics.enriched, record.desk.encode(), parcel)])
            except RecordError as error:
                if len(part) == 1:
                    await self._outlet.send([letters.dead_letter(part[0].rejected(error), topics)])
                else:
                    await self._pass_on(part[: len(part) // 2])
                    await self._pass_on(part[len(part) // 2 :])
