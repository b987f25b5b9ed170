"""The link role: commits parcels to the store, for the desks of the partitions that it holds."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Any

from aiokafka import TopicPartition

from newsweave.cluster import messages, parcels
from newsweave.cluster.agents import patiently
from newsweave.cluster.consuming import TICK_SECONDS, Consumer, Fetch
from newsweave.cluster.outlet import Outlet
from newsweave.cluster.parcels import Enriched
from newsweave.embedded import BATCH_RECORDS
from newsweave.enriching import arrival
from newsweave.errors import LeaseLostError, RecordError
from newsweave.linking.nodes import Arrival
from newsweave.monitoring import metrics
from newsweave.pipeline import Pipeline
from newsweave.records import Item, Reject
from newsweave.store import leases
from newsweave.store.database import Store
from newsweave_models.linking.profiles import Profile

log = logging.getLogger(__name__)


class Link:
    def __init__(self, store: Store, pipeline: Pipeline, outlet: Outlet, desk: str) -> None:
        self._store = store
        self._pipeline = pipeline
        self._outlet = outlet
        self._desk = desk
        self._last: tuple[Consumer, Fetch] | None = None
        self._leases: dict[TopicPartition, leases.Lease] = {}
        self._warned = False
        self.committed = asyncio.Event()

    async def holds(self, desk: str) -> bool:
        """Whether this worker is the desk's linker, as far as it knows."""
        return bool(
            await self.held(desk) and self._last and self._last[0].is_current(self._last[1])
        )

    async def held(self, desk: str) -> bool:
        """Whether it was at its last fetch."""
        topic = self._outlet.topics.enriched
        partition = TopicPartition(topic, await self._outlet.partition(topic, desk.encode()))
        return self._last is not None and partition in self._last[1].assignment

    async def __call__(self, consumer: Consumer, fetch: Fetch) -> None:
        if self._last is None or fetch.assignment is not self._last[1].assignment:
            self._leases.clear()
        self._last = consumer, fetch
        for partition, its in fetch.messages.items():
            if partition.topic == self._outlet.topics.dead_letters:
                await self._keep(its)
            elif not await self._link_all(consumer, fetch, partition):
                return
            await consumer.settle(fetch, {partition: its[-1].offset + 1})

    async def _keep(self, letters: Sequence[Any]) -> None:
        """Every dead letter, from whatever source, is also listed among the store's rejects."""
        rejects = []
        for letter in letters:
            try:
                rejects.append(messages.read_dead_letter(letter.value)[0])
            except RecordError as error:
                log.warning("passed over %s: %s", messages.origin_of(letter), error)
        await patiently(self._pipeline.process, rejects, self._desk)

    async def _link_all(self, consumer: Consumer, fetch: Fetch, partition: TopicPartition) -> bool:
        """False if the partition was taken away first."""
        every = await self._unpack(fetch.messages[partition])
        while consumer.is_current(fetch):
            if partition not in self._leases:
                # Only the group's present generation can commit. Without this check, a linker
                # that has not heard of its replacement would take the lease back.
                if not await consumer.settle(
                    fetch, {partition: fetch.messages[partition][0].offset}
                ):
                    await asyncio.sleep(TICK_SECONDS)
                    continue
                name = f"{partition.topic} {partition.partition}"
                self._leases[partition] = await patiently(leases.take, self._store, name)
                log.info("linking partition %d", partition.partition)
            try:
                await self._link(every, self._leases[partition])
                return True
            except LeaseLostError:
                log.warning("another linker has taken partition %d", partition.partition)
                del self._leases[partition]
        return False

    async def _unpack(self, its: Sequence[Any]) -> list[Enriched]:
        every = []
        for message in its:
            try:
                found, usable = parcels.unpack(
                    message.value or b"", self._pipeline.enrich.signature
                )
            except RecordError as error:
                reject = Reject(messages.origin_of(message), str(error), "")
                await self._outlet.send(
                    [messages.dead_letter(reject, self._outlet.topics, message.value)]
                )
                continue
            if not usable and not self._warned:
                log.warning("an enrich worker has another encoder, so its work is done again here")
                self._warned = True
            every += found
        return every

    async def _link(self, every: Sequence[Enriched], lease: leases.Lease) -> None:
        if len(every) <= 1.5 * BATCH_RECORDS:
            try:
                await patiently(self._process, every, lease)
                self.committed.set()
                return
            except (LeaseLostError, MemoryError, OSError):
                raise
            except Exception as error:
                if len(every) <= 1:
                    log.exception("a record could not be linked")
                    reason = f"linking it failed ({type(error).__name__})"
                    letters = (
                        messages.dead_letter(one.rejected(reason), self._outlet.topics)
                        for one in every
                    )
                    await self._outlet.send(letters)
                    return
        await self._link(every[: len(every) // 2], lease)
        await self._link(every[len(every) // 2 :], lease)

    def _process(self, every: Sequence[Enriched], lease: leases.Lease) -> None:
        # By identity: an item that the pipeline has changed, as by dating an edit, is not found.
        ready = {id(one.record): one for one in every if one.profile}

        def enrich(items: Sequence[Item]) -> list[Arrival]:
            others = iter(self._pipeline.enrich([item for item in items if id(item) not in ready]))
            return [
                arrival(item, Profile.unpack(one.profile), one.substance)
                if (one := ready.get(id(item)))
                else next(others)
                for item in items
            ]

        self._pipeline.process([one.record for one in every], self._desk, enrich, lease)
        now = time.time()
        for one in every:
            metrics.DELAY.observe(max(0, now - one.sent))
