"""The link role: commits parcels to the store, for the desks of the partitions that it holds."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

from aiokafka import TopicPartition

from newsweave.cluster import letters, parcels
from newsweave.cluster.agents import patiently
from newsweave.cluster.committing import Committer
from newsweave.cluster.consuming import TICK_SECONDS, Consumer, Fetch
from newsweave.cluster.messages import origin_of
from newsweave.cluster.outlet import Outlet
from newsweave.errors import LeaseLostError, RecordError
from newsweave.pipeline import Pipeline
from newsweave.store import leases
from newsweave.store.database import Store

log = logging.getLogger(__name__)


class Link:
    def __init__(self, store: Store, pipeline: Pipeline, outlet: Outlet, desk: str) -> None:
        self._store = store
        self._committer = Committer(pipeline, desk, self._is_current)
        self._is_ours = pipeline.enrich.has_signature
        self._outlet = outlet
        self._last: tuple[Consumer, Fetch] | None = None
        self._leases: dict[TopicPartition, leases.Lease] = {}
        self._warned = False
        self.committed = asyncio.Event()

    async def holds(self, desk: str) -> bool:
        """Whether this worker is the desk's linker, as far as it knows."""
        return await self.held(desk) and self._is_current()

    def _is_current(self) -> bool:
        return self._last is not None and self._last[0].is_current(self._last[1])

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
            store = (
                self._keep if partition.topic == self._outlet.topics.dead_letters else self._link
            )
            while True:
                if not (lease := await self._lease(consumer, fetch, partition)):
                    return
                try:
                    await store(its, lease)
                    break
                except LeaseLostError:
                    log.warning("another linker has taken %s", lease.name)
                    self._leases.clear()
            await consumer.settle(fetch, {partition: its[-1].offset + 1})

    async def _lease(
        self, consumer: Consumer, fetch: Fetch, partition: TopicPartition
    ) -> leases.Lease | None:
        """None if the partition has been taken away."""
        while consumer.is_current(fetch):
            if self._leases:
                return self._leases[partition]
            # Only the group's present generation can commit. Without this check, a linker that
            # has not heard of its replacement would take the leases back.
            if not await consumer.settle(fetch, {partition: fetch.messages[partition][0].offset}):
                await asyncio.sleep(TICK_SECONDS)
                continue
            # All at once: a paused linker can be parted from a desk only when its lease is gone,
            # and a dead letter may need that desk before the desk's own partition has its turn.
            for each in fetch.assignment:
                name = f"{each.topic} {each.partition}"
                self._leases[each] = await patiently(leases.take, self._store, name)
            log.info("linking partition %d of %s", partition.partition, partition.topic)
        return None

    async def _keep(self, its: Sequence[Any], lease: leases.Lease) -> None:
        """Every dead letter, from whatever source, is also listed among the store's rejects."""
        rejects = []
        for message in its:
            try:
                rejects.append(letters.read(message.value)[0])
            except RecordError as error:
                log.warning("passed over %s: %s", origin_of(message), error)
        await self._committer.keep(rejects, lease)

    async def _link(self, its: Sequence[Any], lease: leases.Lease) -> None:
        topics, every, dead = self._outlet.topics, [], []
        for message in its:
            try:
                found, usable = parcels.unpack(message.value or b"", self._is_ours)
            except RecordError as error:
                dead.append(letters.refused(message, error, topics))
                continue
            if not usable and not self._warned:
                log.warning("an enrich worker has another encoder, so its work is done again here")
                self._warned = True
            every += found
        if every:
            rejects = await self._committer.link(every, lease)
            self.committed.set()
            dead += [letters.dead_letter(reject, topics) for reject in rejects]
        await self._outlet.send(dead)
