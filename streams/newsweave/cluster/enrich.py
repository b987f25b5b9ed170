"""The enrich role: from producers' messages to parcels for each desk's linker."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

from aiokafka import TopicPartition

from newsweave.cluster import messages, parcels
from newsweave.cluster.consuming import Consumer, Fetch
from newsweave.cluster.merging import Merger
from newsweave.cluster.messages import Message
from newsweave.cluster.outlet import Outlet
from newsweave.cluster.parcels import Enriched
from newsweave.embedded import batches
from newsweave.enriching import Enricher
from newsweave.errors import RecordError
from newsweave.monitoring import metrics
from newsweave.reading.items import Reading
from newsweave.records import Item, Record, Reject

log = logging.getLogger(__name__)


class _Read(NamedTuple):
    message: Any
    records: list[Record]


class Enrich:
    def __init__(self, reading: Reading, enricher: Enricher, outlet: Outlet) -> None:
        self._enricher = enricher
        self._outlet = outlet
        self._readings = {
            outlet.topics.articles: replace(reading, kind="article"),
            outlet.topics.posts: replace(reading, kind="post"),
        }
        self._assignment: object = None
        self._merger = Merger[TopicPartition, _Read]()

    async def __call__(self, consumer: Consumer, fetch: Fetch) -> None:
        if fetch.assignment is not self._assignment:
            self._assignment, self._merger = fetch.assignment, Merger()
        if fetch.messages:
            await asyncio.to_thread(self._read, fetch)
        released = self._merger.release(fetch.lagging, time.monotonic())
        consumer.withheld = self._merger.full
        if not released or not consumer.is_current(fetch):
            return
        desks, letters = await asyncio.to_thread(self._enrich, released)
        await asyncio.gather(self._outlet.send(letters), *map(self._pass_on, desks))
        offsets = {TopicPartition(m.topic, m.partition): m.offset + 1 for m, _ in released}
        await consumer.settle(fetch, offsets)

    def _read(self, fetch: Fetch) -> None:
        with metrics.stage("read", sum(map(len, fetch.messages.values()))):
            for partition, its in fetch.messages.items():
                for message in its:
                    records = self._records(message)
                    times = (
                        one.published for one in records if isinstance(one, Item) and one.dated
                    )
                    size, read = len(message.value or b""), _Read(message, records)
                    self._merger.add(partition, min(times, default=-math.inf), size, read)

    def _records(self, message: Any) -> list[Record]:
        origin, reading = messages.origin_of(message), self._readings[message.topic]
        try:
            return list(messages.read(message.value, origin, reading))
        except Exception as error:
            log.exception("a message could not be read")
            return [Reject(origin, f"reading it failed ({type(error).__name__})", "", reading.desk)]

    def _enrich(self, released: list[_Read]) -> tuple[list[list[Enriched]], list[Message]]:
        items = [one for _, records in released for one in records if isinstance(one, Item)]
        profiles = self._profiles(items)
        desks: defaultdict[str, list[Enriched]] = defaultdict(list)
        letters = []
        for message, records in released:
            origin, sent = messages.origin_of(message), message.timestamp / 1000
            for one in records:
                if isinstance(one, Reject):
                    letters.append(messages.dead_letter(one, self._outlet.topics, message.value))
                else:
                    found = next(profiles) if isinstance(one, Item) else ()
                    desks[one.desk].append(Enriched(one, origin, sent, *found))
        return list(desks.values()), letters

    def _profiles(self, items: list[Item]) -> Iterator[tuple[float, bytes]]:
        for batch in cast(Iterator[list[Item]], batches(items)):
            try:
                with metrics.stage("enrich", len(batch)):
                    found = [(one.substance, one.profile.pack()) for one in self._enricher(batch)]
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
                    await self._outlet.send([messages.dead_letter(part[0].rejected(error), topics)])
                else:
                    await self._pass_on(part[: len(part) // 2])
                    await self._pass_on(part[len(part) // 2 :])
